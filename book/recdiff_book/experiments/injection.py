"""The injection chapter's runs: input injection by step embedding, by rate, and unmatched."""

from dataclasses import dataclass, replace

from recdiff_book.experiments import at_scale, recursion, seeds
from recdiff_core.diffusion.decode import FixedPasses
from recdiff_core.diffusion.objectives import Objective
from recdiff_core.models.transformer import Architecture
from recdiff_core.puzzles.sets import PuzzleSet
from recdiff_core.runs.rates import rates_of
from recdiff_core.runs.spec import Job, Run
from recdiff_core.tasks.sudoku.denoiser import Boards, SudokuRecipe
from recdiff_core.tasks.sudoku.probe import ClueProbe

SEEDS, STEPS, LARGER, DEEPER = 5, 1000, 4, (2, 4)
CELLS = {  # inject, step embedding
    "neither": (False, False),
    "step": (False, True),
    "inject": (True, False),
    "both": (True, True),
}
UNMATCHED, ONE_RATE = "inject, larger batch", "inject, at the rate of neither"
LARGE_STEP = ("step, large", "both, large")  # an embedding that starts from zero stays unused
RATES = (1e-3, 2e-3, 4e-3, 8e-3, 16e-3)
RATE = {"neither": 2e-3, "inject": 4e-3}  # the winners of `search`, with step embedding or not

# Both sides at each of three rates. Outcome: boards solved in one pass. Smallest effect that
# matters: 10 points. Five seeds lay 7.5 points apart, so ten find that four times in five.
# The large step embedding gets the same seeds, at the middle rate.
RATE_SEEDS = 10

# Both sides for three times the steps, so that no seed is still on its first plateau. They share
# the middle rate, where those ten seeds have their lowest training loss without injection. Outcome:
# boards beyond singles solved at one cell a pass. Smallest effect that matters: SMALL_GAIN. Seeds
# that had learned lay up to 2 points apart, so twenty find that four times in five.
LONGER, LONG_SEEDS, SMALL_GAIN = 3, 20, 0.02

SMALL = SudokuRecipe(
    batch=24,
    model=Architecture(loops=8, spread=0.5),
    objective=Objective(mass=0.5),
    puzzles=PuzzleSet(split="train", side=6),
)


@dataclass(frozen=True)
class Scale:
    recipe: SudokuRecipe
    steps: int
    passes: tuple[int, ...]  # the last is enough for one cell a pass
    size: int  # of a test set
    as_reported: bool = False  # trained with the study's optimiser, at its one rate
    common_rates: tuple[float, ...] = RATES[1:4]  # at which both sides are trained


