"""Does a stored result still follow from today's code? A check returns what is wrong, or None."""

from typing import Any

import numpy as np
from scipy.stats import binom

from recdiff_core.disk import digest
from recdiff_core.errors import MissingData
from recdiff_core.runs import store
from recdiff_core.runs.canary import agree, canary
from recdiff_core.runs.result import Result, changed_settings, evaluate, probe_logits, versions
from recdiff_core.runs.spec import Evaluation, Run

SLICE = 48
FALSE_ALARM = 1e-4


def run_fault(
    result: Result, weights: bool, thorough: bool = False, need_data: bool = False
) -> str | None:
    """With `weights`, their file must be there. `thorough` also runs them on the stored probe.

    A check that lacks its public data passes, unless `need_data`.
    """
    path = result.folder / store.WEIGHTS
    try:
        record = result.record
        if weights and not path.exists():
            return "its weights are missing"
        if path.exists() and digest(path) != record["weights"]:
            return "stale: the weight file is not the one that was recorded"
        fault = _code_fault(record, result.run, None, "model, loss, data or trainer")
        return fault or (_probe_fault(result) if thorough and path.exists() else None)
    except (FileNotFoundError, store.Damaged, MissingData) as error:
        return _explained(error, need_data)


def evaluation_fault(
    result: Result, evaluation: Evaluation, thorough: bool = False, need_data: bool = False
) -> str | None:
    """`thorough` also decodes a slice again, where the weights are at hand."""
    try:
        about = store.read_arrays(result.path(evaluation))[1]
        if about["weights"] != result.record["weights"]:
            return "stale: it was made with other weights"
        fault = _code_fault(about, result.run, evaluation, "decoder, test set or metric")
        again = thorough and (result.folder / store.WEIGHTS).exists()
        return fault or (_slice_fault(result, evaluation) if again else None)
    except (FileNotFoundError, store.Damaged, MissingData) as error:
        return _explained(error, need_data)


def _explained(error: Exception, need_data: bool) -> str | None:
    if isinstance(error, MissingData):
        if need_data:
            raise error
        return None
    return "missing" if isinstance(error, FileNotFoundError) else str(error)


def _code_fault(
    stored: dict[str, Any], run: Run, evaluation: Evaluation | None, parts: str
) -> str | None:
    if changed := changed_settings(stored["settings"], evaluation or run):
        return f"stale: the default of {', '.join(changed)} has changed"
    if agree(stored["canary"], canary(run, evaluation)):
        return None
    others = [f"{name} {v}" for name, v in stored["versions"].items() if versions()[name] != v]
    hint = f"; it was made with {', '.join(others)}" if others else ""
    return f"stale: the {parts} has changed (canary){hint}"


def _probe_fault(result: Result) -> str | None:
    model = result.model()
    if not result.run.recipe.probe():
        return None
    arrays = store.read_arrays(result.folder / store.PROBE)[0]
    stored = arrays.pop("logits")
    found = probe_logits(model, [arrays[f"input{i}"] for i in range(len(arrays))])
    if found.shape != stored.shape or not np.allclose(found, stored, rtol=1e-5, atol=1e-5):
        return "stale: the weights no longer give the stored logits"
    return None


def _slice_fault(result: Result, evaluation: Evaluation) -> str | None:
    name, found = next(iter(evaluate(result.model(), evaluation, SLICE).items()))
    same = np.isclose(found, result.outcomes(evaluation)[name][:SLICE], rtol=1e-3, equal_nan=True)
    changed = int((~same.reshape(len(found), -1).all(1)).sum())
    allowed = int(binom.isf(FALSE_ALARM, len(found), evaluation.flips()))
    if changed > allowed:
        return f"stale: {name} differs on {changed} of {len(found)} examples, over {allowed}"
    return None
