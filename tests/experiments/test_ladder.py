import pytest

from recdiff_book.experiments import symmetry
from recdiff_core.runs.result import shipped


@pytest.mark.parametrize(
    ("shares", "budget"),
    [
        ({1: 0.6, 4: 0.8}, 2),  # halfway on a log scale
        ({16: 1.0, 1: 0.6}, 2),
        ({1: 0.1, 2: 0.7, 4: 0.9}, 2),
        ({1: 0.8, 2: 0.6, 8: 0.8}, 4),  # a lucky short run does not count
        ({1: 0.8, 2: 0.9}, 1),
        ({1: 0.1, 2: 0.6}, 2),
    ],
)
def test_the_budget_at_which_a_curve_reaches_the_goal(shares, budget):
    assert symmetry.budget_to_reach(0.7, shares) == pytest.approx(budget)


@pytest.mark.parametrize("rung", symmetry.rungs())
def test_a_rungs_runs_cost_their_budgets_and_lie_on_both_sides_of_the_goal(rung):
    for jobs in symmetry.ladder()[rung]:
        shares = []
        for tflop, job in jobs.items():
            result = shipped(job.run)
            assert result.record["cost"]["flops"] / 1e12 == pytest.approx(tflop, rel=0.02)
            solved = result.outcomes(job.evaluations[0])["solved"]
            shares.append(solved[: symmetry.LADDER_SIZE].mean())
        assert shares[0] < symmetry.GOAL <= shares[-1]
