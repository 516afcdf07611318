"""The models between the looped transformer and the symmetric solver, as plain masked diffusion."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from recdiff_core.diffusion.masking import MASK
from recdiff_core.models.symmetric import KINDS, Shape, Symmetric, kinds
from recdiff_core.models.transformer import Transformer
from recdiff_core.puzzles.board import coordinates
from recdiff_core.tasks.sudoku.denoiser import SudokuRecipe
from recdiff_core.tasks.sudoku.guessing import denoiser


def within_units(n: int, heads: int) -> np.ndarray:
    """(heads, n², n²): the heads read a cell's row, its column, its box and all three, in turn."""
    places = coordinates(n).T  # (row, column or box; cell)
    shares_unit = places[:, :, None] == places[:, None, :]
    views = np.stack([*shares_unit, shares_unit.any(0)])
    return views[np.arange(heads) % len(views)]


@dataclass(frozen=True, kw_only=True)
class MaskedAttention(SudokuRecipe):
    """The looped transformer, with no attention between cells that share no unit."""

    def build(self) -> nn.Module:
        n = self.puzzles.side
        return Transformer(self.model, n, self.places(), within_units(n, self.model.heads))


class Untied(Symmetric):
    """The symmetric network's layers, on an input that tells every digit and every cell apart."""

    def __init__(self, shape: Shape, n: int) -> None:
        super().__init__(shape)
        self.kind = nn.Embedding(n * KINDS, shape.width)
        self.place = nn.Embedding(n * n, shape.width)
        for table in (self.kind, self.place):
            nn.init.normal_(table.weight, std=0.5)

    def embed(self, x: Tensor, given: Tensor) -> Tensor:
        n = self.kind.num_embeddings // KINDS
        first_row_of_digit = KINDS * torch.arange(n, device=x.device)
        return self.kind(first_row_of_digit + kinds(x, given, n)) + self.place.weight[:, None]


class Afresh(nn.Module):
    """A network of pairs that is used as the transformer is: a pass knows only the board."""

    def __init__(self, network: Symmetric) -> None:
        super().__init__()
        self.network = network

    def unroll(self, x: Tensor) -> Tensor:
        start, loops = self.network.start(x), self.network.shape.loops
        return self.network.unroll(x, x != MASK, start, loops)[0]

    def forward(self, x: Tensor, h: None = None, loops: int | None = None) -> tuple[Tensor, None]:
        return denoiser(self.network, loops)(x, None)[0], None


@dataclass(frozen=True, kw_only=True)
class PairStates(SudokuRecipe):
    """The solver's network. Of `model` it takes the width, the layers and the loops."""

    tied: bool = True

    def build(self) -> nn.Module:
        a = self.model
        shape = Shape(a.width, 2 * a.width, a.layers, a.loops)
        return Afresh(Symmetric(shape) if self.tied else Untied(shape, self.puzzles.side))
