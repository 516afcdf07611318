"""Denoisers for a family that can be listed, and their exact evaluation."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from recdiff_core.diffusion import exact, rules
from recdiff_core.diffusion.decode import ADAPTIVE, ORDERS, Denoiser
from recdiff_core.diffusion.masking import MASK
from recdiff_core.diffusion.objectives import Objective, diffusion_loss
from recdiff_core.errors import require_known
from recdiff_core.models.transformer import Architecture, Transformer
from recdiff_core.runs.spec import Carry, Evaluation, Outcomes, Recipe, like
from recdiff_core.tasks import families

PASSES = (1, 2, 4, 8, 15)
# No threshold is a simple fraction: a true marginal could equal it, and rounding would decide.
SWEEPS = dict.fromkeys(("random", "confidence", "margin", "entropy"), PASSES) | {
    "threshold": (0.51, 0.61, 0.71, 0.83, 0.97),
    "budget": (8.0, 4.0, 2.0, 1.0, 0.1),
    "tight budget": (8.0, 4.0, 2.0, 1.0, 0.1),
}
RANDOM_ORDERS = 8
DRAWS = 4096  # for which coverage is given


@cache
def named(kind: str, size: int) -> exact.Family:
    """Graphs on `size` nodes, permutations of `size`, or `size` pairs that agree on 4 values."""
    require_known("family", kind, (*families.GRAPHS, "permutation", "agreeing"))
    if kind in families.GRAPHS:
        return families.graphs(kind, size)
    return families.permutations(size) if kind == "permutation" else families.agreeing(size, 2, 4)


def by_rule(
    f: exact.Family, rule: str, value: float, denoiser: Denoiser | None = None
) -> exact.Outcome:
    """`value` is the threshold, the budget in nats, or for an order the number of passes."""
    require_known("rule", rule, (*ORDERS, *ADAPTIVE))
    if rule == "random":
        return exact.random_order(f, int(value), RANDOM_ORDERS, denoiser)
    select = ADAPTIVE[rule](value) if rule in ADAPTIVE else rules.fixed(int(value), ORDERS[rule])
    return exact.outcome(f, select, denoiser=denoiser)


@dataclass(frozen=True, kw_only=True)
class FamilyRecipe(Recipe):
    batch: int = 128
    family: tuple[str, int]
    model: Architecture = Architecture(width=32, layers=3)
    objective: Objective = Objective()
    entropy_penalty: float = 0.0  # on the predictions at masked positions, to make them choose

    def build(self) -> Transformer:
        f = named(*self.family)
        return Transformer(self.model, f.V, np.arange(f.members.shape[1])[:, None])

    def step(
        self, model: Transformer, carry: Carry, rng: np.random.Generator, i: int
    ) -> tuple[Tensor, Carry]:
        f, entropies = named(*self.family), []
        x_0 = like(model, f.members[rng.choice(len(f.p), self.batch, p=f.p)])

        def unroll(x_t: Tensor, **budget: Any) -> Tensor:
            logits = model.unroll(x_t, **budget)
            H = torch.distributions.Categorical(logits=logits[-1], validate_args=False).entropy()
            entropies.append(H[x_t == MASK].sum() / (x_t == MASK).sum().clamp(min=1))
            return logits

        loss = diffusion_loss(unroll, x_0, x_0 != MASK, self.objective, rng)
        return loss + self.entropy_penalty * sum(entropies), carry

    def miniature(self) -> Self:
        return replace(self, batch=4, model=replace(self.model, width=16, heads=2, layers=1))


@dataclass(frozen=True, kw_only=True)
class Exactly(Evaluation):
    """A row for each value of one rule's setting, over the whole family with no sampling."""

    family: tuple[str, int]
    rule: str
    values: tuple[float, ...]

    def outcomes(self, model: nn.Module, examples: range) -> Outcomes:
        def row(value: float) -> tuple[float, ...]:
            def denoiser(x: Tensor, h: None) -> tuple[Tensor, None]:
                logits, _ = model(like(model, x.numpy()), K=like(model, np.array([value])))
                return logits.cpu(), None

            found = by_rule(named(*self.family), self.rule, value, denoiser)
            coverage = np.mean(1 - (1 - found.q) ** DRAWS)
            return found.validity, found.kl_bits, found.dependence_bits, found.passes, coverage

        columns = np.transpose([row(self.values[i]) for i in examples])
        names = ("validity", "kl_bits", "dependence_bits", "passes", "coverage")
        return dict(zip(names, columns, strict=True))

    def witness(self) -> nn.Module | None:
        return Knowing(named(*self.family)) if self.rule in ADAPTIVE else None


class Knowing(nn.Module):
    """A canary's witness: the true marginals, under which thresholds and budgets come into play."""

    def __init__(self, f: exact.Family) -> None:
        super().__init__()
        self.oracle, self.bias = exact.oracle(f), nn.Parameter(torch.arange(f.V) / 10)

    def forward(self, x: Tensor, K: Tensor) -> tuple[Tensor, None]:
        return self.oracle(x, None)[0] + self.bias, None
