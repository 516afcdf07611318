"""`recdiff loops`: do loops help on a reader's data, at equal training compute?"""

from dataclasses import dataclass, replace

import numpy as np
import torch

from recdiff_core.errors import require
from recdiff_core.runs import grid, trainer
from recdiff_core.runs.compare import Comparison, arm, compare, seeds_to_settle
from recdiff_core.runs.rates import best_rate, mean_outcome, rates_of
from recdiff_core.runs.result import Result
from recdiff_core.runs.spec import Job, Run
from recdiff_core.tools.corpus import Corpus, distinct
from recdiff_core.tools.fitting import Training
from recdiff_core.tools.learning import CorpusRecipe, HeldOutBits

RATE_STEP = 2.5  # between the rates that are tried, around the one given
FEWEST_HELD_OUT, MOST_JUDGED, MASKINGS = 10, 1000, 8000
RIVALS, MOST_SEEDS = ("single", "stacked"), 100


@dataclass(frozen=True)
class Study:
    """Three architectures, each with as many steps as give it the looped one's FLOPs."""

    runs: dict[str, Run]
    rates: tuple[float, ...]
    seeds: tuple[int, ...]
    validation: HeldOutBits  # one half of the held-out examples chooses the rates,
    test: HeldOutBits  # and the other gives the result

    def search(self, name: str) -> list[Job]:
        """At full length, since a brief run favours a high rate, and with a seed of its own."""
        spare = replace(self.runs[name], seed=self.seeds[0] + MOST_SEEDS)
        return rates_of(spare, self.rates, share=1, evaluations=(self.validation,))

    def final(self, name: str, lr: float) -> list[Job]:
        return [Job(replace(self.runs[name], lr=lr, seed=s), (self.test,)) for s in self.seeds]

    def chosen_rate(self, name: str) -> float:
        return best_rate(self.search(name), mean_outcome("bits"))

    def seconds(self, device: str = "cpu") -> float:
        """An estimate of what is left to do."""
        works = grid.plan(job for name in self.runs for job in self.search(name))
        rates = {name: self.rates[0] if works else self.chosen_rate(name) for name in self.runs}
        later = grid.plan(job for name, lr in rates.items() for job in self.final(name, lr))
        return sum(grid.wall_seconds(part, device) for part in (works, later) if part)


@dataclass(frozen=True)
class Measured:
    parameters: int
    steps: int
    flops: float
    lr: float
    bits: tuple[float, ...]  # held-out bits a token, seed by seed


@dataclass(frozen=True)
class Findings:
    arms: dict[str, Measured]
    differences: dict[str, Comparison]  # the looped model's bits, less each rival's
    verdict: str


def study_of(data: Corpus, training: Training = Training(loops=4), seeds: int = 3) -> Study:
    """The looped, stacked and single-block runs that `compare_loops` trains on this data."""
    require(training.loops >= 2, "loops must be at least 2, or the three models are one")
    require(2 <= seeds <= MOST_SEEDS, f"give from 2 to {MOST_SEEDS} seeds, not {seeds}")
    data = replace(data, held_out=distinct(data.held_out)[0])  # a copy is no further evidence
    held = len(data.held_out)
    too_few = (
        f"{held} examples are held out, and this needs {FEWEST_HELD_OUT}: give more, or --test"
    )
    require(held >= FEWEST_HELD_OUT, too_few)

    looped = training.run(data)
    runs = {
        "looped": looped,
        "stacked": reshaped(looped, shared=False),
        "single": reshaped(looped, loops=1),
    }
    flops = {name: flops_of_a_step(run) for name, run in runs.items()}
    budget = looped.steps * flops["looped"]
    runs = {name: replace(r, steps=round(budget / flops[name])) for name, r in runs.items()}
    half = min(held // 2, MOST_JUDGED)
    validation = HeldOutBits(size=half, data=data, maskings=MASKINGS)
    rates = tuple(float(f"{training.lr * RATE_STEP**i:.3g}") for i in (-1, 0, 1))
    numbers = tuple(range(training.seed, training.seed + seeds))
    return Study(runs, rates, numbers, validation, replace(validation, start=half))


def reshaped(run: Run, **changes: int) -> Run:
    assert isinstance(run.recipe, CorpusRecipe)
    model = replace(run.recipe.model, **changes)  # type: ignore[arg-type]
    return replace(run, recipe=replace(run.recipe, model=model))


def flops_of_a_step(run: Run) -> float:
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        state = trainer.begin(run, None, "cpu")
        trainer.advance(run, state)
    return state.history.flops


def compare_loops(study: Study, device: str = "cpu") -> Findings:
    """Train what the cache lacks, on every core, and compare."""
    searches = [job for name in study.runs for job in study.search(name)]
    grid.finish(searches, "learning rates", device)
    finals = {name: study.final(name, study.chosen_rate(name)) for name in study.runs}
    results = grid.finish([job for jobs in finals.values() for job in jobs], "seeds", device)
    trained = {name: [results[job.run] for job in jobs] for name, jobs in finals.items()}

    arms = {name: arm(runs, study.test, "bits", study.rates) for name, runs in trained.items()}
    differences = {
        name: compare(arms["looped"], arms[name], "recipe.model", ["compute"], match="compute")
        for name in RIVALS
    }
    measured = {name: summary(runs, study.test) for name, runs in trained.items()}
    return Findings(measured, differences, verdict(differences, measured, study))


def summary(runs: list[Result], test: HeldOutBits) -> Measured:
    run, record = runs[0].run, runs[0].record
    bits = tuple(float(np.mean(each.outcomes(test)["bits"])) for each in runs)
    return Measured(record["parameters"], run.steps, record["cost"]["flops"], run.lr, bits)


def verdict(differences: dict[str, Comparison], arms: dict[str, Measured], study: Study) -> str:
    single, stacked = differences["single"], differences["stacked"]
    if single.high < 0:
        lines = ["Loops help here: the looped model beats one block that trains for longer."]
    elif single.low > 0:
        lines = ["Loops do not help here: one block that trains for longer is better."]
    else:
        lines = [f"These runs cannot tell whether loops help. {advice(single, study)}"]

    stack = (
        f"a stack with {arms['stacked'].parameters / arms['looped'].parameters:.1f} times its size"
    )
    if stacked.high < 0:
        lines.append(f"The looped model beats {stack}.")
    elif stacked.low > 0:
        lines.append(f"The looped model loses to {stack}.")
    else:
        lines.append(f"They cannot tell the looped model from {stack}. {advice(stacked, study)}")

    if at_edge := [name for name, found in arms.items() if found.lr != study.rates[1]]:
        names = ", ".join(at_edge)
        lines.append(f"The best rate was at an end of the three tried ({names}): see --lr.")
    return "\n".join(lines)


def advice(found: Comparison, study: Study) -> str:
    needed = seeds_to_settle(found, found.difference)
    if needed is None or needed > MOST_SEEDS:
        return f"Any difference is under {max(-found.low, found.high):.2g} bits a token."
    if needed > len(study.seeds):
        return f"A difference of this size would take about {needed} seeds."
    return "More held-out examples would help, and more seeds would not."
