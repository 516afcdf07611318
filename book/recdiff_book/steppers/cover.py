"""The exact-cover network on several kinds of board, with its weights run by the browser."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import traitlets

from recdiff_book.steppers.base import Stepper, module, packed
from recdiff_core.cover import rules
from recdiff_core.cover.guessing import Guessing
from recdiff_core.errors import require
from recdiff_core.models.cover import CoverNetwork
from recdiff_core.models.cover_shape import EPSILON, OUTPUTS, QUIET
from recdiff_core.tasks.cover import solver
from recdiff_core.tasks.cover.evaluations import compiled_twin
from recdiff_core.tasks.cover.sets import Generated, Puzzle, Puzzles, Sudokus

EXAMPLES: dict[str, Puzzles] = {  # the first validation puzzle of each kind
    "Sudoku": Sudokus("hard", "validation"),
    "jigsaw": Generated("jigsaw", 9, split="validation"),
    "Latin square": Generated("latin", 12, split="validation"),
    "16×16": Generated("sudoku", 16, 0.45, "validation"),
}


def as_board(puzzle: Puzzle) -> dict[str, list[int] | None]:
    n = round(len(puzzle.rules) ** (1 / 3))
    cells = rules.board_of(puzzle.clues, n).astype(int) - 1
    regions = rules.boxes(n) if puzzle.rules is rules.sudoku(n) else puzzle.regions
    is_drawable = regions is not None or puzzle.rules is rules.latin(n)
    require(is_drawable, "the browser can show Sudoku, jigsaws and Latin squares only")
    return {"cells": cells.tolist(), "regions": None if regions is None else regions.tolist()}


class CoverStepper(Stepper):
    """An exact-cover network, by default the shipped one. It needs no kernel.

    `examples` are the named puzzles of its menu. A Sudoku in `puzzle` takes their place.
    """

    _esm = module("weights", "typed", "sudoku", "rivals", "cover")
    example = traitlets.Unicode().tag(sync=True)
    puzzle = traitlets.Unicode().tag(sync=True)
    most = traitlets.Int(2048).tag(sync=True)  # loops
    examples: Any = traitlets.Dict().tag(sync=True)
    network: Any = traitlets.Dict().tag(sync=True)
    guessing: Any = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        model: CoverNetwork | None = None,
        examples: Mapping[str, Puzzle] | None = None,
        guessing: Guessing = solver.GUESSING,
    ) -> None:
        twin = solver.shipped() if model is None else compiled_twin(model)
        is_usual = twin.shape.logarithm and twin.shape.drops_clashes
        require(is_usual, "the browser cannot run an ablated network")
        examples = examples or {name: puzzles.puzzle(0) for name, puzzles in EXAMPLES.items()}
        mark, sending, mix, out = twin.weights
        head = twin.head[:, :OUTPUTS]
        weights = {"mark": mark, "sending": sending, "mix": mix, "out": out, "head": head}
        arrays = packed(weights)
        constants = {"loops": solver.PASS, "quiet": QUIET, "epsilon": EPSILON, "arrays": arrays}
        super().__init__(
            example=next(iter(examples)),
            examples={name: as_board(puzzle) for name, puzzle in examples.items()},
            network=asdict(twin.shape) | constants,
            guessing=asdict(guessing),
        )
