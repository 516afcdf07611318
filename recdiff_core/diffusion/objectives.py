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
    K: int | None = None  # the passes that the schedule is matched to; None draws t uniformly
    t1_term: bool = False  # a second loss with everything masked, at twice the cost
    budgets: int = 0  # if any, each example draws its K from 1, 2, 4, ..., this many values
    mass: float | None = None  # if given, just this share of examples is fully masked

    def __post_init__(self) -> None:
        require(self.K is None or self.K >= 1, f"K must be at least 1, not {self.K}")
        schedules = bool(self.K) + bool(self.budgets) + (self.mass is not None)
        require(schedules <= 1, "match one K or several budgets, or set a mass: only one of them")
        require(0 <= (self.mass or 0) <= 1, f"mass must lie between 0 and 1, not {self.mass}")


OBJECTIVES = {
    "mdlm": Objective(),
    "matched": Objective(K=8),
    "t1": Objective(t1_term=True),
    "full": Objective(K=8, t1_term=True),
}


def masked_loss(logits: Tensor, x_0: Tensor, masked: Tensor, even: bool = False) -> Tensor:
    """Cross-entropy over the masked positions, averaged over R loops with weights r/R, or even."""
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
    B = len(x_0)
    if objective.budgets:
        K = 2 ** rng.integers(objective.budgets, size=B)
        t, unroll = matched_ratios(rng, B, K), partial(unroll, K=x_0.new_tensor(K))
        states = [corrupt(x_0, free, t, rng)]
    elif objective.mass is not None:
        states = [corrupt_with_mass(x_0, free, objective.mass, rng)]
    else:
        t = matched_ratios(rng, B, objective.K) if objective.K else uniform_ratios(rng, B)
        states = [corrupt(x_0, free, t, rng)]
    if objective.t1_term:
        states.append(x_0.masked_fill(free, MASK))
    return torch.stack([masked_loss(unroll(x_t), x_0, x_t == MASK) for x_t in states]).sum()