BOOK = Scale(SMALL, STEPS, passes=(1, 2, 4, 8, 16, 28), size=500)
PAPER = Scale(
    recursion.recipes("paper")["looped"],
    steps=110_000,
    passes=recursion.PASSES,
    size=1000,
    as_reported=True,
    common_rates=(3e-4,),
)
BY_SCALE = {
    "book": BOOK,
    "quick": replace(BOOK, steps=STEPS // 3, size=50),
    "paper": PAPER,
}


def base(scale: str) -> SudokuRecipe:
    return at_scale(BY_SCALE, scale).recipe


def passes(scale: str) -> tuple[int, ...]:
    return at_scale(BY_SCALE, scale).passes


def train(arm: str, scale: str, seed: int) -> Run:
    s = at_scale(BY_SCALE, scale)
    inject, step_embedding = CELLS[arm.partition(",")[0]]
    model = replace(s.recipe.model, inject=inject, step_embedding=step_embedding)
    if arm in LARGE_STEP:  # as large as the input's embeddings
        model = replace(model, step_spread=model.spread)
    batch = s.recipe.batch * (LARGER if arm == UNMATCHED else 1)
    recipe = replace(s.recipe, model=model, batch=batch)
    if s.as_reported:
        return recursion.as_reported(recipe, s.steps, seed)
    lr = RATE["inject" if inject and arm != ONE_RATE else "neither"]
    return Run(recipe, s.steps, seed, lr=lr, weight_decay=recursion.DECAY, mixed=True)


def at_rate(arm: str, scale: str, seed: int, lr: float) -> Job:
    run = replace(train(arm, scale, seed), lr=lr)
    return Job(run, (test(scale, 1), test(scale, 1, DEEPER[0])))


def for_longer(arm: str, scale: str, seed: int) -> Job:
    run = train(arm, scale, seed)
    tests = test(scale, 1), test(scale, passes(scale)[-1], hard=True)
    return Job(replace(run, steps=LONGER * run.steps, lr=middle_rate(scale)), tests)


def middle_rate(scale: str) -> float:
    rates = at_scale(BY_SCALE, scale).common_rates
    return rates[len(rates) // 2]


def seeds_by_rate(scale: str, seed: int, lr: float = 0.0) -> dict[float, tuple[int, ...]]:
    """At the book's scale they leave out seed 0, which chose each side's rate. A reader's own
    rate has no records, and gets three."""
    chosen = tuple(range(1, RATE_SEEDS + 1)) if scale == "book" else seeds(scale, seed)
    own = {lr: chosen[:3]} if lr else {}
    common = dict.fromkeys(at_scale(BY_SCALE, scale).common_rates, chosen)
    return dict(sorted((own | common).items()))


def at_common_rates(arm: str, scale: str, seed: int) -> list[Job]:
    chosen = seeds_by_rate(scale, seed)
    return [at_rate(arm, scale, each, rate) for rate in chosen for each in chosen[rate]]


def test(scale: str, K: int, depth: int = 1, hard: bool = False) -> Boards:
    """`depth` multiplies the loops of training. `hard` puzzles are beyond singles."""
    s = at_scale(BY_SCALE, scale)
    puzzles = replace(s.recipe.puzzles, split="test", beyond_singles=hard)
    loops = None if depth == 1 else depth * s.recipe.model.loops
    return Boards(size=s.size, decoding=FixedPasses(K), puzzles=puzzles, loops=loops)


def probe(scale: str) -> ClueProbe:
    loops = DEEPER[-1] * base(scale).model.loops
    return ClueProbe(size=100, puzzles=test(scale, 1).puzzles, loops=loops)


def job(arm: str, scale: str, seed: int) -> Job:
    if arm == ONE_RATE:
        return Job(train(arm, scale, seed), (test(scale, 1), test(scale, 1, DEEPER[0])))
    boards = [test(scale, K) for K in passes(scale)]
    boards += [test(scale, K, hard=True) for K in (1, 4, passes(scale)[-1])]
    more = (*(test(scale, 1, depth) for depth in DEEPER), probe(scale)) if arm in CELLS else ()
    shown = arm in ("neither", "inject") and seed == seeds(scale, seed)[0]
    return Job(train(arm, scale, seed), (*boards, *more), weights=shown)


def search() -> dict[str, list[Job]]:
    """At full length: after a quarter, no rate has left the first plateau without injection."""
    return {cell: rates_of(train(cell, "book", 0), RATES, share=1) for cell in RATE}


def jobs(scale: str = "book", seed: int = 0, lr: float = 0.0) -> list[Job]:
    """`seed` retrains at the scales `quick` and `paper`; the book's seeds are fixed.

    `lr`, unless it is 0, is one more rate at which to train both sides.
    """
    found = [job for row in search().values() for job in row] if scale == "book" else []
    for rate, chosen in seeds_by_rate(scale, seed, lr).items():
        sides = (*RATE, *LARGE_STEP) if rate == middle_rate(scale) else RATE
        found += [at_rate(arm, scale, each, rate) for each in chosen for arm in sides]
    for each in seeds(scale, seed, LONG_SEEDS):
        found += [for_longer(arm, scale, each) for arm in RATE]
    arms = (*CELLS, UNMATCHED, ONE_RATE)
    return found + [job(arm, scale, each) for each in seeds(scale, seed, SEEDS) for arm in arms]
