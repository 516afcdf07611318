"""From a comparison to words: its interval on the page, and the verdict that it supports."""

import numpy as np

from recdiff_core.paper import page
from recdiff_core.runs.compare import Comparison

INCONCLUSIVE = "inconclusive at this scale"


def gap(name: str, found: Comparison, unit: str = " points", by: float = 100) -> str:
    """The difference, with its interval if there is more than one seed."""
    text = page.recorded(name, by * found.difference, "+z.1f") + unit
    notes = ["unmatched"] * bool(found.overridden)
    if np.isfinite(found.low):
        ends = {"low": found.low, "high": found.high}.items()
        low, high = (page.recorded(f"{name}.{k}", by * v, "+z.1f") for k, v in ends)
        notes.insert(0, f"{low}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{high}")
    return f"{text} ({'; '.join(notes)})" if notes else text


def gain(found: Comparison, claimed: float) -> str:
    """Of a claim that the first arm leads, by `claimed` where it was reported."""
    if found.low > 0:
        return "reproduced"
    return "not reproduced" if found.high < claimed else INCONCLUSIVE


def no_gain(found: Comparison, small: float) -> str:
    """Of a claim that the first arm does not lead. A lead under `small` would not matter."""
    if found.high < small:
        return "reproduced"
    return "not reproduced" if found.low > 0 else INCONCLUSIVE
