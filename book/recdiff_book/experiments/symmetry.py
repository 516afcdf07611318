"""The symmetry chapter's runs: the solver, a ladder that leads to it, and its ablations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from recdiff_book.experiments import at_scale, recursion, seeds
from recdiff_core import data
from recdiff_core.diffusion.decode import FixedPasses
from recdiff_core.diffusion.revise import Revising
from recdiff_core.models.transformer import Architecture
from recdiff_core.puzzles.board import to_lines
from recdiff_core.puzzles.mining import TIERS
from recdiff_core.puzzles.sets import PUBLIC, PuzzleSet
from recdiff_core.runs.rates import rates_of
from recdiff_core.runs.spec import Evaluation, Job, Recipe, Run
from recdiff_core.tasks.sudoku.denoiser import Boards
from recdiff_core.tasks.sudoku.guessing import GuessingRecipe, Solves
from recdiff_core.tasks.sudoku.ladder import MaskedAttention, PairStates
from recdiff_core.tasks.sudoku.solver import DECODING

SOLVER = GuessingRecipe()
MOST_LOOPS, FEW_LOOPS = 3904, 488  # the report's budget, and that of the recursion chapter
STEPS, BUDGETS = 28_000, (100, 300, 1000, 3000)  # the ablations get the last of these
RATES, RATE = (2e-3, 4e-3, 8e-3), {"symmetric": 8e-3, "no symmetry": 4e-3}
SHIPPED = 0  # the seed that does best on `validation`
DECODINGS = {
    "revisable": DECODING,
    "no restarts": replace(DECODING, life=MOST_LOOPS),
    "irrevocable": Revising(  # think for half the budget, then commit the surest cell at each pass
        life=MOST_LOOPS, guesses=1, wait=60, jitter=0, temperature=0, keep=0, forget=0
    ),
    "no guesses": replace(DECODING, life=MOST_LOOPS, guesses=0),
}
ARMS = {
    "symmetric": SOLVER,
    "no symmetry": replace(SOLVER, model=replace(SOLVER.model, width=64), symmetric=False),
    "no carried state": replace(SOLVER, model=replace(SOLVER.model, carried=False)),
    "irrevocable": replace(SOLVER, guessing=replace(SOLVER.guessing, keep=0, forget=0), hints=1),
    "no guesses": replace(SOLVER, guessing=replace(SOLVER.guessing, guesses=0)),
}
TESTS = {"minimal": 10_000, "rrn": 18_000, "top1465": 1465, "forum-hardest": 375}
SIZES = {4: PuzzleSet(side=4), 6: PuzzleSet(side=6), 16: PuzzleSet("16x16")}


@dataclass(frozen=True)
class Scale:
    steps: Fraction  # as a multiple of the book's
    loops: int = MOST_LOOPS  # on the test sets
    test_share: Fraction = Fraction(1)  # of the test and validation sets that is decoded
    brief_share: Fraction = Fraction(1)  # of the sets for the ablations
    resized_share: Fraction = Fraction(1)  # of those of other sizes
    is_shipped: bool = False  # then it has the public sets even without the data


BY_SCALE = {
    "book": Scale(steps=Fraction(1), is_shipped=True),
    "quick": Scale(Fraction(1, 20), FEW_LOOPS, Fraction(1, 100), Fraction(1, 50), Fraction(1, 15)),
    "paper": Scale(steps=Fraction(10)),  # the report has no such model, so this is ours for longer
}


def train(arm: str, scale: str, seed: int, steps: int = STEPS) -> Run:
    lr = RATE.get(arm, RATE["symmetric"])
    if steps == STEPS:
        lr /= 2  # a long run is steadier at half the rate
    return Run(ARMS[arm], max(int(steps * at_scale(BY_SCALE, scale).steps), 1), seed, lr=lr)


def solves(puzzles: PuzzleSet, size: int, loops: int, how: str = "revisable") -> Solves:
    decoding = replace(DECODINGS[how], passes=max(loops // SOLVER.model.loops, 1))
    return Solves(size=size, puzzles=puzzles, decoding=decoding)


def tests(scale: str) -> dict[str, Solves]:
    s = at_scale(BY_SCALE, scale)
    has_public = s.is_shipped or data.available("sudoku")
    return {
        name: solves(PuzzleSet(name), int(size * s.test_share), s.loops)
        for name, size in TESTS.items()
        if has_public or name not in PUBLIC
    }


def validation(scale: str) -> list[Solves]:
    sizes = {"minimal": 1000, "few-clues": 300, "hard": 300, "hardest": 100}
    share = at_scale(BY_SCALE, scale).test_share
    return [solves(PuzzleSet(s, "validation"), int(n * share), FEW_LOOPS) for s, n in sizes.items()]


def brief(scale: str, how: str = "revisable", source: str = "minimal") -> Solves:
    """At the recursion chapter's budget, on minimal puzzles or on the first of a harder set."""
    split = "validation" if source in TIERS else "test"
    size = {"minimal": 500, "forum-hardest": TESTS["forum-hardest"]}.get(source, 100)
    share = at_scale(BY_SCALE, scale).brief_share
    return solves(PuzzleSet(source, split), int(size * share), FEW_LOOPS, how)


