import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from recdiff_book import experiments
from recdiff_book.experiments import (
    horner,
    language,
    molecules,
    proofs,
    recursion,
    symmetry,
    total_correlation,
)
from recdiff_core.diffusion.revise import Revising
from recdiff_core.runs.canary import agree, canary
from recdiff_core.runs.compare import differences
from recdiff_core.runs.result import shipped
from recdiff_core.runs.spec import Run, settings
from recdiff_core.runs.trainer import fit


@pytest.mark.parametrize("name", experiments.names())
def test_every_experiment_has_every_scale(name):
    jobs = experiments.find(name)
    assert experiments.defaults(jobs).items() >= {"scale": "book", "seed": 0}.items()
    assert jobs(scale="paper") != jobs() and jobs(scale="paper", seed=1) != jobs(scale="paper")
    assert not {job.run for job in jobs(scale="quick", seed=7)} & {job.run for job in jobs()}


def test_the_reports_seven_cells_have_its_sizes():
    with torch.device("meta"):
        cells = [job.run.recipe.build() for job in horner.routed("paper")]
    millions = [sum(p.numel() for p in cell.parameters()) / 1e6 for cell in cells]
    assert millions == pytest.approx([50, 114, 3.2, 3.9, 4.7, 5.5, 4.7], rel=0.02)


def test_the_reports_settings_take_a_step():
    stage_b = horner.routed("paper")[-1].run
    assert stage_b.warm_start.recipe.primes.shortest == 1022
    wide = replace(stage_b.recipe, primes=replace(stage_b.recipe.primes, pool=1))
    graphs = total_correlation.jobs("paper")[0].run.recipe
    for recipe in (wide, graphs):
        assert math.isfinite(fit(Run(replace(recipe, batch=1), 1, optimiser="adamw"))[1].loss[0][1])


@pytest.mark.parametrize(
    ("first", "second", "factor"),
    [
        ("tcn", "mlp", {"recipe.cell", "recipe.width", "recipe.dilations"}),
        ("tcn", "direct", {"recipe.examples"}),
        ("tcn", "uniform states", {"recipe.examples"}),
        ("tcn", "by value", {"recipe.primes.by_length"}),
        ("by value", "one length", {"recipe.primes.shortest"}),
        ("polished", "margin", {"recipe.margin_weight"}),
        ("polished", "accumulated", {"accumulate"}),
        ("longer", "accumulated", {"accumulate", "steps"}),
        ("spliced", "not spliced", {"recipe.dilations"}),
    ],
)
def test_compared_arms_differ_in_the_declared_factor_alone(first, second, factor):
    arms = horner.arms(horner.scale_of("book", 0), 0)
    a, b = settings(arms[first].run), settings(arms[second].run)
    assert set(differences(a, b)) == factor


@pytest.mark.parametrize("name", experiments.names())
def test_no_evaluations_canary_is_all_right_or_all_wrong(name):
    """Such a canary would leave branches untried. `verify` holds the stored ones to the code."""
    for job in experiments.find(name)():
        for evaluation in job.evaluations:
            canary = shipped(job.run).about(evaluation)["canary"]
            counted = next(iter(canary))
            values = np.array(canary.get(f"witness.{counted}", canary[counted]))
            is_measured = (values != values.round()).all()  # as bits are, where any change shows
            assert is_measured or values.min() < values.max(), evaluation


@pytest.mark.parametrize("network", proofs.WIDTH)
def test_a_baseline_gets_the_flops_of_the_cells_whole_budget(network):
    for function in proofs.COMPARED:
        cell, baseline = (shipped(proofs.train(function, arm)) for arm in (proofs.FULL, network))
        budget = cell.record["cost"]["flops"] / cell.steps * cell.run.steps
        assert 1 <= baseline.record["cost"]["flops"] / budget < 1.2


def test_the_solvers_witness_is_restarted(change):
    job = symmetry.smaller("book", 0, symmetry.BUDGETS[0])
    before = canary(job.run, *job.evaluations)
    change(Revising, "restarting", lambda self, denoiser: denoiser)
    assert not agree(before, canary(job.run, *job.evaluations))


def test_the_reports_molecule_model_takes_a_step(public):
    public("qm9")
    recipe = replace(molecules.train("rotary", "mdlm", "paper", 0).recipe, batch=1, count=8)
    assert math.isfinite(fit(Run(recipe, 1, optimiser="adamw"))[1].loss[0][1])


def test_the_reports_language_models_take_a_step(public):
    public("text8"), public("sigmorphon2017")
    runs = language.inflector("full", "paper", 0), language.writer("any budget", "paper", 0)
    for run in (*runs, language.judge("paper")):
        brief = Run(replace(run.recipe, batch=1), 1, optimiser="adamw")
        assert math.isfinite(fit(brief)[1].loss[0][1])


def test_the_reports_sudoku_models_have_its_sizes():
    with torch.device("meta"):
        arms = ("looped, long", "stacked, long", "wide", "autoregressive")
        models = [recursion.train(arm, "paper", 0).recipe.build() for arm in arms]
    sizes = [sum(p.numel() for p in model.parameters()) for model in models]
    assert sizes == pytest.approx([212e3, 6.34e6, 37.9e6, 2.4e6], rel=0.01)


@pytest.mark.parametrize("arm", ["looped, long", "stacked, long", "wide"])
def test_the_reports_sudoku_models_take_a_few_steps(arm):
    run = recursion.train(arm, "paper", 0)
    assert (run.recipe.batch, run.steps) == (256, 150_000 if arm == "wide" else 120_000)
    brief = replace(run, recipe=replace(run.recipe, batch=1, count=8), steps=2, validations=0)
    assert all(math.isfinite(loss) for _, loss in fit(brief)[1].loss)


@pytest.mark.parametrize(
    ("knobs", "width", "depth"),
    [
        ({"width": 32}, 32, 12),
        ({"trained_loops": 5}, 64, 5),
        ({"width": 16, "trained_loops": 2}, 16, 2),
    ],
)
def test_a_readers_shape_adds_a_looped_model_and_a_stack(knobs, width, depth):
    usual = recursion.jobs("quick")
    looped, stacked = (job.run for job in recursion.jobs("quick", **knobs) if job not in usual)
    for run in (looped, stacked):
        assert (run.recipe.model.width, run.recipe.model.loops) == (width, depth)
    assert looped.recipe.model.shared and not stacked.recipe.model.shared


def test_a_width_that_the_heads_cannot_share_is_refused_before_training():
    with pytest.raises(ValueError, match="width"):
        recursion.jobs("quick", width=30)
