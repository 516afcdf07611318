"""The schedules chapter's runs: addition, by objective, length, learning rate and depth."""

from dataclasses import dataclass, replace
from typing import cast

from recdiff_book.experiments import ADAMW, at_scale, seeds
from recdiff_core.diffusion.decode import ORDERS, Adaptive, Decoding, FixedPasses
from recdiff_core.diffusion.objectives import Objective
from recdiff_core.models.transformer import Architecture
from recdiff_core.runs.rates import rates_of
from recdiff_core.runs.spec import Job, Run
from recdiff_core.tasks.addition import AdditionRecipe, Sums

SEEDS, STEPS, BUDGETS = 10, 1200, 9
RATES, RATE = (5e-3, 10e-3, 20e-3), 10e-3  # the winner of `search`, for every arm
MASSES = (0, 0.25, 0.5)
OBJECTIVES = {
    "uniform": Objective(),
    "matched": Objective(K=1),
    "any budget": Objective(budgets=BUDGETS),
} | {f"mass {mass}": Objective(mass=mass) for mass in MASSES}
TWICE, HOT, WARMED = "uniform, twice the steps", "matched, hot", "matched, hot and warmed"
DEPTHS = {  # layers, loops
    "1 layer": (1, 1),
    "2 layers": (2, 1),
    "3 layers": (3, 1),
    "1 layer, 2 loops": (1, 2),
    "1 layer, 3 loops": (1, 3),
}
ONE_PASS = FixedPasses(1)
SHORTER = (4, 8, 16)  # the lengths at which depth is varied

# The race. At a fixed budget a seed learns or does not, so objectives are compared by when it does.
# Outcome: steps until one pass gets TARGET of the validation sums, as a ratio of paired seeds.
# Smallest effect that matters: SMALLEST_RATIO. In a pilot on five other seeds the logarithm of the
# ratio had a spread of 0.41, so thirty find that effect four times in five.
RACERS = ("matched", "uniform", "any budget", "mass 0", "mass 0.5")
TARGET, SMALLEST_RATIO, RACE_SEEDS = 0.9, 1.25, 30
PATIENCE, STRIDE = 2.5, 25  # the most steps, as a multiple of the fixed budget; between validations

# With seeds 42 points apart, as the first ten were, 25 give an interval of ±24 points. That is
# under half of the reported 52.7, so it must exclude either that or zero.
RATE_SEEDS = 25


@dataclass(frozen=True)
class Scale:
    lengths: tuple[int, ...]  # in digits
    edge: int  # where the arms are compared: the baseline learns with some of the search's seeds
    beyond: int  # where it learns with none of them
    size: int  # of a test set
    run: Run  # of the baseline. Each arm changes it.
    hot_warmup: int  # at three times the rate,
    longer_warmup: int  # and then eight times as long


OURS = AdditionRecipe(batch=64, digits=12, model=Architecture(48, 2, 2, spread=0.5))
THEIRS = AdditionRecipe(batch=128, digits=20, model=Architecture(384, 6, 6, encoding="rotary"))
BOOK = Scale(
    lengths=(8, 12, 14, 16),
    edge=12,
    beyond=14,
    size=300,
    run=Run(OURS, STEPS, lr=RATE, weight_decay=0.1),
    hot_warmup=50,
    longer_warmup=400,
)
BY_SCALE = {
    "book": BOOK,
    "quick": replace(
        BOOK, lengths=(8, 10), edge=8, beyond=10, size=100, run=replace(BOOK.run, steps=500)
    ),
    "paper": Scale(
        lengths=(8, 12, 16, 20, 24),
        edge=20,
        beyond=24,
        size=2000,
        run=Run(THEIRS, 150_000, lr=1e-4, warmup=4000, **ADAMW, mixed=True),
        hot_warmup=500,
        longer_warmup=4000,
    ),
}


def lengths(scale: str) -> tuple[int, ...]:
    return at_scale(BY_SCALE, scale).lengths


def edge(scale: str) -> int:
    return at_scale(BY_SCALE, scale).edge


def beyond(scale: str) -> int:
    return at_scale(BY_SCALE, scale).beyond


def recipe(objective: Objective, scale: str, digits: int) -> AdditionRecipe:
    baseline = cast(AdditionRecipe, at_scale(BY_SCALE, scale).run.recipe)
    model = replace(baseline.model, budgets=objective.budgets)
    return replace(baseline, digits=digits, model=model, objective=objective)