def redecoded(scale: str) -> dict[tuple[str, str], Solves]:
    sources = ["minimal", "hardest", *{"forum-hardest"} & set(tests(scale))]
    return {(how, source): brief(scale, how, source) for how in DECODINGS for source in sources}


def resized(scale: str, n: int) -> Solves:
    size = int((30 if n == 16 else 500) * at_scale(BY_SCALE, scale).resized_share)
    return solves(SIZES[n], size, FEW_LOOPS)


def job(scale: str, seed: int) -> Job:
    sizes = (resized(scale, n) for n in SIZES)
    every = *validation(scale), *redecoded(scale).values(), *sizes, *tests(scale).values()
    return Job(train("symmetric", scale, seed), every, weights=True)


def smaller(scale: str, seed: int, steps: int) -> Job:
    return Job(train("symmetric", scale, seed, steps), (brief(scale),))


def ablation(arm: str, scale: str, seed: int) -> Job:
    how = arm if arm in DECODINGS else "revisable"
    both = brief(scale, how), brief(scale, how, "hard")
    shown = arm in ("symmetric", "no guesses") and seed == seeds(scale, seed)[0]
    return Job(train(arm, scale, seed, BUDGETS[-1]), both, weights=shown)


def plain() -> list[list[Job]]:
    """The looped transformer that knows no symmetry, at each of its budgets."""
    test, arms = recursion.main("looped", "book"), ("looped", "looped, long")
    return [
        [Job(recursion.train(arm, "book", s), (test,)) for s in recursion.seeds_of(arm, "book", 0)]
        for arm in arms
    ]


def search() -> dict[str, list[Job]]:
    """By wrong cells on validation puzzles: runs make their own batches, so losses differ."""
    short = (solves(PuzzleSet(split="validation"), 200, 64),)
    runs = {arm: train(arm, "book", 0, BUDGETS[-1]) for arm in RATE}
    return {arm: rates_of(run, RATES, evaluations=short) for arm, run in runs.items()}


# The ladder. Outcome: the training FLOPs with which a rung solves GOAL of the test puzzles, read
# between budgets that lie 1.4 times apart. Smallest effect that matters: a factor of two. Pilots
# on other puzzles placed the budgets, and we added more until every seed's lay on both sides of
# GOAL. A rate is searched near GOAL, since on a plateau all rates tie. No scale changes the ladder.
GOAL, COMMON_BUDGET = 0.7, 5.6  # every rung also gets this many TFLOP
LADDER_TEST, LADDER_SIZE = PuzzleSet(seed=2030), 250  # no rate or model was chosen on these
SEARCH_SEED = 3  # not one of those that are tested
LADDER_LOOPS = 480  # whole lives, or a decode that never halts would be read just after a restart


@dataclass(frozen=True)
class Rung:
    recipe: Recipe
    step_gflop: float
    budgets: tuple[float, ...]  # in TFLOP
    lr: float  # the winner of `ladder_search`
    searched_at: float  # the budget of that search
    decoding: str | None = None  # one of DECODINGS, or else one cell a pass


def rungs() -> dict[str, Rung]:
    looped = recursion.recipes("book")["looped"]
    pairs = replace(PairStates(**vars(looped)), model=Architecture(width=32, layers=2, loops=4))
    unbred = {name: replace(recipe, mixture=(1,)) for name, recipe in ARMS.items()}
    carried = unbred["irrevocable"]
    earliest, early, later = (0.18, 0.25), (0.35, 0.5, 0.7, 1), (0.5, 0.7, 1, 1.4)
    guesses = Rung(unbred["symmetric"], 3.385, later, 8e-3, 1.4, "no restarts")
    return {
        "transformer": Rung(looped, 11.2, (8, 11.2, 16), 8e-3, 11.2),
        "masked attention": Rung(MaskedAttention(**vars(looped)), 11.2, (4, 8, 11.2), 16e-3, 5.6),
        "pair states": Rung(replace(pairs, tied=False), 6.77, (*earliest, *early), 128e-3, 0.5),
        "symmetry": Rung(pairs, 6.77, (*earliest, *early), 64e-3, 0.5),
        "carried state": Rung(carried, 3.385, early, 8e-3, 1, "irrevocable"),
        "guesses": guesses,
        "restarts": replace(guesses, budgets=(*later, 2), decoding="revisable"),
        "bred puzzles": Rung(SOLVER, 3.385, (*later, 2), 4e-3, 1.4, "revisable"),
    }


