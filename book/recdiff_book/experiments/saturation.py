"""The saturation chapter's runs: a small looped denoiser, on SATNet's puzzles and on their like."""

from dataclasses import dataclass, replace

from recdiff_book.experiments import at_scale, recursion, seeds
from recdiff_core import data
from recdiff_core.diffusion.decode import FixedPasses
from recdiff_core.diffusion.objectives import OBJECTIVES
from recdiff_core.models.transformer import Architecture
from recdiff_core.puzzles.sets import PuzzleSet
from recdiff_core.runs.spec import Job, Run
from recdiff_core.tasks.sudoku.denoiser import Boards, SudokuRecipe

EASY = SudokuRecipe(puzzles=PuzzleSet("easy", "train"))
DECODING = FixedPasses(16)
SATNET_TRAINING = 9000  # puzzles
FEW_PASSES = (1, 2, 4)  # The claim is of two. Its outcome is boards solved, over three seeds.
DEEPER = SudokuRecipe(
    batch=16, model=Architecture(loops=12, spread=0.5), objective=OBJECTIVES["full"]
)
STRONGER = Run(DEEPER, 1600, lr=8e-3, weight_decay=0.1)
# About one seed in three stalls, as its training loss shows, and LONGER times the steps did not end
# that. So the verdict is on a model that is kept from TRIES new seeds, for its low training loss.
# Three such models should agree to within a point.
LONGER, TRIES = 3, 3
REPORTED = recursion.train("looped, long", "paper", 0)  # the study's headline model


@dataclass(frozen=True)
class Scale:
    run: Run
    stronger: Run  # for SATNet's split
    size: int  # of a test set
    is_shipped: bool = False  # then its seed is fixed, and it has SATNet's split without the data


BY_SCALE = {
    "book": Scale(Run(EASY, 2000, lr=6e-3, validations=4), STRONGER, size=1000, is_shipped=True),
    "quick": Scale(Run(EASY, 450, lr=6e-3, validations=1), replace(STRONGER, steps=200), size=200),
    "paper": Scale(REPORTED, REPORTED, size=1000),
}


def solver(scale: str = "book", seed: int = 0) -> Run:
    s = at_scale(BY_SCALE, scale)
    return s.run if s.is_shipped else replace(s.run, seed=seed)


def tests(scale: str = "book") -> dict[str, Boards]:
    s, sources = at_scale(BY_SCALE, scale), ["easy", "minimal"]
    if s.is_shipped or data.available("sudoku"):
        sources.append("satnet")
    return {
        name: Boards(size=s.size, puzzles=PuzzleSet(name), decoding=DECODING) for name in sources
    }


def on_split(run: Run, scale: str, seed: int) -> Job:
    """The run on SATNet's own training split, which has no validation puzzles."""
    assert isinstance(run.recipe, SudokuRecipe)
    recipe = replace(run.recipe, puzzles=PuzzleSet("satnet", "train"), count=SATNET_TRAINING)
    few = tuple(replace(tests(scale)["satnet"], decoding=FixedPasses(K)) for K in FEW_PASSES)
    return Job(replace(run, recipe=recipe, validations=0, seed=seed), few)


def on_satnet(scale: str = "book", seed: int = 0) -> dict[str, list[Job]]:
    """Models on SATNet's split, for each seed. Training them needs the data."""
    s = at_scale(BY_SCALE, scale)
    if "satnet" not in tests(scale):
        return {}
    runs = {"the model above": s.run, "the next chapter's": s.stronger}
    if s.is_shipped:
        runs["the same, for longer"] = replace(s.stronger, steps=LONGER * s.stronger.steps)
    chosen = seeds(scale, seed)
    return {name: [on_split(run, scale, each) for each in chosen] for name, run in runs.items()}


def tries(scale: str = "book") -> list[list[Job]]:
    """Groups of new seeds, from each of which one model is kept. Only the book's scale has any."""
    s = at_scale(BY_SCALE, scale)
    count = len(seeds(scale, 0)) if s.is_shipped else 0
    firsts = range(count, count + count * TRIES, TRIES)
    return [[on_split(s.stronger, scale, first + i) for i in range(TRIES)] for first in firsts]


def jobs(scale: str = "book", seed: int = 0) -> list[Job]:
    """`seed` retrains at the scales `quick` and `paper`; the book's is fixed."""
    imitating = Job(solver(scale, seed), tuple(tests(scale).values()), weights=True)
    groups = [*on_satnet(scale, seed).values(), *tries(scale)]
    return [imitating, *(job for group in groups for job in group)]