def train(arm: str, scale: str, seed: int, digits: int | None = None) -> Run:
    s, objective = at_scale(BY_SCALE, scale), OBJECTIVES[arm.partition(",")[0]]
    run = replace(s.run, recipe=recipe(objective, scale, digits or s.edge), seed=seed)
    return {
        TWICE: replace(run, steps=2 * run.steps),
        HOT: replace(run, lr=3 * run.lr, warmup=s.hot_warmup),
        WARMED: replace(run, lr=3 * run.lr, warmup=s.longer_warmup),
    }.get(arm, run)


def racer(arm: str, scale: str, seed: int, digits: int | None = None) -> Run:
    """At a constant rate, since its end is not known. An average of the weights takes the place
    of the decay."""
    run = train(arm, scale, seed, digits)
    most = int(PATIENCE * run.steps)
    checks = min(most // STRIDE, 200)
    return replace(run, steps=most, decay="none", ema=0.95, validations=checks, target=TARGET)


def race_seeds(scale: str, seed: int, digits: int | None = None) -> tuple[int, ...]:
    """Only the book's own length has records. A reader's length is trained with three seeds."""
    is_recorded = (digits or edge(scale)) == edge(scale)
    return seeds(scale, seed, RACE_SEEDS if is_recorded else 3)


def deep(depth: str, digits: int, scale: str, seed: int) -> Run:
    """Half of the sums have a long carry chain, without which depth would hardly be needed."""
    plain, (layers, loops) = recipe(OBJECTIVES["matched"], scale, digits), DEPTHS[depth]
    model = replace(plain.model, layers=layers, loops=loops)
    return replace(train("matched", scale, seed), recipe=replace(plain, model=model, chains=0.5))


def test(scale: str, digits: int, decoding: Decoding = ONE_PASS, chains: bool = False) -> Sums:
    size = at_scale(BY_SCALE, scale).size
    return Sums(size=size, digits=digits, decoding=decoding, chains=chains)


def passes(digits: int) -> tuple[int, ...]:
    """The last is one digit a pass."""
    return (1, 2, 4, digits + 1)


def orderings(digits: int) -> dict[str, Decoding]:
    """Every rule that the book has, each with a pass for every digit if it wants one."""
    fixed: dict[str, Decoding] = {order: FixedPasses(digits + 1, order) for order in ORDERS}
    return fixed | {"threshold": Adaptive("threshold", 0.9), "budget": Adaptive("budget", 0.2)}


def job(run: Run, scale: str, *decodings: Decoding, weights: bool = False) -> Job:
    """Everything is tried on random sums and on long carry chains."""
    n, every = cast(AdditionRecipe, run.recipe).digits, dict.fromkeys((ONE_PASS, *decodings))
    tests = tuple(test(scale, n, d, c) for d in every for c in (False, True))
    return Job(run, tests, weights=weights)


def search() -> list[Job]:
    """For the baseline, and at full length: before that no rate has left the plateau."""
    runs = (train("uniform", "book", seed, 12) for seed in range(SEEDS, SEEDS + 3))
    return [job for run in runs for job in rates_of(run, RATES, share=1)]


def of_seed(scale: str, seed: int, shown: bool) -> list[Job]:
    n, found = edge(scale), []
    for arm in ("uniform", "matched"):
        for d in (d for d in lengths(scale) if d != n):
            found.append(job(train(arm, scale, seed, d), scale, FixedPasses(d + 1)))
        ordered = orderings(n).values() if arm == "uniform" else ()
        curve = map(FixedPasses, passes(n))
        found.append(job(train(arm, scale, seed), scale, *curve, *ordered, weights=shown))
    found.append(job(train("any budget", scale, seed), scale, *map(FixedPasses, passes(n))))
    found += [job(train(TWICE, scale, seed, d), scale) for d in (n, beyond(scale))]
    found += [job(train(f"mass {mass}", scale, seed), scale) for mass in MASSES]
    return found + [job(deep(d, n, scale, seed), scale) for n in SHORTER for d in DEPTHS]


def jobs(scale: str = "book", seed: int = 0, digits: int = 0) -> list[Job]:
    """`seed` retrains at the scales `quick` and `paper`; the book's seeds are fixed.

    `digits` is the length of the sums in the race, or 0 for the scale's own.
    """
    chosen = seeds(scale, seed, SEEDS)
    found = search() if scale == "book" else []
    for each in race_seeds(scale, seed, digits):
        found += [Job(racer(arm, scale, each, digits)) for arm in RACERS]
    for each in seeds(scale, seed, RATE_SEEDS):
        found += [job(train(arm, scale, each), scale) for arm in ("matched", HOT, WARMED)]
    return found + [job for each in chosen for job in of_seed(scale, each, each == chosen[0])]
