import numpy as np
import pytest
import torch

from recdiff_core.diffusion.decode import FixedPasses
from recdiff_core.diffusion.objectives import OBJECTIVES, Objective
from recdiff_core.runs.result import evaluate
from recdiff_core.tasks.addition import SPLITS, AdditionRecipe, Sums, sums


def number(digits):
    return int("".join(map(str, digits[::-1])))


def made(n, split="train", chains=0.0, count=500):
    return sums(np.random.default_rng(0), count, n, split, chains)


@pytest.mark.parametrize("n", [2, 7, 30])
@pytest.mark.parametrize("chains", [0, 1])
def test_a_sum_is_pythons_at_a_fixed_width(n, chains):
    rows = made(n, chains=chains)
    assert rows.shape == (500, 3 * n + 1) and (chains or set(rows[:, -1]) == {0, 1})
    assert all(number(x[:n]) + number(x[n : 2 * n]) == number(x[2 * n :]) for x in rows)


def longest_chain(x, n, digit):
    """The most places in a row that add up to 9, and show `digit`: 0 with a carry, or else 9."""
    a, b = x[:n], x[n : 2 * n]
    passed = (a + b == 9) & (x[2 * n : 3 * n] == digit)
    return max(map(len, "".join(" x"[int(p)] for p in passed).split(" ")))


def test_chains_are_long_and_random_sums_have_none():
    assert min(max(longest_chain(x, 16, d) for d in (0, 9)) for x in made(16, chains=1)) >= 8
    assert max(longest_chain(x, 16, d) for d in (0, 9) for x in made(16)) <= 5


def test_a_long_chain_does_not_give_away_its_carry():
    carried = [longest_chain(x, 16, 0) >= 8 for x in made(16, chains=1, count=2000)]
    assert np.mean(carried) == pytest.approx(0.5, abs=0.04)


def test_the_splits_are_disjoint_even_when_they_cover_every_sum():
    found = [set(map(bytes, made(2, split, 0.3, 100_000))) for split in SPLITS]
    assert sum(map(len, found)) == len(set.union(*found)) > 9_990


class Constant(torch.nn.Linear):
    def forward(self, x, h=None, K=None):
        self.seen = [*getattr(self, "seen", []), x]
        return self.bias.expand(*x.shape, -1), None

    def unroll(self, x, K=None):
        return self(x)[0][None]


@pytest.mark.parametrize("chains", [False, True])
def test_a_constant_output_scores_nothing(chains):
    for digit in range(10):
        model = Constant(1, 10).requires_grad_(False)
        model.bias[digit] = 9
        test = Sums(size=200, digits=8, decoding=FixedPasses(1), chains=chains)
        assert not evaluate(model, test)["right"].any()


@pytest.mark.parametrize(
    "objective", [*OBJECTIVES.values(), Objective(budgets=4), Objective(mass=0.3)]
)
def test_the_prompt_is_never_masked(objective):
    model = Constant(1, 10)
    AdditionRecipe(digits=5, objective=objective).step(model, {}, np.random.default_rng(0), 0)
    evaluate(model, Sums(size=5, digits=5, decoding=FixedPasses(3, "random")))
    x = torch.cat(model.seen)
    assert (x[:, :10] >= 0).all() and (x[:, 10:] < 0).any(0).all()


@pytest.mark.parametrize(
    ("objective", "share"),
    [(Objective(), 1 / 7), (Objective(mass=0), 0), (Objective(mass=0.3), 0.3), (Objective(K=1), 1)],
)
def test_the_share_of_answers_that_are_fully_masked(objective, share):
    model, recipe = Constant(1, 10), AdditionRecipe(batch=20_000, digits=5, objective=objective)
    recipe.step(model, {}, np.random.default_rng(0), 0)
    assert (model.seen[0][:, 10:] < 0).all(1).float().mean() == pytest.approx(share, abs=0.01)
