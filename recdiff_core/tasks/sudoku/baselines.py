"""Two learned solvers that are not diffusion: a direct classifier and an autoregressive model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recdiff_core.diffusion.masking import MASK
from recdiff_core.diffusion.objectives import masked_loss
from recdiff_core.models.transformer import Architecture, Transformer
from recdiff_core.runs.spec import Carry
from recdiff_core.tasks.sudoku.denoiser import SudokuRecipe


@dataclass(frozen=True, kw_only=True)
class Classifier(SudokuRecipe):
    """After Yang et al.: from the puzzle to every digit, with an even loss over loops."""

    all_cells: bool = False  # count the clues in the loss too, as the report did

    def step(
        self, model: Any, carry: Carry, rng: np.random.Generator, i: int
    ) -> tuple[Tensor, Carry]:
        x_0, free = self.draw(model, rng)
        logits = model.unroll(x_0.masked_fill(free, MASK))
        return masked_loss(logits, x_0, free | self.all_cells, even=True), carry


class Prefixed(nn.Module):
    """Reads the whole puzzle, then the solution's cells in order, and predicts each next one."""

    def __init__(self, architecture: Architecture, V: int, places: np.ndarray) -> None:
        super().__init__()
        n, at = len(places), np.arange(2 * len(places))
        sees = (at < n) | (at <= at[:, None])  # (2n, 2n)
        halves = np.column_stack([np.tile(places, (2, 1)), at // n])
        self.inner = Transformer(architecture, V, halves, sees[None])

    def forward(
        self, x: Tensor, h: Tensor | None = None, loops: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """h is the puzzle, which at the first pass is x itself."""
        puzzle, before = x if h is None else h, F.pad(x[:, :-1], (1, 0), value=MASK)
        logits, _ = self.inner(torch.cat([puzzle, before], 1), loops=loops)
        return logits[:, x.shape[1] :], puzzle


@dataclass(frozen=True, kw_only=True)
class Autoregressive(SudokuRecipe):
    """Trained on all cells, each after the true ones before it. Decode it from left to right."""

    def build(self) -> Prefixed:
        return Prefixed(self.model, self.puzzles.side, self.places())

    def step(
        self, model: Any, carry: Carry, rng: np.random.Generator, i: int
    ) -> tuple[Tensor, Carry]:
        x_0, free = self.draw(model, rng)
        logits, _ = model(x_0, x_0.masked_fill(free, MASK))
        return masked_loss(logits[None], x_0, torch.ones_like(free)), carry
