"""The training objectives: which masked states a denoiser sees, and its loss on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from recdiff_core.diffusion.masking import (
    MASK,
    corrupt,
    corrupt_with_mass,
    matched_ratios,
    uniform_ratios,
)
from recdiff_core.errors import require


@dataclass(frozen=True)
class Objective:
    """Which masks training shows the denoiser. By default the mask ratio is uniform."""

    K: int | None = None  # the passes that the schedule is matched to; None draws t uniformly
    t1_term: bool = False  # a second loss with everything masked, at twice the cost
    budgets: int = 0  # if any, each example draws its K from 1, 2, 4, ..., this many values
    mass: float | None = None  # if given, just this share of examples is fully masked
    elbo: bool = False  # weigh each example by 1/t, as the bound on the likelihood does

    def __post_init__(self) -> None:
        require(self.K is None or self.K >= 1, f"K must be at least 1, not {self.K}")
        schedules = bool(self.K) + bool(self.budgets) + (self.mass is not None)
        require(schedules <= 1, "match one K or several budgets, or set a mass: only one of them")
        require(0 <= (self.mass or 0) <= 1, f"mass must lie between 0 and 1, not {self.mass}")
        require(not self.elbo or self.mass is None, "with a mass there is no t for `elbo` to use")


OBJECTIVES = {
    "mdlm": Objective(),
    "matched": Objective(K=8),
    "t1": Objective(t1_term=True),
    "full": Objective(K=8, t1_term=True),
}


def masked_loss(logits: Tensor, x_0: Tensor, masked: Tensor, even: bool = False) -> Tensor:
    """Cross-entropy over the masked positions, averaged over R loops with weights r/R, or even.

    `masked`: (B, n) may also hold a weight for each position.
    """
    R = len(logits)  # logits: (R, B, n, V)
    logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
    log_p = F.log_softmax(logits, -1).gather(-1, x_0.expand(R, -1, -1)[..., None])[..., 0]
    per_loop = -(log_p * masked).sum((1, 2)) / masked.sum().clamp(min=1)  # (R,)
    w = torch.arange(1, R + 1, dtype=logits.dtype, device=logits.device) / R
    return per_loop.mean() if even else (w * per_loop).sum() / w.sum()


def diffusion_loss(
    unroll: Callable[..., Tensor],
    x_0: Tensor,
    free: Tensor,
    objective: Objective,
    rng: np.random.Generator,
) -> Tensor:
    """The loss of a batch x_0: (B, n). `unroll(x_t)` gives the logits of each supervised loop."""
    B, n = x_0.shape
    if objective.mass is not None:
        x_t = corrupt_with_mass(x_0, free, objective.mass, rng)
    else:
        K = 2 ** rng.integers(objective.budgets, size=B) if objective.budgets else objective.K
        t = uniform_ratios(rng, B) if K is None else matched_ratios(rng, B, K)
        x_t = corrupt(x_0, free, t, rng)
    if objective.budgets:
        unroll = partial(unroll, K=x_0.new_tensor(K))
    weight = x_t == MASK
    if objective.elbo:  # below 1/n, a rare masked token would swamp its batch
        weight = weight / torch.tensor(t.clip(1 / n), dtype=torch.float32).to(x_0.device)[:, None]
    loss = masked_loss(unroll(x_t), x_0, weight)
    if objective.t1_term:
        x_1 = x_0.masked_fill(free, MASK)
        loss = loss + masked_loss(unroll(x_1), x_0, x_1 == MASK)
    return loss
