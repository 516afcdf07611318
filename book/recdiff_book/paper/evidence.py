"""From a comparison to words: its interval on the page, and the verdict that it supports."""

import numpy as np

from recdiff_book.paper import page
from recdiff_core.runs.compare import Comparison, Ratio, mean_interval

INCONCLUSIVE = "inconclusive at this scale"


def gap(
    name: str,
    found: Comparison,
    unit: str = " points",
    by: float = 100,
    digits: int = 1,
    live: bool = False,
) -> str:
    """The difference, with its interval if there is more than one seed.

    `live` says that a network scored the outcomes in this build, so the last digit may vary.
    """

    def shown(key: str, value: float) -> str:
        style = f"+z.{digits}f"
        if live:
            return page.computed(key, by * value, style, tolerance=10**-digits)
        return page.recorded(key, by * value, style)

    text, notes = shown(name, found.difference) + unit, ["unmatched"] if found.overridden else []
    if np.isfinite(found.low):
        low, high = shown(f"{name}.low", found.low), shown(f"{name}.high", found.high)
        notes.insert(0, f"{low}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{high}")
    text += f" ({'; '.join(notes)})" if notes else ""
    if np.isfinite(found.low):
        page.effect(name, text, found.low, found.difference, found.high)
    return text


def times(name: str, found: Ratio) -> str:
    """The ratio, with its interval if there is more than one seed."""
    text = f"{page.recorded(name, found.mean, '.3g')} times"
    if not np.isfinite(found.high):
        return text
    low = page.recorded(f"{name}.low", found.low, ".3g")
    high = page.recorded(f"{name}.high", found.high, ".3g")
    text += f" ({low}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{high})"
    page.effect(name, text, *np.log([found.low, found.mean, found.high]))
    return text


def _over(low: float, high: float, least: float, claimed: float) -> str:
    if low > least:
        return "reproduced"
    return "not reproduced" if high < claimed else INCONCLUSIVE


def exceeds(found: Ratio, least: float = 1, claimed: float | None = None) -> str:
    """Of a claim that a ratio is over `least`, and was `claimed` where it was reported."""
    return _over(found.low, found.high, least, claimed or least)


def mean_exceeds(by_seed: np.ndarray, least: float) -> str:
    """Of a claim that one arm's mean is over `least`."""
    return _over(*mean_interval(by_seed), least, least)


def gain(found: Comparison, claimed: float) -> str:
    """Of a claim that the first arm leads, by `claimed` where it was reported."""
    return _over(found.low, found.high, 0, claimed)


def no_gain(found: Comparison, small: float) -> str:
    """Of a claim that the first arm does not lead. A lead under `small` would not matter."""
    if found.high < small:
        return "reproduced"
    return "not reproduced" if found.low > 0 else INCONCLUSIVE


def both(first: str, second: str) -> str:
    """Of a claim with two parts, from their verdicts."""
    if "not reproduced" in (first, second):
        return "not reproduced"
    return first if first == second else INCONCLUSIVE
