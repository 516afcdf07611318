"""The Horner chapter's runs: the report's cells with one factor changed at a time, and ours."""

from dataclasses import dataclass, replace
from typing import Any

from recdiff_book.experiments import ADAMW, at_scale
from recdiff_core.horner.cell import SweepCell
from recdiff_core.runs.rates import rates_of
from recdiff_core.runs.result import shipped
from recdiff_core.runs.spec import Evaluation, Job, Run
from recdiff_core.tasks.modmul.examples import Primes
from recdiff_core.tasks.modmul.fixed_width import CellRecipe, Products, Steps
from recdiff_core.tasks.modmul.sweep import AwkwardSteps, SweepRecipe

RATES = (2e-3, 6e-3, 2e-2)
RATE = {"tcn": 6e-3, "mlp": 6e-3}  # the winners of `search`, which the chapter checks
NOISES = (0.05, 0.1, 0.25, 0.5)
MIX = 0.4  # the report's share of primes that are uniform by length

# Four comparisons are too close for three seeds. Outcome: wrong steps, as a ratio of paired seeds.
# Smallest effect that matters: SMALLEST_RATIO. Over the first three seeds the logarithm of a ratio
# had a spread of up to 0.85, so fifteen find that effect four times in five.
CLOSE = ("tcn", "uniform states", "polished", "margin", "accumulated", "spliced", "from nothing")
SMALLEST_RATIO, CLOSE_SEEDS = 2, 15


@dataclass(frozen=True)
class Scale:
    bits: int  # of the main arms; the widened cells have two and four times as many
    steps: int
    size: int  # of a test set
    seeds: tuple[int, ...]
    sweep_seeds: tuple[int, ...]
    routes_to_reported_cells: bool = False
    hours_to_execute: float = 0  # roughly: the report's cells on the public cases, on one core


BOOK = Scale(bits=16, steps=6000, size=2000, seeds=(0, 1, 2), sweep_seeds=(0, 1, 2, 3, 4))
BY_SCALE = {
    "book": BOOK,
    "quick": Scale(bits=10, steps=400, size=200, seeds=(), sweep_seeds=()),  # the reader's seed
    "paper": replace(BOOK, routes_to_reported_cells=True, hours_to_execute=10),
}


def scale_of(scale: str, seed: int) -> Scale:
    row = at_scale(BY_SCALE, scale)
    return row if row.seeds else replace(row, seeds=(seed,), sweep_seeds=(seed,))


