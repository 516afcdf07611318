"""Matched comparison: the difference between two arms, given only if one factor separates them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from recdiff_core.errors import InputError, require
from recdiff_core.runs.result import Result
from recdiff_core.runs.spec import Evaluation, settings

Settings = Mapping[str, Any]


class Unmatched(InputError):
    """Runs differ in something that was not declared."""


@dataclass(frozen=True, eq=False)
class Arm:
    settings: Settings  # everything but the seed
    outcomes: Sequence[Sequence[float]] | np.ndarray  # (seeds, examples), the same in every arm
    searched: tuple[float, ...] = ()  # the rates among which its `lr` was chosen, if it was


def arm(
    results: Iterable[Result], evaluation: Evaluation, column: str, searched: tuple[float, ...] = ()
) -> Arm:
    """An arm from stored runs, which may differ in nothing but their seeds."""
    runs = {result.run: result for result in results}
    require(runs, "an arm needs at least one run")
    first, *others = (
        {name: value for name, value in settings(run).items() if name.split(".")[-1] != "seed"}
        for run in runs
    )
    if pooled := next(filter(None, (differences(first, other) for other in others)), None):
        raise Unmatched(f"these runs are not seeds of one arm: {listed(pooled)}")
    test = {f"evaluation.{name}": value for name, value in settings(evaluation).items()}
    outcomes = np.array([result.outcomes(evaluation)[column] for result in runs.values()])
    return Arm(first | test, outcomes, searched)


def differences(a: Settings, b: Settings) -> dict[str, tuple[Any, Any]]:
    pairs = {name: (a.get(name, "unset"), b.get(name, "unset")) for name in {**a, **b}}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def listed(found: Mapping[str, tuple[Any, Any]]) -> str:
    return ", ".join(f"{name} ({a} against {b})" for name, (a, b) in found.items())


@dataclass(frozen=True)
class Comparison:
    difference: float  # the first arm's mean less the second's
    low: float  # of the 95% interval, over seeds and examples
    high: float
    detectable: float  # the difference that this design would find four times in five
    seeds: tuple[tuple[float, ...], ...]  # each arm's mean, seed by seed
    overridden: dict[str, tuple[Any, Any]]  # what else differs, by the caller's leave

    def __str__(self) -> str:
        text = f"{self.difference:+.4g} (95% interval {self.low:+.4g} to {self.high:+.4g})"
        return f"UNMATCHED in {listed(self.overridden)}: {text}" if self.overridden else text


def compare(
    a: Arm, b: Arm, factor: str | Sequence[str], despite: Sequence[str] = (), paired: bool = False
) -> Comparison:
    """Refuses if the arms differ in a setting outside `factor`, unless `despite` names it.

    A name covers the settings nested under it. Rates chosen by the same search count as matched.
    `paired` says that the arms' rows go together, as when the same models are decoded two ways.
    """

    def among(name: str, names: Iterable[str]) -> bool:
        return any(f"{name}.".startswith(f"{prefix}.") for prefix in names)

    factors, found = (
        [factor] if isinstance(factor, str) else factor,
        differences(a.settings, b.settings),
    )
    for name in factors:
        require(any(among(key, [name]) for key in found), f"the arms do not differ in {name}")
    if set(a.searched) == set(b.searched) >= set(found.get("lr", [None])):
        del found["lr"]
    others = {name: pair for name, pair in found.items() if not among(name, factors)}
    if refused := {name: pair for name, pair in others.items() if not among(name, despite)}:
        raise Unmatched(f"the arms also differ in {listed(refused)}")

    A, B = (table(each.outcomes) for each in (a, b))
    require(A.shape[1] == B.shape[1], f"{A.shape[1]} examples against {B.shape[1]}: use the same")
    require(not paired or len(A) == len(B), f"{len(A)} seeds cannot be paired with {len(B)}")
    difference = A.mean() - B.mean()
    error, freedom = standard_error(A - B, 0 * B) if paired else standard_error(A, B)
    half, power = stats.t.ppf([0.975, 0.8], freedom) * error
    seeds = tuple(tuple(X.mean(1).tolist()) for X in (A, B))
    ends = float(difference - half), float(difference + half)
    return Comparison(float(difference), *ends, float(half + power), seeds, others)


def table(outcomes: Sequence[Sequence[float]] | np.ndarray) -> np.ndarray:
    try:
        X = np.array(outcomes, float)
    except ValueError:
        X = np.zeros(0)
    require(
        X.ndim == 2 and X.size and np.isfinite(X).all(),
        "outcomes must be a full table of numbers, a row a seed",
    )
    return X


def standard_error(A: np.ndarray, B: np.ndarray) -> tuple[float, float]:
    """Of the difference of means, with Welch and Satterthwaite's degrees of freedom.

    The seeds of each arm and the shared examples each add a variance. Noise that belongs to one
    seed on one example is counted in both, so the interval errs on the wide side.
    """
    samples = [A.mean(1), B.mean(1), A.mean(0) - B.mean(0)][: 3 if A.shape[1] > 1 else 2]
    if min(map(len, samples)) < 2:
        return np.inf, 1  # one seed says nothing about the next
    parts = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    spread = sum(part**2 / (len(sample) - 1) for part, sample in zip(parts, samples, strict=True))
    return float(np.sqrt(parts.sum())), float(parts.sum() ** 2 / spread) if spread else 1
