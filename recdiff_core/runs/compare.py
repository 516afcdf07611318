"""Intervals, and the difference between two arms, given only if one factor separates them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np
from scipy import stats

from recdiff_core.errors import InputError, require, require_known
from recdiff_core.runs.result import Result
from recdiff_core.runs.spec import Evaluation, Run, flattened, settings

Settings = Mapping[str, Any]
Differences = dict[str, tuple[Any, Any]]  # a setting's name: its value in each arm

SAME_COMPUTE = 1.05  # the largest ratio of training FLOPs that counts as equal
STEPS = re.compile(  # the name of the training budget, and not of the warm-up's or a sampler's
    r"((config|train|trainer)[./])?_?((max|num|n|total|global|train|training)[_ -])*"
    r"(step|epoch|iter|iteration|update)s?",
    re.IGNORECASE,
)
MOST_SEEDS = 10_000


class Unmatched(InputError):
    """Runs differ in something that was not declared."""


@dataclass(frozen=True, eq=False)
class Arm:
    """One side of a comparison: its settings, and a row of outcomes for each seed."""

    settings: Settings  # everything but the seed
    outcomes: Sequence[Sequence[float]] | np.ndarray  # (seeds, examples), the same in every arm
    searched: tuple[float, ...] = ()  # the rates among which its `lr` was chosen, if it was
    flops: float | None = None  # of training one seed, if that is known


def arm(
    results: Iterable[Result], evaluation: Evaluation, column: str, searched: tuple[float, ...] = ()
) -> Arm:
    """An arm from stored runs, which may differ in nothing but their seeds."""
    runs = {result.run: result for result in results}
    shared = common_settings(runs.values())
    test = {f"evaluation.{name}": value for name, value in settings(evaluation).items()}
    outcomes = np.array([result.outcomes(evaluation)[column] for result in runs.values()])
    flops = np.mean([result.record["cost"]["flops"] for result in runs.values()])
    return Arm({**shared, **test}, outcomes, searched, float(flops) or None)


def common_settings(results: Iterable[Result]) -> Settings:
    every = [settings_but_seeds(result.run) for result in results]
    require(every, "an arm needs at least one run")
    for other in every[1:]:
        if found := differences(every[0], other):
            raise Unmatched(f"these runs are not seeds of one arm: {listed(found)}")
    return every[0]


def settings_but_seeds(run: Run) -> Settings:
    return {name: v for name, v in settings(run).items() if name.split(".")[-1] != "seed"}


def differences(a: Settings, b: Settings) -> Differences:
    """Under dotted names, however the settings are nested."""
    a, b = flattened(plain(a)), flattened(plain(b))
    pairs = {name: (a.get(name, "unset"), b.get(name, "unset")) for name in {**a, **b}}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def plain(value: Any) -> Any:
    """Settings as dictionaries and lists, whatever holds them."""
    if is_dataclass(value):
        own = {f.name: getattr(value, f.name) for f in fields(value) if f.compare}
        return plain({"kind": type(value).__name__} | own)
    if isinstance(value, Mapping):
        return {name: plain(inner) for name, inner in value.items()}
    return value.tolist() if isinstance(value, np.ndarray) else value


def listed(found: Mapping[str, tuple[Any, Any]]) -> str:
    return ", ".join(f"{name} ({a} against {b})" for name, (a, b) in found.items())


@dataclass(frozen=True)
class Comparison:
    """What `compare` finds: the `difference` of means, and its 95% interval, `low` to `high`."""

    difference: float  # the first arm's mean less the second's
    low: float  # of the 95% interval, over seeds and examples
    high: float
    detectable: float  # the difference that this design would find four times in five
    seeds: tuple[tuple[float, ...], ...]  # each arm's mean, seed by seed
    overridden: Differences  # what else differs, by the caller's leave
    varied: Differences = field(default_factory=dict)  # each setting that the factor covered
    flops: tuple[float, float] | None = None  # of training, in each arm
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        text = f"{self.difference:+.4g} (95% interval {self.low:+.4g} to {self.high:+.4g})"
        if len(self.varied) > 1:
            text += f", from {listed(self.varied)} together"
        if self.overridden:
            text = f"UNMATCHED in {listed(self.overridden)}: {text}"
        if self.flops:
            text += f"; training compute {self.flops[0]:.3g} against {self.flops[1]:.3g} FLOPs"
        return "\n".join([text, *(f"Warning: {warning}" for warning in self.warnings)])


def compare(
    a: Arm,
    b: Arm,
    factor: str | Sequence[str],
    despite: Sequence[str] = (),
    paired: bool = False,
    match: str = "steps",
) -> Comparison:
    """Refuses if the arms differ in a setting outside `factor`, unless `despite` names it.

    A name covers the settings nested under it. Rates chosen by the same search count as matched.
    `paired` says that the arms' rows go together, as when the same models are decoded two ways.
    With `match="compute"` the steps may differ, and the training FLOPs may not.
    """
    factors = [factor] if isinstance(factor, str) else factor
    found = differences(a.settings, b.settings)
    for name in factors:
        require(under([name], found), f"the arms do not differ in {name}")
    varied = under(factors, found)
    if match == "compute":
        varied |= {name: pair for name, pair in found.items() if STEPS.fullmatch(name)}
    others = unexplained(a, b, {name: found[name] for name in found if name not in varied}, match)
    excused = under(despite, others)
    if refused := {name: pair for name, pair in others.items() if name not in excused}:
        only_steps = all(map(STEPS.fullmatch, refused)) and compute_ratio(a, b) <= SAME_COMPUTE
        hint = ", though their compute is equal: match on compute" if only_steps else ""
        raise Unmatched(f"the arms also differ in {listed(refused)}{hint}")

    A, B = table(a.outcomes), table(b.outcomes)  # (seeds, examples)
    require(A.shape[1] == B.shape[1], f"{A.shape[1]} examples against {B.shape[1]}: use the same")
    require(not paired or len(A) == len(B), f"{len(A)} seeds cannot be paired with {len(B)}")
    difference = A.mean() - B.mean()
    error, freedom = standard_error(A - B, np.zeros_like(B)) if paired else standard_error(A, B)
    half_width, for_power = stats.t.ppf([0.975, 0.8], freedom) * error
    return Comparison(
        difference=float(difference),
        low=float(difference - half_width),
        high=float(difference + half_width),
        detectable=float(half_width + for_power),
        seeds=(tuple(A.mean(1).tolist()), tuple(B.mean(1).tolist())),
        overridden=others,
        varied=varied,
        flops=(a.flops, b.flops) if a.flops and b.flops else None,
        warnings=(*unequal_compute(a, b), *untested(A, B)),
    )


def unexplained(a: Arm, b: Arm, others: Differences, match: str) -> Differences:
    """Of the differences outside the factor, those that make the comparison unfair."""
    require_known("thing to match", match, ("steps", "compute"))
    others = dict(others)
    if "lr" in others and chosen_by_same_search(a, b):
        del others["lr"]
    if match == "compute":
        require(a.flops and b.flops, "to match on compute, both arms need their FLOPs")
        if compute_ratio(a, b) > SAME_COMPUTE:
            others["compute"] = f"{a.flops:.3g} FLOPs", f"{b.flops:.3g}"
    return others


def compute_ratio(a: Arm, b: Arm) -> float:
    """The larger over the smaller. NaN if either is unknown."""
    return max(a.flops / b.flops, b.flops / a.flops) if a.flops and b.flops else np.nan


def unequal_compute(a: Arm, b: Arm) -> list[str]:
    if not (a.flops and b.flops and compute_ratio(a, b) > SAME_COMPUTE):
        return []
    richer = "first" if a.flops > b.flops else "second"
    return [f"the {richer} arm has {compute_ratio(a, b):.3g} times the training compute"]


def untested(A: np.ndarray, B: np.ndarray) -> list[str]:
    """Arms that agree in every outcome give an interval of no width, which shows nothing."""
    scores = np.unique(np.concatenate([A, B]))
    if len(scores) > 1:
        is_fixed = min(len(A), len(B)) > 1 and (A[0] == A).all() and (B[0] == B).all()
        return ["the seeds of each arm agree exactly: do they differ at all?"] * bool(is_fixed)
    if scores[0] == 0:
        return ["both arms are at the floor: they score nothing, so the factor is untested"]
    return [f"every score is {scores[0]:g}, as at a ceiling, so the factor is untested"]


def seeds_to_settle(found: Comparison, effect: float, paired: bool = False) -> int | None:
    """How many seeds an arm would find `effect` four times in five, if they vary as these do.

    None if there is one seed to go by, or it would take over MOST_SEEDS.
    """
    a, b = map(np.array, found.seeds)
    if min(len(a), len(b)) < 2:
        return None
    variance = np.var(a - b, ddof=1) if paired else a.var(ddof=1) + b.var(ddof=1)
    counts = np.arange(2, MOST_SEEDS + 1)
    freedom = (counts - 1) * (1 if paired else 2)
    reach = stats.t.ppf(0.975, freedom) + stats.t.ppf(0.8, freedom)
    enough = counts[reach * np.sqrt(variance / counts) < abs(effect)]
    return int(enough[0]) if len(enough) else None


def under(names: Iterable[str], found: Differences) -> Differences:
    """The differences that have one of these names, or are nested under one."""
    prefixes = tuple(f"{name}." for name in names)
    return {name: pair for name, pair in found.items() if f"{name}.".startswith(prefixes)}


def chosen_by_same_search(a: Arm, b: Arm) -> bool:
    rates = {a.settings.get("lr"), b.settings.get("lr")}
    return set(a.searched) == set(b.searched) and rates <= set(a.searched)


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
    samples = [A.mean(1), B.mean(1)]
    if A.shape[1] > 1:
        samples.append(A.mean(0) - B.mean(0))
    if min(map(len, samples)) < 2:
        return np.inf, 1  # one seed says nothing about the next
    parts = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    spread = sum(part**2 / (len(sample) - 1) for part, sample in zip(parts, samples, strict=True))
    return float(np.sqrt(parts.sum())), float(parts.sum() ** 2 / spread) if spread else 1


def share_interval(outcomes: np.ndarray) -> tuple[float, float]:
    """Wilson's interval for the share of true outcomes."""
    low, high = stats.binomtest(int(np.sum(outcomes)), len(outcomes)).proportion_ci(method="wilson")
    return float(low), float(high)


