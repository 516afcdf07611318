"""The symmetric solver, with its weights run by the browser."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any
from zlib import crc32

import traitlets

from recdiff_book.experiments import symmetry
from recdiff_book.steppers.base import Stepper, module, packed
from recdiff_core.diffusion.revise import Revising
from recdiff_core.errors import require
from recdiff_core.fast import fused
from recdiff_core.models.symmetric import EPSILON, Symmetric
from recdiff_core.tasks.sudoku import solver


class SolverStepper(Stepper):
    """A symmetric model, by default the shipped one, on any puzzle. It needs no kernel.

    `examples` are the named puzzles of its menu, the first of which it starts on.
    """

    _esm = module("weights", "typed", "sudoku", "network", "solver")
    puzzle = traitlets.Unicode().tag(sync=True)
    examples: Any = traitlets.Dict().tag(sync=True)
    network: Any = traitlets.Dict().tag(sync=True)
    policy: Any = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        model: Symmetric | None = None,
        examples: Mapping[str, str] | None = None,
        decoding: Revising = solver.DECODING,
    ) -> None:
        model = solver.shipped_model() if model is None else model
        require(isinstance(model, Symmetric), "the browser can run a Symmetric model only")
        examples = dict(examples or symmetry.examples())
        arrays = packed(fused.arrays([W.cpu() for W in fused.packed(model)])._asdict())
        purposes = {name: crc32(name.encode()) for name in ("revise", "token")}
        super().__init__(
            puzzle=next(iter(examples.values())),
            examples=examples,
            network=asdict(model.shape) | {"epsilon": EPSILON, "arrays": arrays},
            policy=asdict(decoding) | {"purposes": purposes},
        )