def rung_run(rung: Rung, tflop: float, seed: int) -> Run:
    steps = round(1000 * tflop / rung.step_gflop)
    return Run(rung.recipe, steps, seed, lr=rung.lr, weight_decay=recursion.DECAY / 2)


def rung_test(rung: Rung, puzzles: PuzzleSet, size: int) -> Evaluation:
    if rung.decoding:
        return solves(puzzles, size, LADDER_LOOPS, rung.decoding)
    return Boards(size=size, puzzles=puzzles, decoding=FixedPasses(recursion.PASSES[-1]))


def rung_jobs(rung: Rung, seed: int) -> dict[float, Job]:
    """By budget. The common one has more test puzzles, and then bred ones."""
    tests = dict.fromkeys(rung.budgets, (rung_test(rung, LADDER_TEST, LADDER_SIZE),))
    bred = rung_test(rung, PuzzleSet("hard", "validation"), 100)
    more = {COMMON_BUDGET: (rung_test(rung, LADDER_TEST, 2 * LADDER_SIZE), bred)}
    return {
        tflop: Job(rung_run(rung, tflop, seed), evaluations)
        for tflop, evaluations in sorted((tests | more).items())
    }


def ladder() -> dict[str, list[dict[float, Job]]]:
    """For each rung, each seed's jobs."""
    return {name: [rung_jobs(rung, s) for s in seeds("book", 0)] for name, rung in rungs().items()}


def searched_rungs() -> list[Rung]:
    """Restarts change only the decoding, so that rung keeps the runs of the one above."""
    return [rung for name, rung in rungs().items() if name != "restarts"]


def ladder_search(rung: Rung) -> list[Job]:
    """We doubled or halved the rate until the middle one of these three solved the most."""
    run = rung_run(rung, rung.searched_at, SEARCH_SEED)
    held_out = rung_test(rung, PuzzleSet(split="validation"), 250)
    return rates_of(run, (rung.lr / 2, rung.lr, 2 * rung.lr), 1, (held_out,))


def ladder_jobs() -> list[Job]:
    searches = [job for rung in searched_rungs() for job in ladder_search(rung)]
    return searches + [job for rung in ladder().values() for seed in rung for job in seed.values()]


def budget_to_reach(goal: float, shares: Mapping[float, float]) -> float:
    """The budget from which the share stays at the goal or above, read off a log scale.

    It is the smallest budget if all reach the goal, and the largest if that one does not.
    """
    budgets = sorted(shares)
    below = max((budget for budget in budgets if shares[budget] < goal), default=None)
    if below is None:
        return budgets[0]
    if below == budgets[-1]:
        return below
    above = budgets[budgets.index(below) + 1]
    part_of_the_way = (goal - shares[below]) / (shares[above] - shares[below])
    return below * (above / below) ** part_of_the_way


def jobs(scale: str = "book", seed: int = 0) -> list[Job]:
    """`seed` retrains at the scales `quick` and `paper`; the book's seeds are fixed."""
    rows = (*search().values(), *plain(), ladder_jobs()) if scale == "book" else ()
    found = [job for row in rows for job in row]
    for each in seeds(scale, seed):
        found += [job(scale, each), *(smaller(scale, each, steps) for steps in BUDGETS)]
        found += [ablation(arm, scale, each) for arm in ARMS]
    return found


def examples() -> dict[str, str]:
    """The first puzzle of each of these sets, none of which the model was trained on."""
    sets = {
        "hard": PuzzleSet("hard", "validation"),
        "hardest": PuzzleSet("hardest", "validation"),
        "few clues": PuzzleSet("few-clues", "validation"),
        "minimal": PuzzleSet(),
        "6×6": SIZES[6],
    }
    return {name: to_lines(s.load(1).puzzles).strip() for name, s in sets.items()}
