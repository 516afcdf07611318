"""The recursion chapter's runs: looped, stacked and wide denoisers on the hard benchmark."""

from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import Any

from recdiff_book.experiments import ADAMW, at_scale, seeds
from recdiff_core.diffusion.decode import Adaptive, FixedPasses
from recdiff_core.diffusion.objectives import OBJECTIVES
from recdiff_core.models.transformer import Architecture
from recdiff_core.puzzles.sets import PuzzleSet
from recdiff_core.runs.rates import rates_of
from recdiff_core.runs.spec import Job, Run
from recdiff_core.tasks.sudoku.baselines import Autoregressive, Classifier
from recdiff_core.tasks.sudoku.denoiser import Boards, SudokuRecipe

PASSES, BUDGETS, CLUES = (1, 2, 4, 8, 16, 32, 61), (0.2, 1.0, 4.0, 12.0), (30, 26, 22)
DEPTHS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 3, 4)  # loops at inference, as multiples of training's
STEPS, LONGER, DECAY = 1600, 8, 0.2
RATES = (0.5e-3, 1e-3, 2e-3, 4e-3, 8e-3, 16e-3, 32e-3, 64e-3)  # the ladder that `search` climbs
RATE = {  # the winners
    "looped": 8e-3,
    "stacked": 8e-3,
    "stacked, plain": 4e-3,
    "narrow": 4e-3,
    "looped, no injection": 2e-3,
    "wide": 8e-3,
    "single": 4e-3,
    "classifier": 16e-3,
    "autoregressive": 4e-3,
    "looped, long": 1e-3,
    "stacked, long": 2e-3,
    "stacked, plain, long": 2e-3,
    "narrow, long": 2e-3,
}
UNSEEN = PuzzleSet(seed=2028)  # no choice of ours was made on these test puzzles

# Outcome: boards solved, at one cell a pass and, for a lead with few passes, in four. The looped
# model matches the stack if it is not MARGIN worse, which is about the study's lead.
MARGIN = 0.05

# Three seeds can settle only the study's large gaps. It claims 1.1 points for twice the loops, 1.95
# for a loss at every loop and 3.15 for its objective, so those arms get more seeds, paired. After
# short training they lie too far apart to settle the 1.95, since a few learn late. So that pair is
# also trained long. The plain stack's first three long seeds spread by 3.5 points, at which it
# takes eight to find the study's 5.2.
MANY_SEEDS = dict.fromkeys(("looped", "looped, last loop", "looped, mdlm"), 10)
MANY_SEEDS |= dict.fromkeys(("looped, long", "looped, last loop, long", "stacked, plain, long"), 8)


@dataclass(frozen=True)
class Scale:
    size: int  # of the test set, where the comparisons are made
    curve_size: int  # for the other points of a figure
    puzzles: int = 50_000  # to train on
    steps: int = STEPS  # of the short training
    as_reported: bool = False  # the study's models and training, in place of those two