def tier(bits: int, by_length: float = 0.0, pool: int = 4096) -> Primes:
    """The primes that are too long for a cell of half the width. The narrowest takes all."""
    return Primes(2 if bits <= 8 else bits // 2 + 1, bits, by_length, pool=pool)


def dilations(bits: int, blocks: int | None = None) -> tuple[int, ...]:
    """1, 2, 4, ... up to half the width and round again; by default two blocks into that."""
    cycle = (bits - 1).bit_length()
    return tuple(2 ** (i % cycle) for i in range(blocks or cycle + 2))


def train(recipe: CellRecipe, steps: int, seed: int, **changes: Any) -> Run:
    """The report's way of training, at the searched rate."""
    run = Run(recipe, steps, seed, lr=RATE[recipe.cell], warmup=100, **ADAMW)
    return replace(replace(run, ema=0.99, validations=6, keep_best=True), **changes)


def tcn(bits: int, **changes: Any) -> CellRecipe:
    recipe = CellRecipe(bits=bits, primes=tier(bits, MIX), dilations=dilations(bits))
    return replace(recipe, **changes)


def mlp(bits: int, **changes: Any) -> CellRecipe:
    """As many multiplications a step as the TCN, to the nearest 32 units of width."""
    width = 32 * round((2 * bits * len(dilations(bits))) ** 0.5)
    return replace(
        CellRecipe(bits=bits, primes=tier(bits, MIX), cell="mlp", width=width), **changes
    )


def tests(bits: int, size: int) -> dict[str, Evaluation]:
    """Held-out primes are uniform by value, like the benchmark's, unless said otherwise."""
    size, primes = min(size, 16 * size // bits), tier(bits, pool=256)
    new, steps = (kind(size=size, bits=bits, primes=primes) for kind in (Products, Steps))
    return {
        "products": new,
        "products, known primes": replace(new, split="train"),
        "at once": replace(new, at_once=True),
        "at once, known primes": replace(new, at_once=True, split="train"),
        "by length": replace(new, size=2 * size, primes=tier(bits, 1.0, pool=1024)),
        "steps": steps,
        "uniform steps": Steps(size=size, bits=bits, primes=primes, uniform=True),
        "validation steps": replace(steps, split="validation"),
    } | {f"noise {noise}": replace(new, size=size // 4, noise=noise) for noise in NOISES}


def job(run: Run, s: Scale, *names: str, weights: bool = False) -> Job:
    assert isinstance(run.recipe, CellRecipe)
    chosen = tuple(tests(run.recipe.bits, s.size)[name] for name in names)
    return Job(run, chosen, weights=weights and run.seed == s.seeds[0])


def search(s: Scale) -> dict[str, list[Job]]:
    """Three rates for each architecture, with one seed and a quarter of the budget."""
    judged_by = (tests(s.bits, s.size)["validation steps"],)
    runs = [train(recipe, s.steps, s.seeds[0]) for recipe in (tcn(s.bits), mlp(s.bits))]
    return {
        cell: rates_of(run, RATES, evaluations=judged_by)
        for cell, run in zip(RATE, runs, strict=True)
    }


def arms(s: Scale, seed: int) -> dict[str, Job]:
    W, both = s.bits, ("products", "steps")
    known, direct = "products, known primes", ("at once", "at once, known primes")

    def fresh(recipe: CellRecipe, *names: str, weights: bool = False) -> Job:
        return job(train(recipe, s.steps, seed), s, *names, weights=weights)

    def polished(steps: int = s.steps // 4, accumulate: int = 1, **changes: Any) -> Job:
        more = {"lr": base.lr / 5, "accumulate": accumulate, "warm_start": base}
        return job(train(tcn(W, **changes), steps, seed, **more), s, *both)

    noises = (f"noise {noise}" for noise in NOISES)
    main = fresh(tcn(W), *both, known, "by length", "uniform steps", *noises, weights=True)
    base = main.run
    spliced = train(tcn(2 * W), s.steps // 2, seed, warm_start=base)
    twice = train(tcn(4 * W), s.steps // 3, seed, warm_start=spliced)
    unspliced = replace(spliced, recipe=tcn(2 * W, dilations=dilations(W)))
    # From nothing it gets the FLOPs of both the parent and the spliced run.
    share = len(dilations(W)) / (2 * len(dilations(2 * W)))
    scratch = train(tcn(2 * W), spliced.steps + round(share * s.steps), seed)
    return {
        "tcn": main,
        "mlp": fresh(mlp(W), *both),
        "tcn, 8 bits": fresh(tcn(8), *both, weights=True),
        "mlp, 8 bits": fresh(mlp(8), *both),
        "direct": fresh(tcn(W, examples="products"), *direct),
        "tcn, 6 bits": fresh(tcn(6), "products", known),
        "mlp, 6 bits": fresh(mlp(6), "products", known),
        "direct tcn, 6 bits": fresh(tcn(6, examples="products"), *direct),
        "direct mlp, 6 bits": fresh(mlp(6, examples="products"), *direct),
        "uniform states": fresh(tcn(W, examples="uniform"), *both, "uniform steps"),
        "one length": fresh(tcn(W, primes=Primes(W, W)), *both, "by length"),
        "by value": fresh(tcn(W, primes=tier(W)), *both, "by length"),
        "by length": fresh(tcn(W, primes=tier(W, 1.0)), *both, "by length"),
        "polished": polished(),
        "margin": polished(margin_weight=0.5),
        "accumulated": polished(accumulate=4),
        "longer": polished(steps=s.steps),
        "spliced": job(spliced, s, *both, weights=True),
        "not spliced": job(unspliced, s, *both),
        "from nothing": job(scratch, s, *both),
        "spliced twice": job(twice, s, *both, weights=True),
    }


def close_seeds(s: Scale) -> tuple[int, ...]:
    """For the arms in CLOSE. They begin with the seeds of every arm."""
    return tuple(range(CLOSE_SEEDS)) if s.seeds == BOOK.seeds else s.seeds


def reported_cells(seed: int) -> list[Job]:
    """The report's seven cells. It gives minutes and not steps, so the budgets are ours.

    Accumulation stands in for its gradient checkpointing, at its effective batch of about 26k.
    """
    runs = [
        train(mlp(bits, primes=primes, width=width, batch=4096), 100_000, seed, lr=3e-4)
        for bits, width, primes in ((16, 4096, Primes(2, 16, MIX)), (32, 6144, tier(32)))
    ]

    def wide(bits: int, blocks: int, primes: Primes, accumulate: int, margin: float = 0) -> Run:
        shape = dilations(bits, blocks)
        recipe = tcn(bits, width=256, dilations=shape, primes=primes, margin_weight=margin)
        return train(recipe, 20_000, seed, lr=3e-4, accumulate=accumulate, ema=0.995)

    stage_a = wide(1024, 12, Primes(1022, 1024, pool=512), 100)
    stage_a = replace(stage_a, steps=4000, lr=1e-4, clip=0.3)
    stage_b = wide(1024, 12, Primes(514, 1024, MIX, by_length_from=990, pool=512), 200, 0.5)
    runs += [
        wide(64, 8, Primes(63, 64), 16),
        wide(128, 10, tier(128), 16),
        wide(256, 12, Primes(252, 256), 16),
        wide(512, 14, tier(512, pool=1024), 32, 0.5),
        replace(stage_b, steps=2000, lr=1.5e-4, clip=0.3, warm_start=stage_a),
    ]
    return [Job(run, weights=True) for run in runs]


def routed(scale: str = "book", seed: int = 0) -> list[Job]:
    """The cells among which a modulus is routed."""
    s = scale_of(scale, seed)
    ours = [job for job in arms(s, s.seeds[0]).values() if job.weights]
    return reported_cells(seed) if s.routes_to_reported_cells else ours


def sweeps(s: Scale) -> list[Job]:
    runs = (Run(SweepRecipe(), 8000, seed, lr=4e-3, validations=20) for seed in s.sweep_seeds)
    return [Job(run, (AwkwardSteps(size=s.size, bits=64),), weights=True) for run in runs]


def shipped_cell() -> SweepCell:
    """The network behind `recdiff modmul`, in float64, for which its proof holds."""
    return shipped(sweeps(scale_of("book", 0))[0].run).model().double()


def jobs(scale: str = "book", seed: int = 0) -> list[Job]:
    """`seed` retrains at the scales `quick` and `paper`; the book's seeds are fixed."""
    s = scale_of(scale, seed)
    searches = [job for cell in search(s).values() for job in cell]
    compared = [job for each in s.seeds for job in arms(s, each).values()]
    for each in close_seeds(s)[len(s.seeds) :]:
        compared += [job(arms(s, each)[name].run, s, "products", "steps") for name in CLOSE]
    return sweeps(s) + searches + compared + routed(scale, seed)
