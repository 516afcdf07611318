"""The recursion chapter's runs: looped, stacked and wide denoisers on the hard benchmark."""

from dataclasses import replace
from typing import Any

from recdiff_core.diffusion.decode import Adaptive, FixedPasses
from recdiff_core.diffusion.objectives import OBJECTIVES
from recdiff_core.experiments import ADAMW, seeds
from recdiff_core.models.transformer import Architecture
from recdiff_core.runs.rates import rates_of
from recdiff_core.runs.spec import Job, Run
from recdiff_core.tasks.sudoku.baselines import Autoregressive, Classifier
from recdiff_core.tasks.sudoku.denoiser import Boards, SudokuRecipe
from recdiff_core.tasks.sudoku.sets import PuzzleSet

PASSES, BUDGETS, CLUES = (1, 2, 4, 8, 16, 32, 61), (0.2, 1.0, 4.0, 12.0), (30, 26, 22)
DEPTHS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 3, 4)  # loops at inference, as multiples of training's
STEPS, LONGER, DECAY = 1600, 8, 0.2
RATES = (4e-3, 8e-3, 16e-3, 32e-3)
RATE = {  # the winners of `search`. An ablation inherits the rate of the arm before its comma.
    "looped": 16e-3,
    "stacked": 16e-3,
    "wide": 8e-3,
    "single": 8e-3,
    "classifier": 16e-3,
    "autoregressive": 16e-3,
}


def recipes(scale: str) -> dict[str, SudokuRecipe]:
    """In the book every arm but `single` costs about the same FLOPs a step."""
    paper = scale == "paper"
    a = Architecture(width=128, loops=32) if paper else Architecture(loops=12, spread=0.5)
    wide = Architecture(512, 8, 12) if paper else replace(a, width=128, layers=3, loops=1)
    causal = Architecture(256, 8, 3) if paper else replace(a, layers=6, loops=1)
    direct = replace(a, loops=32 if paper else 24, inject=False)
    batch, positions = (64, "cells") if paper else (16, "units")
    puzzles = PuzzleSet(split="train", beyond_singles=not paper)
    common: Any = {
        "positions": positions,
        "puzzles": puzzles,
        "count": 100_000 if paper else 50_000,
        "head_start": 0 if paper else 0.75,
    }
    looped = SudokuRecipe(batch=batch, model=a, objective=OBJECTIVES["full"], **common)
    stacked = replace(looped, model=replace(a, shared=False))
    classifier = Classifier(batch=batch, model=direct, **common)
    return {
        "looped, long": replace(looped, batch=256) if paper else looped,
        "stacked, long": replace(stacked, batch=256) if paper else stacked,
        "looped": looped,
        "stacked": stacked,
        "wide": replace(looped, model=wide, batch=256 if paper else batch),
        "single": replace(looped, model=replace(a, loops=1)),
        "looped, last loop": replace(looped, deep_supervision=False),
        "looped, mdlm": replace(looped, objective=OBJECTIVES["mdlm"], batch=2 * batch),
        "looped, other positions": replace(looped, positions="units" if paper else "cells"),
        "looped, easy": replace(looped, puzzles=PuzzleSet("easy", "train"), head_start=0),
        "classifier": classifier,
        "classifier, all cells": replace(classifier, all_cells=True),
        "autoregressive": Autoregressive(batch=2 * batch, model=causal, **common),
    }


def as_reported(recipe: SudokuRecipe, steps: int, seed: int, lr: float = 3e-4) -> Run:
    return Run(recipe, steps, seed, lr=lr, warmup=2000, **ADAMW, validations=10, mixed=True)


def train(arm: str, scale: str, seed: int) -> Run:
    recipe, long = recipes(scale)[arm], arm.endswith("long")
    if scale == "paper" and arm == "wide":
        return as_reported(recipe, 150_000, seed, 1e-4)
    if scale == "paper":
        return as_reported(recipe, 120_000 if long else 110_000, seed)
    steps = (STEPS if scale == "book" else STEPS // 64) * (LONGER if long else 1)
    lr = RATE[arm.partition(",")[0]] / (4 if long else 1)
    return Run(recipe, steps, seed, lr=lr, weight_decay=DECAY / (2 if long else 1))


def test(scale: str, K: int, loops: int | None = None, puzzles: PuzzleSet | None = None) -> Boards:
    """The comparisons are made at the most passes, so that gets the most puzzles."""
    size = {"book": 500 if PASSES[-1] == K else 250, "quick": 10, "paper": 1000}[scale]
    return Boards(size=size, decoding=FixedPasses(K), loops=loops, puzzles=puzzles or PuzzleSet())


def main(arm: str, scale: str) -> Boards:
    """Each arm at its own way of decoding, with the loops of its training."""
    most = test(scale, PASSES[-1])
    if arm == "autoregressive":
        return replace(most, decoding=FixedPasses(81, "left_to_right"))
    return replace(most, decoding=FixedPasses(1)) if arm.startswith("classifier") else most


def loops(scale: str, depth: float) -> int | None:
    return None if depth == 1 else round(depth * recipes(scale)["looped"].model.loops)


def best(scale: str) -> Boards:
    """The report's 3,904 loops a puzzle. It doubles the loops of a pass; we rename the digits."""
    most = test(scale, PASSES[-1])
    return replace(most, loops=loops(scale, 2)) if scale == "paper" else replace(most, views=5)


def budgeted(scale: str) -> list[Boards]:
    return [replace(test(scale, 1), decoding=Adaptive("budget", nats)) for nats in BUDGETS]


def by_clues(scale: str) -> list[Boards]:
    sets = [PuzzleSet("easy"), *(PuzzleSet(floor=floor) for floor in CLUES)]
    return [test(scale, 16, puzzles=puzzles) for puzzles in sets]


def direct(scale: str) -> list[Boards]:
    """One pass of 64 loops, on the benchmark and on puzzles of 30 clues."""
    return [test(scale, 1, 64), test(scale, 1, 64, PuzzleSet(floor=30))]


def job(arm: str, scale: str, seed: int) -> Job:
    curve = [test(scale, K) for K in PASSES]
    deeper = [test(scale, 8, loops(scale, depth)) for depth in (1, 2, 4)]
    depths = [test(scale, 8, loops(scale, depth)) for depth in DEPTHS]
    more = {
        "looped, long": [*curve, *depths, *budgeted(scale), best(scale)],
        "looped": [*curve, *deeper, *by_clues(scale), *direct(scale)],
        "looped, last loop": deeper,
        "looped, easy": by_clues(scale),
        "classifier": direct(scale),
        "classifier, all cells": direct(scale),
    } | dict.fromkeys(("stacked, long", "stacked", "wide", "single", "looped, mdlm"), curve)
    tests = dict.fromkeys([main(arm, scale), *more.get(arm, [])])
    shown = arm.endswith("long") and seed == seeds(scale, seed)[0]
    return Job(train(arm, scale, seed), tuple(tests), weights=shown)


def search() -> dict[str, list[Job]]:
    return {arm: rates_of(train(arm, "book", 0), RATES) for arm in RATE}


def jobs(scale: str = "book", seed: int = 0) -> list[Job]:
    """`seed` retrains at the scales `quick` and `paper`; the book's seeds are fixed."""
    if scale == "book":  # only these are trained at this scale so far
        done = {"looped": (0, 1, 2), "looped, long": (0, 1), "single": (0, 1, 2)}
        found = [job for row in search().values() for job in row]
        return found + [job(arm, scale, each) for arm in done for each in done[arm]]
    return [job(arm, scale, each) for arm in recipes(scale) for each in seeds(scale, seed)]