def mean_interval(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
    """Student's interval for a mean, such as of paired differences. One value bounds nothing."""
    if len(values) < 2:
        return -np.inf, np.inf
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return float(np.mean(values) - half), float(np.mean(values) + half)


@dataclass(frozen=True)
class Ratio:
    mean: float
    low: float  # of the 95% interval
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.3g} times (95% interval {self.low:.3g} to {self.high:.3g})"


def ratio(over: np.ndarray, under: np.ndarray) -> Ratio:
    """The geometric mean of a ratio, over seeds that are paired."""
    logs = np.log(over / under)
    low, high = np.exp(mean_interval(logs))
    return Ratio(float(np.exp(logs.mean())), float(low), float(high))


def compare_steps(a: Sequence[Result], b: Sequence[Result], factor: str | Sequence[str]) -> Ratio:
    """How many times as many steps the runs `a` took to reach their target as the runs `b`.

    Seeds are paired, and the arms must match as for `compare`. A run that never got there counts
    as all its steps, so the ratio flatters the arm that has more of those.
    """
    seeds_a, seeds_b = ([result.run.seed for result in results] for results in (a, b))
    require(seeds_a == seeds_b, f"the seeds {seeds_a} cannot be paired with {seeds_b}")
    require(all(r.run.target is not None for r in (*a, *b)), "every run needs a target")

    def log_steps(results: Sequence[Result]) -> Arm:
        return Arm(common_settings(results), [[np.log(result.steps)] for result in results])

    found = compare(log_steps(a), log_steps(b), factor, paired=True)
    return Ratio(*np.exp([found.difference, found.low, found.high]).tolist())