BY_SCALE = {
    "book": Scale(size=2000, curve_size=500),
    "quick": Scale(size=10, curve_size=10, puzzles=2_000, steps=STEPS // 64),
    "paper": Scale(size=1000, curve_size=1000, as_reported=True),
}


def recipes(scale: str) -> dict[str, SudokuRecipe]:
    s = at_scale(BY_SCALE, scale)
    return reported_recipes() if s.as_reported else our_recipes(s.puzzles)


def full_model(scale: str) -> str:
    """The arm that the ablations are set against, which has as many steps as they do."""
    return "looped, long" if at_scale(BY_SCALE, scale).as_reported else "looped"


def bare_model(scale: str) -> str:
    """The short-trained looped arm that has no injection."""
    return "looped" if at_scale(BY_SCALE, scale).as_reported else "looped, no injection"


def our_recipes(count: int) -> dict[str, SudokuRecipe]:
    """Every arm but `single` and `narrow` costs the same FLOPs a step, to within a sixth."""
    a, puzzles = Architecture(loops=12, spread=0.5), PuzzleSet(split="train", beyond_singles=True)
    data: Any = {"puzzles": puzzles, "count": count, "head_start": 0.75}
    looped = SudokuRecipe(batch=16, model=a, objective=OBJECTIVES["full"], **data)
    stacked = replace(looped, model=replace(a, shared=False))
    narrow = narrowed(stacked)
    twice = 2 * looped.batch  # for an objective that calls the model once, not twice
    return {
        "looped, long": looped,
        "stacked, long": stacked,
        "stacked, plain, long": plain(stacked),
        "narrow, long": narrow,
        "looped, last loop, long": replace(looped, deep_supervision=False),
        "looped": looped,
        "stacked": stacked,
        "stacked, plain": plain(stacked),
        "narrow": narrow,
        "wide": replace(looped, model=replace(a, width=128, loops=3, shared=False)),
        "autoregressive": Autoregressive(batch=twice, model=replace(a, layers=6, loops=1), **data),
    } | variants(looped, Classifier(batch=twice, model=a, **data), "cells")


def reported_recipes() -> dict[str, SudokuRecipe]:
    """The report gives no batch or steps for its two baselines. They get the long budget."""
    a = Architecture(width=128, loops=32)
    long: Any = {"batch": 256, "positions": "cells"}
    looped = SudokuRecipe(model=a, objective=OBJECTIVES["full"], **long)
    stacked = plain(replace(looped, model=replace(a, shared=False)))
    return {
        "looped, long": looped,
        "stacked, long": stacked,
        "stacked, plain, long": stacked,
        "narrow, long": narrowed(stacked),
        "looped, last loop, long": replace(looped, deep_supervision=False),
        "looped": replace(looped, batch=64, model=replace(a, inject=False)),
        "stacked": replace(stacked, batch=64),
        "stacked, plain": replace(stacked, batch=64),
        "narrow": replace(narrowed(stacked), batch=64),
        "wide": replace(looped, model=Architecture(512, 8, 12)),
        "autoregressive": Autoregressive(model=Architecture(256, 8, 3), **long),
    } | variants(looped, Classifier(model=a, **long), "units")


def plain(stacked: SudokuRecipe) -> SudokuRecipe:
    """The report's stack is an ordinary transformer: no injection, and one loss at the end."""
    return replace(stacked, model=replace(stacked.model, inject=False), deep_supervision=False)


def narrowed(stacked: SudokuRecipe) -> SudokuRecipe:
    """The narrowest stack of this depth that has at least the parameters of one of its blocks."""
    a = stacked.model
    head_width = ceil(a.width / sqrt(a.loops) / a.heads)
    return replace(stacked, model=replace(a, width=head_width * a.heads))


def variants(looped: SudokuRecipe, direct: Classifier, positions: str) -> dict[str, SudokuRecipe]:
    a = looped.model
    return {
        "single": replace(looped, model=replace(a, loops=1)),
        "looped, last loop": replace(looped, deep_supervision=False),
        "looped, no injection": replace(looped, model=replace(a, inject=False)),
        "looped, mdlm": replace(looped, objective=OBJECTIVES["mdlm"], batch=direct.batch),
        "looped, other positions": replace(looped, positions=positions),
        "looped, easy": replace(looped, puzzles=PuzzleSet("easy", "train"), head_start=0),
        "classifier": direct,
        "classifier, all cells": replace(direct, all_cells=True),
        "classifier, no injection": replace(direct, model=replace(a, inject=False)),
    }


def as_reported(recipe: SudokuRecipe, steps: int, seed: int, lr: float = 3e-4) -> Run:
    return Run(recipe, steps, seed, lr=lr, warmup=2000, **ADAMW, validations=10, mixed=True)


def rate(arm: str) -> float:
    """An ablation inherits the rate of the arm that it changes."""
    changed = arm.partition(",")[0] + (", long" if arm.endswith("long") else "")
    return RATE.get(arm) or RATE[changed]


def damping(arm: str) -> float:
    """The arm's rate, as a multiple of that of the arm before its comma."""
    return rate(arm) / rate(arm.partition(",")[0])


def train(arm: str, scale: str, seed: int) -> Run:
    s, recipe = at_scale(BY_SCALE, scale), recipes(scale)[arm]
    if s.as_reported:
        short = ("looped", "stacked", "stacked, plain", "narrow")
        steps = {"wide": 150_000} | dict.fromkeys(short, 110_000)
        lr = 1e-4 if arm == "wide" else 3e-4
        return as_reported(recipe, steps.get(arm, 120_000), seed, lr)
    length = s.steps * LONGER if arm.endswith("long") else s.steps
    return Run(recipe, length, seed, lr=rate(arm), weight_decay=DECAY / 2)


def seeds_of(arm: str, scale: str, seed: int) -> tuple[int, ...]:
    return seeds(scale, seed, MANY_SEEDS[arm]) if arm in MANY_SEEDS else seeds(scale, seed)


def test(scale: str, K: int, loops: int | None = None, puzzles: PuzzleSet | None = None) -> Boards:
    """On the whole test set at one cell a pass, and otherwise on the first part of it."""
    s = at_scale(BY_SCALE, scale)
    size = s.size if PASSES[-1] == K else s.curve_size
    return Boards(size=size, decoding=FixedPasses(K), loops=loops, puzzles=puzzles or UNSEEN)


def in_full(scale: str, K: int, depth: float = 1) -> Boards:
    """On the whole test set, for a verdict."""
    return replace(test(scale, K, loops(scale, depth)), size=at_scale(BY_SCALE, scale).size)


def main(arm: str, scale: str) -> Boards:
    """One cell a pass, with the loops of training."""
    most, in_order = test(scale, PASSES[-1]), FixedPasses(81, "left_to_right")
    return replace(most, decoding=in_order) if arm == "autoregressive" else most


def loops(scale: str, depth: float) -> int | None:
    return None if depth == 1 else round(depth * recipes(scale)["looped"].model.loops)


def at_depth(scale: str, depth: float) -> Boards:
    """In 8 passes, with `depth` times the loops of training. Verdicts rest on depths 1 and 2."""
    return in_full(scale, 8, depth) if depth in (1, 2) else test(scale, 8, loops(scale, depth))


def twice_the_loops(scale: str) -> Boards:
    """One cell a pass, as the study tests a looped model."""
    return in_full(scale, PASSES[-1], 2)


def best(scale: str) -> Boards:
    """The report's 3,904 loops a puzzle. It doubles the loops of a pass; we rename the digits."""
    most = test(scale, PASSES[-1])
    if at_scale(BY_SCALE, scale).as_reported:
        return replace(most, loops=loops(scale, 2))
    return replace(most, views=5, size=at_scale(BY_SCALE, scale).curve_size)


def one_pass(scale: str) -> Boards:
    """As in the report's headline."""
    return replace(in_full(scale, 1), loops=64)


def budgeted(scale: str) -> list[Boards]:
    return [replace(test(scale, 1), decoding=Adaptive("budget", nats)) for nats in BUDGETS]


def by_clues(scale: str) -> list[Boards]:
    stripped = [replace(UNSEEN, floor=clues, ceiling=clues) for clues in CLUES]
    sets = [replace(UNSEEN, source="easy"), *stripped]
    return [test(scale, 16, puzzles=puzzles) for puzzles in sets]


def easy(arm: str, scale: str) -> Boards:
    """Puzzles like SATNet's, in one pass unless the model is autoregressive."""
    once = test(scale, 1, puzzles=replace(UNSEEN, source="easy"))
    return replace(once, decoding=main(arm, scale).decoding) if arm == "autoregressive" else once


def job(arm: str, scale: str, seed: int) -> Job:
    curve = [test(scale, K) for K in PASSES]
    doubled = [at_depth(scale, depth) for depth in (1, 2)]
    depths = [at_depth(scale, depth) for depth in DEPTHS]
    as_studied = twice_the_loops(scale)
    headlines = [best(scale), one_pass(scale), as_studied]
    once = easy(arm, scale)
    direct = [once, test(scale, 1)]
    more = {
        "looped, long": [*curve, *depths, *budgeted(scale), *headlines],
        "stacked, long": curve,
        "stacked, plain, long": curve,
        "narrow, long": curve,
        "looped, last loop, long": [*doubled, as_studied],
        "looped": [*doubled, *by_clues(scale)],
        "looped, last loop": doubled,
        "looped, no injection": [],
        "looped, mdlm": [at_depth(scale, 1)],
        "looped, easy": by_clues(scale),
        "classifier": direct,
        "classifier, all cells": direct,
        "classifier, no injection": direct,
        "autoregressive": [once],
    }
    more[full_model(scale)] += direct
    more[bare_model(scale)] += [as_studied]
    own = more.get(arm, [])
    if seed not in seeds(scale, seed):  # one of the many, which takes only what a claim rests on
        own = [each for each in own if each in (*doubled, as_studied, test(scale, 4))]
    tests = dict.fromkeys([main(arm, scale), *own])
    shown = arm in ("looped, long", "stacked, long") and seed == seeds(scale, seed)[0]
    return Job(train(arm, scale, seed), tuple(tests), weights=shown)


def validation(arm: str) -> Boards:
    """The autoregressive model solves no minimal puzzle, so easy ones choose its rate."""
    if arm == "autoregressive":
        return replace(easy(arm, "book"), puzzles=PuzzleSet("easy", "validation"))
    return Boards(size=1000, decoding=FixedPasses(16), puzzles=PuzzleSet(split="validation"))


def around_its_rate(arm: str, seed: int) -> list[Job]:
    """The arm at its rate, and at half and twice that, for the full length."""
    run = train(arm, "book", seed)
    return rates_of(run, (run.lr / 2, run.lr, 2 * run.lr), 1, (validation(arm),))


def search() -> dict[str, list[Job]]:
    """We moved along RATES until the middle one of three solved the most validation puzzles.

    One seed can do well at a rate that is too high for the others, so short arms use three.
    """
    found = {}
    for arm in RATE:
        chosen = seeds("book", 0, 1 if arm.endswith("long") else 3)
        found[arm] = [job for each in chosen for job in around_its_rate(arm, each)]
    return found


def reshaped(scale: str, seed: int, width: int, trained_loops: int) -> dict[str, Job]:
    """The looped model and the stack in a reader's shape, if there is one. A 0 changes nothing."""
    if not (width or trained_loops):
        return {}
    found = {}
    for arm in ("looped", "stacked"):
        run = train(arm, scale, seeds(scale, seed)[0])
        recipe = recipes(scale)[arm]
        own = recipe.model
        model = replace(own, width=width or own.width, loops=trained_loops or own.loops)
        found[arm] = Job(replace(run, recipe=replace(recipe, model=model)), (main(arm, scale),))
    return found


def jobs(scale: str = "book", seed: int = 0, width: int = 0, trained_loops: int = 0) -> list[Job]:
    """`seed` retrains at the scales `quick` and `paper`; the book's seeds are fixed."""
    found = [job for row in search().values() for job in row] if scale == "book" else []
    found += reshaped(scale, seed, width, trained_loops).values()
    for arm in recipes(scale):
        found += [job(arm, scale, each) for each in seeds_of(arm, scale, seed)]
    return found
