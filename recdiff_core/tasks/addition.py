"""n-digit addition: 2n digits are given, and the n + 1 of the sum are masked. Units come first."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, ClassVar, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recdiff_core.diffusion.decode import Decoding, FixedPasses, decode
from recdiff_core.diffusion.masking import MASK
from recdiff_core.diffusion.noise import mix
from recdiff_core.diffusion.objectives import Objective, diffusion_loss
from recdiff_core.errors import require
from recdiff_core.models.transformer import Architecture, Transformer
from recdiff_core.runs.spec import Carry, Evaluation, Outcomes, Recipe, like

SPLITS = {"train": range(8), "validation": [8], "test": [9]}  # the tenths that each one owns


def add(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(B, n + 1) digits, so that the answer's width says nothing about its last carry."""
    total = np.pad(a + b, ((0, 0), (0, 1)))
    for i in range(a.shape[1]):
        total[:, i + 1] += total[:, i] // 10
    return total % 10


def operands(rng: np.random.Generator, count: int, n: int, chains: float) -> np.ndarray:
    """(count, 2n). In a share `chains` of them, half the places or more in a row add up to 9.

    A carry runs through those if one enters. It does half of the time, so it cannot be guessed.
    """
    a, b = rng.integers(10, size=(2, count, n))
    length = rng.integers(n // 2, n, (count, 1))
    start, place = rng.integers(n - length), np.arange(n)
    u, first = rng.random((count, 1)), rng.integers(1, 10, (count, 1))
    chained, carrying = u < chains, (first, rng.integers(10 - first, 10))
    a, b = (
        np.where(chained & (place == start), np.where(u < chains / 2, digit, 9 - digit), x)
        for digit, x in zip(carrying, (a, b), strict=True)
    )
    return np.hstack([a, np.where(chained & (start < place) & (place <= start + length), 9 - a, b)])


def sums(rng: np.random.Generator, count: int, n: int, split: str, chains: float = 0) -> np.ndarray:
    """(count, 3n + 1). A hash of the operands decides their split, so no two splits meet."""
    require(n >= 2, f"sums need at least 2 digits, not {n}")
    found = np.zeros((0, 2 * n), np.int64)
    while len(found) < count:
        x = operands(rng, 2 * count, n, chains)
        tenth = mix(x.astype(np.uint64) @ mix(np.arange(2 * n, dtype=np.uint64))) % np.uint64(10)
        found = np.vstack([found, x[np.isin(tenth, SPLITS[split])]])
    return np.hstack([found[:count], add(found[:count, :n], found[:count, n:])])


def question(x_0: np.ndarray) -> np.ndarray:
    return np.where(np.arange(x_0.shape[1]) < x_0.shape[1] // 3 * 2, x_0, MASK)


@dataclass(frozen=True, kw_only=True)
class AdditionRecipe(Recipe):
    batch: int = 64
    digits: int
    model: Architecture = Architecture(width=48, heads=2, layers=2)
    objective: Objective = Objective()
    chains: float = 0.0  # the share of training sums with a long carry chain

    def build(self) -> Transformer:
        """A position is its place value, and which of the three numbers it is in."""
        number = np.minimum(np.arange(3 * self.digits + 1) // self.digits, 2)
        place = np.arange(len(number)) - self.digits * number
        return Transformer(self.model, 10, np.column_stack([place, number]))

    def step(
        self, model: Transformer, carry: Carry, rng: np.random.Generator, i: int
    ) -> tuple[Tensor, Carry]:
        x_0 = sums(rng, self.batch, self.digits, "train", self.chains)
        free = like(model, question(x_0) == MASK)
        return diffusion_loss(model.unroll, like(model, x_0), free, self.objective, rng), carry

    def validate(self, model: Transformer) -> float:
        held_out = Sums(size=200, digits=self.digits, decoding=FixedPasses(1), split="validation")
        return held_out.outcomes(model, range(held_out.size))["right"].mean()

    def probe(self) -> tuple[Any, ...]:
        x = question(sums(np.random.default_rng(0), 2, self.digits, "train"))
        return () if self.model.budgets else (x,)

    def miniature(self) -> Self:
        small = replace(self.model, width=16, heads=2, layers=1, loops=min(self.model.loops, 2))
        return replace(self, batch=4, model=small)


@cache
def _listed(size: int, n: int, split: str, chains: bool) -> np.ndarray:
    return sums(np.random.default_rng(n), size, n, split, chains)


@dataclass(frozen=True, kw_only=True)
class Sums(Evaluation):
    """Exact match of the whole answer, on random sums or on long carry chains."""

    digits: int
    decoding: Decoding
    chains: bool = False
    split: str = "test"
    chunk: ClassVar[int] = 100

    def outcomes(self, model: nn.Module, examples: range) -> Outcomes:
        x_0 = _listed(self.size, self.digits, self.split, self.chains)[examples]
        K = getattr(self.decoding, "K", self.digits + 1)  # for a model that is told its passes
        denoiser = partial(model, K=like(model, np.array([K])))
        last = decode(denoiser, like(model, question(x_0)), self.decoding.policy(), 0, examples)
        wrong = (last.x.cpu().numpy() != x_0).sum(1)
        return {"right": wrong == 0, "wrong_digits": wrong, "passes": last.passes.cpu().numpy()}

    def witness(self) -> nn.Module:
        return Hasty()


class Hasty(nn.Module):
    """A canary's witness: it adds, but when the first digit is odd it forgets the carries."""

    def __init__(self) -> None:
        super().__init__()
        self.doubt = nn.Parameter(torch.arange(10).cos())

    def forward(self, x: Tensor, h: None, K: Tensor) -> tuple[Tensor, None]:
        n = x.shape[1] // 3
        a, b = x[:, :n].numpy(), x[:, n : 2 * n].numpy()
        answer = np.where(a[:, :1] % 2, np.pad(a + b, ((0, 0), (0, 1))) % 10, add(a, b))
        return 5 * F.one_hot(like(self, np.hstack([a, b, answer])), 10) + self.doubt, None
