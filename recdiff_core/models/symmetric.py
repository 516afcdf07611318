"""A looped denoiser with a state for each pair of a cell and a digit, and no names for either.

Nothing in it tells one cell, or one digit, from another. So whatever shuffle of cells and digits
keeps the rows, columns and boxes shuffles its output alike, and one set of weights fits any size.
"""

from dataclasses import dataclass
from math import isqrt

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recdiff_core.errors import require

KINDS = 5  # blank; this digit is given, or another is; this digit is guessed, or another is
DAMPING = 0.25  # of a sum of messages, to bring it to the size of one
EPSILON = 1e-6


@dataclass(frozen=True)
class Shape:
    width: int = 32
    hidden: int = 64
    layers: int = 2  # in one loop
    loops: int = 4  # in one pass
    carried: bool = True  # whether a pass starts from the last one's state

    def __post_init__(self) -> None:
        require(min(self.width, self.hidden, self.layers, self.loops) >= 1, f"too small: {self}")


def kinds(x: Tensor, given: Tensor, n: int) -> Tensor:
    """(B, n², n): what the board x says of each pair."""
    other = x[..., None] != torch.arange(n, device=x.device)
    return (x >= 0)[..., None] * (torch.where(given, 1, 3)[..., None] + other)


class Layer(nn.Module):
    def __init__(self, d: int, hidden: int) -> None:
        super().__init__()
        self.message, self.out = nn.Linear(d, d, bias=False), nn.Linear(hidden, d, bias=False)
        self.own, self.line, self.box, self.cell = (
            nn.Linear(d, hidden, bias=False) for _ in range(4)
        )

    def forward(self, u: Tensor) -> Tensor:
        """u: (B, band, row in band, stack, column in stack, digit, d)."""
        m = DAMPING * self.message(u).relu()
        z = (
            self.own(u)
            + self.line(m.sum((3, 4), keepdim=True))  # this digit in this row
            + self.line(m.sum((1, 2), keepdim=True))  # in this column
            + self.box(m.sum((2, 4), keepdim=True))  # in this box
            + self.cell(m.sum(5, keepdim=True))  # every digit of this cell
        )
        return F.rms_norm(u + self.out(z.relu()), u.shape[-1:], eps=EPSILON)


State = tuple[Tensor, Tensor]  # which cells were given, and h


class Carrying(nn.Module):
    """A denoiser that tells clues from guesses, and keeps its state h from pass to pass."""

    shape: Shape

    def start(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def unroll(self, x: Tensor, given: Tensor, h: Tensor, loops: int) -> tuple[Tensor, Tensor]:
        """The logits (R, B, n², n) after each loop, and the last h."""
        raise NotImplementedError

    def resume(self, x: Tensor, state: State | None) -> State:
        given = x >= 0 if state is None else state[0]
        return given, state[1] if state and self.shape.carried else self.start(x)

    def forward(
        self, x: Tensor, state: State | None = None, loops: int | None = None
    ) -> tuple[Tensor, State]:
        given, h = self.resume(x, state)
        logits, h = self.unroll(x, given, h, loops or self.shape.loops)
        return logits[-1], (given, h)


class Symmetric(Carrying):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.kind = nn.Embedding(KINDS, shape.width)
        nn.init.normal_(self.kind.weight, std=0.5)
        self.layers = nn.ModuleList(Layer(shape.width, shape.hidden) for _ in range(shape.layers))
        self.head = nn.Linear(shape.width, 1, bias=False)

    def start(self, x: Tensor) -> Tensor:
        return self.kind.weight.new_zeros(*x.shape, isqrt(x.shape[1]), self.shape.width)

    def embed(self, x: Tensor, given: Tensor) -> Tensor:
        """(B, n², n, d): the input e."""
        return self.kind(kinds(x, given, isqrt(x.shape[1])))

    def unroll(self, x: Tensor, given: Tensor, h: Tensor, loops: int) -> tuple[Tensor, Tensor]:
        B, _, n, d = h.shape
        high, wide = box(n)
        e, logits = self.embed(x, given), []
        for _ in range(loops):
            for layer in self.layers:
                h = layer((h + e).view(B, wide, high, high, wide, n, d)).view(h.shape)
            logits.append(self.head(h)[..., 0])
        return torch.stack(logits), h


def box(n: int) -> tuple[int, int]:
    """The rows and columns of a box: as near to a square as the side allows."""
    high = max(rows for rows in range(1, n + 1) if n % rows == 0 and rows * rows <= n)
    return high, n // high
