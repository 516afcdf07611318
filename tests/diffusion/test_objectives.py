import math

import numpy as np
import pytest
import torch

from recdiff_core.diffusion.masking import MASK
from recdiff_core.diffusion.objectives import OBJECTIVES, Objective, diffusion_loss, masked_loss

N, FREE = 40_000, 5


def states_shown(objective):
    x_0, free, seen = torch.ones(N, 8, dtype=torch.int64), torch.arange(8) < FREE, []

    def unroll(x_t):
        seen.append(x_t)
        return torch.zeros(1, N, 8, 3)

    loss = diffusion_loss(unroll, x_0, free.expand(N, -1), objective, np.random.default_rng(0))
    return seen, loss.item()


@pytest.mark.parametrize("name", OBJECTIVES)
def test_each_objective_shows_the_states_of_its_closed_form(name):
    (first, *second), loss = states_shown(OBJECTIVES[name])
    found = np.bincount((first == MASK).sum(1), minlength=FREE + 1) / N
    if name in ("mdlm", "t1"):
        expected = [1 / (FREE + 1)] * (FREE + 1)
    else:
        t = np.arange(1, 9) / 8
        expected = [np.mean(math.comb(FREE, m) * t**m * (1 - t) ** (FREE - m)) for m in range(6)]
    assert found == pytest.approx(expected, abs=0.008)
    assert (first[:, FREE:] == 1).all()
    assert len(second) == (name in ("t1", "full"))
    assert all((x[:, :FREE] == MASK).all() and (x[:, FREE:] == 1).all() for x in second)
    assert loss == pytest.approx((1 + len(second)) * math.log(3), rel=1e-4)


def test_matching_one_pass_always_masks_everything():
    (x_t,), _ = states_shown(Objective(K=1))
    assert (x_t[:, :FREE] == MASK).all()


def test_loss_is_the_weighted_mean_over_masked_cells():
    torch.manual_seed(0)
    logits, x_0, masked = torch.randn(3, 2, 4, 5), torch.randint(5, (2, 4)), torch.rand(2, 4) < 0.6
    expected = sum(
        (r + 1) / 6 * -math.log(logits[r, b, i].softmax(0)[x_0[b, i]]) / masked.sum()
        for r in range(3)
        for b, i in masked.nonzero()
    )
    assert masked_loss(logits, x_0, masked).item() == pytest.approx(expected.item(), rel=1e-5)
    assert masked_loss(logits, x_0, masked & False) == 0


def test_any_budget_tells_the_model_the_k_whose_schedule_it_draws_from():
    x_0, seen = torch.ones(4000, 400, dtype=torch.int64), {}

    def unroll(x_t, K):
        seen.update(t=(x_t == MASK).double().mean(1), K=K)
        return torch.zeros(1, *x_t.shape, 2)

    diffusion_loss(unroll, x_0, x_0 > 0, Objective(budgets=3), np.random.default_rng(0))
    for K in (1, 2, 4):
        t = seen["t"][seen["K"] == K]
        assert len(t) / len(x_0) == pytest.approx(1 / 3, abs=0.03)
        assert set((t * K).round().tolist()) == set(range(1, K + 1))


@pytest.mark.parametrize(("elbo", "expected"), [(False, 2 / 3), (True, 1 / 2)])
def test_the_elbo_counts_every_mask_ratio_alike(elbo, expected):
    """With a loss of t on each masked token, that is the mean of t, and not of t weighted by t."""
    x_0 = torch.zeros(8000, 200, dtype=torch.int64)

    def unroll(x_t):
        p = (-(x_t == MASK).double().mean(1, keepdim=True)).exp().expand(x_t.shape)
        return torch.stack([p, 1 - p], -1).log()[None]

    loss = diffusion_loss(unroll, x_0, x_0 == 0, Objective(elbo=elbo), np.random.default_rng(0))
    assert loss.item() == pytest.approx(expected, abs=0.015)
