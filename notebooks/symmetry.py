# ---
# jupyter:
#   jupytext:
#     text_representation:
#       extension: .py
#       format_name: percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A solver built on Sudoku's structure trains in minutes

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**How little training does a good learned Sudoku solver need?** The [looped
transformer](recursion.ipynb) is told each cell's row, column and box, but must learn what they
imply, and that the digits are interchangeable. Here we turn it into a solver by a *ladder* of
seven changes, and measure the training that each rung needs to solve {{goal}} of [minimal
puzzles](saturation.ipynb) ({{figure.compute}}).

{{headline}} It replaces the transformer by a smaller network with a state for each pair of a cell
and a digit, wired by Sudoku's constraints, and divides the training by {{saved.by.pairs}}. Making
that network exactly symmetric saves {{symmetry.saves}} more. {{later.rungs}} From the first rung to
the last, the training falls {{saved.in.all}}.

The finished solver has {{parameters}} parameters. After {{minutes}} minutes of training on one
core, it solves {{minimal.solved}} of {{minimal.size}} minimal puzzles, if it may take up to
{{most}} loops on each.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (one seed, a twentieth of the steps); paper (ten times)
seed = 0  # evaluates: draws the fresh puzzles; also retrains at the scales quick and paper
samples = 100  # evaluates: fresh puzzles decoded as the page is built
full = False  # evaluates: decode 10,000 instead
loops = 3904  # evaluates: the most that one of them may take (1 to 1,000,000)
guesses = 4  # evaluates: in each pass, for those puzzles and in the browser (0 to 81)
goal = 0.7  # evaluates: the share of puzzles that each rung of the ladder must solve (0.55 to 0.75)

# %% tags=["hide-input"]
import time
from dataclasses import replace
from itertools import pairwise
from timeit import timeit

import matplotlib.pyplot as plt
import numpy as np
import torch

from recdiff_book.experiments import by_seed, recursion
from recdiff_book.experiments import symmetry as experiment
from recdiff_book.paper import diagrams, evidence, figures
from recdiff_book.steppers.solver import SolverStepper
from recdiff_core.api import MASK, Revising, arm, compare, gather
from recdiff_core.diffusion.rules import entropy
from recdiff_core.fast import fused
from recdiff_core.models import symmetric
from recdiff_core.progress import in_batches
from recdiff_core.puzzles.board import completes
from recdiff_core.puzzles.generators import generate
from recdiff_core.puzzles.sets import PuzzleSet
from recdiff_core.puzzles.solvers import search, solve
from recdiff_core.runs.compare import ratio
from recdiff_core.runs.flops import flop_counter
from recdiff_core.runs.rates import best_rate, mean_outcome
from recdiff_core.tasks.sudoku.denoiser import digits, tokens
from recdiff_core.tasks.sudoku.guessing import GuessingRecipe, guess, watch

page.begin(scale, full, seed, samples)
page.require_limits("symmetry", globals())
decoding = replace(experiment.solves(PuzzleSet(), 1, loops).decoding, guesses=guesses)
results, seeds = gather(experiment.jobs(scale, seed)), experiment.seeds(scale, seed)
trained = by_seed(results, experiment.train, scale, seeds)
solvers, tests = trained("symmetric"), experiment.tests(scale)
chosen = experiment.SHIPPED if scale == "book" else 0
model, record, R = solvers[chosen].model(), solvers[chosen].record, experiment.SOLVER.model.loops

reported = recursion.train("looped, long", "paper", 0)
with flop_counter() as counter:
    reported.recipe.build().unroll(torch.full((1, 81), MASK))
theirs = 3 * counter.get_total_flops() * reported.recipe.batch * reported.steps


def accuracy(runs, test):
    return [run.outcomes(test)["solved"].mean() for run in runs]


RUNGS = {
    "transformer": "looped transformer",
    "masked attention": "+ masked attention",
    "pair states": "+ pair states",
    "symmetry": "+ symmetry",
    "carried state": "+ carried state",
    "guesses": "+ guesses",
    "restarts": "+ restarts",
    "bred puzzles": "+ bred puzzles",
}
ladder, climbed = experiment.ladder(), gather(experiment.ladder_jobs())


def learning_curve(jobs):
    """For one seed, from the TFLOP of each run to its share of the puzzles that all of them see."""
    curve = {}
    for job in jobs:
        run = climbed[job.run]
        is_solved = run.outcomes(job.evaluations[0])["solved"]
        curve[run.record["cost"]["flops"] / 1e12] = is_solved[: experiment.LADDER_SIZE].mean()
    return curve


curves = {rung: [learning_curve(jobs.values()) for jobs in ladder[rung]] for rung in RUNGS}


def tflop_to_reach(share, rung):
    """(seeds,)."""
    return np.array([experiment.budget_to_reach(share, curve) for curve in curves[rung]])


needed = {rung: tflop_to_reach(goal, rung) for rung in RUNGS}
saving = {rung: ratio(needed[before], needed[rung]) for before, rung in pairwise(RUNGS)}

at_common, on_minimal_and_bred = {}, {}  # each seed's run, and the two tests that it takes
for rung in RUNGS:
    common_jobs = [jobs[experiment.COMMON_BUDGET] for jobs in ladder[rung]]
    at_common[rung] = [climbed[job.run] for job in common_jobs]
    on_minimal_and_bred[rung] = common_jobs[0].evaluations
reached = {rung: accuracy(at_common[rung], on_minimal_and_bred[rung][0]) for rung in RUNGS}

plain = [list(gather(row).values()) for row in experiment.plain()]
(plain_test,) = experiment.plain()[0][0].evaluations

# %% tags=["remove-input"]
page.recorded("parameters", record["parameters"])
page.timing("minutes", record["cost"]["cpu_seconds"] / 60)
page.setting("steps", solvers[0].run.steps, ",")
page.setting("seeds", len(seeds))
page.setting("R", R)
page.setting("life", decoding.life)
page.setting("few", experiment.FEW_LOOPS)
page.computed("theirs", theirs / 1e15, ".0f")
page.recorded("ours", record["cost"]["flops"] / 1e15, ".3f")
page.recorded("ratio", theirs / record["cost"]["flops"], ",.0f")
for budget, runs in zip(("short", "long"), plain, strict=True):
    page.recorded(f"plain.{budget}", np.mean(accuracy(runs, plain_test)), ".0%")
page.setting("goal", goal, ".0%")
page.setting("common", experiment.COMMON_BUDGET)
for rung in RUNGS:
    key = rung.replace(" ", "-")
    page.recorded(f"needed.{key}", needed[rung], ".2g")
    page.recorded(f"reached.{key}", np.mean(reached[rung]), ".0%")
largest = max(saving, key=lambda rung: saving[rung].mean)
page.recorded("saved.by.pairs", saving["pair states"].mean, ".0f")
page.says("symmetry.saves", saving["symmetry"].mean < 2, "a little", "a good deal")
end_to_end = ratio(needed["transformer"], needed["bred puzzles"])
page.setting("saved.in.all", evidence.times("saving.in.all", end_to_end))
page.concludes("headline", largest == "pair states", "One change saves the most.")
page.says(
    "later.rungs",
    needed["bred puzzles"].min() > needed["symmetry"].max()
    and min(reached["bred puzzles"]) > max(reached["symmetry"]),
    "The last four changes need more training to get that far, but after {{common}} TFLOP they"
    " solve {{reached.bred-puzzles}} rather than {{reached.symmetry}}.",
    "",
)

fig, axes = plt.subplots(1, 2, figsize=(7, 3.1), sharey=True, width_ratios=(3, 2))
figures.seeds(axes[0], list(RUNGS.values()), list(needed.values()))
figures.log_axis(axes[0], (0.25, 1, 4, 16), f"training TFLOP to solve {goal:.0%}")
figures.seeds(axes[1], list(RUNGS.values()), list(reached.values()), figures.GREEN)
axes[1].set(xlim=(0, 1.03), xlabel=f"solved after {experiment.COMMON_BUDGET} TFLOP")
axes[1].xaxis.set_major_formatter("{x:.0%}")
ladder_test = on_minimal_and_bred["symmetry"][0]
ladder_puzzles = ladder_test.puzzles.load(ladder_test.size).puzzles
by_singles = completes(ladder_puzzles, solve(ladder_puzzles, "singles")).mean()
axes[1].axvline(by_singles, color=figures.GREY, linestyle="--")
page.recorded("ladder.singles", by_singles, ".0%")
page.figure(
    fig,
    "The ladder from the looped transformer to our solver. Each rung changes the one above it, as"
    " the next sections explain. Left: the training that it needs, in FLOPs of matrix products."
    " Right: the minimal puzzles that it solves when all rungs get the same training. The dashed"
    " line is the {{ladder.singles}} that singles solve, with no learning. Dots are seeds, and"
    " ticks their means.",
    "Two dot plots with a row for each rung. The compute needed falls most at pair states, and"
    " the share solved rises down the ladder.",
    name="compute",
)
outside = [
    rung
    for rung in RUNGS
    if any(not curve[min(curve)] < goal <= curve[max(curve)] for curve in curves[rung])
]
if outside:
    page.notice(
        "A seed reaches {{goal}} with its least training, or misses it with its most, in these"
        f" rungs: {', '.join(outside)}. Its dot is at that budget, so the dot and the savings"
        " beside it are not measurements."
    )

# %% jupyter={"source_hidden": true}
page.prose("""
Here is the solver, running in your browser. While it decodes it consults no search, checker or
answer, and it halts on its own confidence. A *doubted* guess is one to which it now gives a
probability under a half.
""")

# %% tags=["remove-input"]
SolverStepper(model, decoding=decoding)

# %% jupyter={"source_hidden": true}
page.prose(r"""
## A state for each cell and digit

Sudoku has many symmetries. Rename the digits of a puzzle, swap two rows that pass through the same
boxes, or transpose it, and the solution changes in the same way. We build these in, as
{cite:t}`freinschlag2026` do for the digits.

The network keeps a vector $h$ for each of the 729 *pairs* of a cell and a digit. No pair has an
embedding of its own. Its input $e$ says only whether the cell is blank, given or guessed, and
whether with this digit.

Each pair belongs to four *groups*: its digit in its row, in its column and in its box, and the nine
digits of its cell. A layer sums messages $m$ over each group $g$ ({{figure.messages}}), and feeds
the sums to a small MLP:

$$\begin{aligned} u &= h + e, \qquad m = \tfrac14 \mathrm{relu}(W u), \\
z &= W_u u + \textstyle\sum_g W_g \sum_{j \in g} m_j, \\
h &\leftarrow \mathrm{norm}\big(u + W_o\, \mathrm{relu}(z)\big). \end{aligned}$$

This is a large advantage, since those are the very groups that Sudoku's rules speak of. What is
left to learn is that each holds exactly one true pair, and what follows from that.
""")

# %% tags=["remove-input"]
page.figure(
    diagrams.messages(),
    "What one pair of a cell and a digit hears. Every pair sends a message, and each hears"
    " the sums over its four groups. All 729 pairs share the same weights.",
    "A Sudoku grid with one cell's row, column and box in colour, and a column of its nine"
    " digits. Four sums lead to the new state.",
    name="messages",
)

# %% tags=["remove-input"]
page.source(symmetric.Layer.forward)

# %% jupyter={"source_hidden": true}
page.prose("""
A loop is two such layers, and a pass is {{R}} loops. Rows and columns share their weights, and a
sum has no order. So the symmetries hold whether the network is trained or not. Here we shuffle a
puzzle, and compare the outputs:
""")

# %%
puzzle = generate(1, seed).puzzles
rows = np.array([5, 3, 4, 0, 2, 1, 8, 7, 6])  # rows move, and boxes stay whole
cells = np.arange(81).reshape(9, 9)[rows].T.ravel()  # and transposed
names = np.array([3, 0, 8, 1, 6, 2, 7, 5, 4])
x = torch.tensor(tokens(puzzle))
moved = torch.where(x == MASK, x, torch.tensor(names)[x])[:, cells]
exact = solvers[chosen].model().double()
error = (exact(moved)[0][..., names] - exact(x)[0][:, cells]).abs().max().item()

# %% tags=["remove-input"]
page.says("equivariant", error < 1e-9, "agree to nine decimal places", "differ")

# %% jupyter={"source_hidden": true}
page.prose("""
The logits for the shuffled board and the shuffled logits {{equivariant}}.

## The failure: it hedges

The network keeps its state from pass to pass, so it can think for as long as we let it. Suppose
that it only thinks, and never writes a digit down. After {{short}} steps of training it then solves
{{no-guesses.0.mean}} of minimal puzzles.

On the rest it is still unsure after {{few}} loops. Cross-entropy rewards a model for spreading its
probability where it cannot work out the answer, so it settles between the candidates. A guess can
break that deadlock ({{figure.hedging}}). Much longer training also breaks it on most minimal
puzzles, but the hardest ones still gain from guesses.
""")

# %% tags=["hide-input"]
PASSES, SHORT = 40, experiment.BUDGETS[-1]
pair = {  # a model, and how it decodes
    how: (trained(name, steps=SHORT)[0].model(), replace(experiment.DECODINGS[how], passes=PASSES))
    for how, name in (("no guesses", "no guesses"), ("revisable", "symmetric"))
}


def decode_with(how, puzzles):
    net, settings = pair[how]
    return list(watch(net, puzzles, settings))


def slowest_before_restart(puzzles, last_frame):
    took = last_frame.passes.numpy()
    return puzzles[[np.argmax(np.where(took <= experiment.DECODING.life, took, 0))]]


pool = PuzzleSet(split="validation").load(100)
passes = decode_with("no guesses", pool.puzzles)[-1].passes.numpy()
stalled = pool[passes == passes.max()]
watched = {how: decode_with(how, stalled.puzzles) for how in pair}
doubt = {}  # (passes, puzzles): the entropy of all blanks, in bits
for how, seen in watched.items():
    bits = np.array([entropy(frame.probs) / np.log(2) for frame in seen])
    doubt[how] = (bits * (stalled.puzzles == 0)).sum(2)

example = slowest_before_restart(stalled, watched["revisable"][-1])
before_halting = decode_with("revisable", example.puzzles)[:-1]
held = (
    np.array([frame.x[0].numpy() for frame in before_halting]).reshape(-1, 81).T
)  # (cells, passes)
is_guess = (held != MASK) & (example.puzzles[0] == 0)[:, None]
is_right = held == tokens(example.solutions[0])[:, None]
guessed_cells = sorted(np.flatnonzero(is_guess.any(1)), key=lambda cell: is_guess[cell].argmax())

# %% tags=["remove-input"]
page.setting("short", trained("symmetric", steps=SHORT)[0].run.steps, ",")
fig, axes = plt.subplots(1, 2, figsize=(7, 3.1))
for (label, bits), colour in zip(doubt.items(), (figures.GREY, figures.GREEN), strict=True):
    axes[0].plot(R * np.arange(1, len(bits) + 1), bits, color=colour, lw=0.9)[0].set_label(label)
axes[0].set(xlabel="loops", ylabel="entropy of all blanks, bits", ylim=0)
axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
for kind, colour, label in (
    (is_right, figures.BLUE, "right"),
    (~is_right, figures.ORANGE, "wrong"),
):
    row, k = np.nonzero((is_guess & kind)[guessed_cells])
    axes[1].barh(row, R, 0.8, R * (k + 1), color=colour, label=f"a {label} guess")
axes[1].set(xlabel="loops", ylabel="cells, by first guess", yticks=[], xlim=0)
axes[1].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
page.figure(
    fig,
    "Guesses turn lasting doubt into an answer. Left: each line is a puzzle on which a model"
    " without guesses stalls. A second model is trained with revisable guesses, which it can"
    " withdraw. Its entropy mostly falls to zero, and jumps at a restart. Right: its guesses on one"
    " puzzle, each from when it is made until it is withdrawn or the model halts.",
    "Left, entropy against loops: grey lines stay high and green ones fall to zero. Right, bars for"
    " right and wrong guesses against loops.",
    name="hedging",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## The fix: guesses that can be withdrawn

After each pass we sample a digit for a few unsure cells, from the network's own prediction. The
network sees those digits marked as guesses, and goes on predicting every cell that is not a clue. A
guess is masked again when the network stops believing it, or by chance. {cite:t}`wang2025` also
mask tokens again while decoding; our network is trained that way too.

If {{life}} passes bring no answer, the decode *restarts* from the clues. The code calls that number
`life`.
""")

# %% tags=["remove-input"]
page.source(Revising.step, Revising.withdraw, Revising.places_to_guess, Revising.restart)

# %% jupyter={"source_hidden": true}
page.prose("""
The network trains on its own decodes, as in {cite:t}`davis2026`. We keep a pool of boards that
are part of the way to a solution. Each training step takes them one pass further, and the gradient
flows through that pass alone.

A guess that is drawn from the network's own belief tells it nothing new, so it could learn to
ignore guesses. As a precaution, in training we replace {{hints}} of them by the true digit.
""")

# %% tags=["remove-input"]
page.setting("hints", experiment.SOLVER.hints, ".0%")
page.source(GuessingRecipe.step)

# %% jupyter={"source_hidden": true}
page.prose("""
We made all of its training puzzles. Most are random ones that singles cannot finish. The rest were
*bred*: we changed one clue at a time, and kept a change if it left fewer clues or a harder puzzle.
Validation puzzles were made in the same ways from other starting points, and every setting was
chosen on them.

## What each change is worth

These are the rungs of {{figure.compute}}:

1. The *looped transformer* is that of the [recursion chapter](recursion.ipynb), with its objective.
   It commits one cell a pass.
2. With *masked attention*, one head sees only a cell's row, one its column, one its box, and the
   fourth all three.
3. *Pair states* replace the transformer by the layers above. But every digit and every cell gets an
   embedding of its own, so this network has the wiring and can still tell them apart.
4. *Symmetry* takes those embeddings away.
5. A *carried state* is kept between passes. Training now follows the pool of boards, but reveals
   only true digits. A decode halts when it is sure. If it is still unsure after half of its loops,
   it commits one cell a pass.
6. *Guesses* can be wrong, and can be withdrawn.
7. *Restarts* change only the decoding, so the weights are those of the rung above.
8. *Bred puzzles* join the random ones in training. This is our solver's recipe, with the weight
   decay that all rungs share.

Each rung has three seeds. We train each afresh at several budgets, test it on {{ladder.size}}
puzzles, and read off where it reaches the goal of {{goal}}:
""")

# %% tags=["remove-input"]
page.source(experiment.budget_to_reach)


# %% tags=["hide-input"]
def gflop_a_puzzle(runs, test):
    """Of decoding. Only the networks that carry a state halt by themselves."""
    found, recipe = [run.outcomes(test) for run in runs], runs[0].run.recipe
    if "loops" in found[0]:
        return np.mean([each["loops"] for each in found]) * fused.flops(recipe.model, 9) / 1e9
    with flop_counter() as one_pass:
        recipe.build().unroll(torch.full((1, 81), MASK))
    return np.mean([each["passes"] for each in found]) * one_pass.get_total_flops() / 1e9


def unsolved(job, result):
    return 1 - mean_outcome("solved")(job, result)


searched = experiment.searched_rungs()
best_on_ladder = [best_rate(experiment.ladder_search(rung), unsolved) for rung in searched]

# %% tags=["remove-input"]
rows = []
for rung, label in RUNGS.items():
    key, (on_minimal_test, on_bred_test) = rung.replace(" ", "-"), on_minimal_and_bred[rung]
    rows.append(
        (
            label,
            evidence.times(f"saving.{key}", saving[rung]) if rung in saving else "",
            f"{{{{reached.{key}}}}}",
            page.recorded(f"bred.{key}", np.mean(accuracy(at_common[rung], on_bred_test)), ".0%"),
            page.recorded(f"gflop.{key}", gflop_a_puzzle(at_common[rung], on_minimal_test), ".1f"),
        )
    )
page.setting("ladder.size", experiment.LADDER_SIZE)
page.setting("ladder.more", on_minimal_test.size)
page.setting("ladder.bred", on_bred_test.size)
page.setting("ladder.loops", experiment.LADDER_LOOPS)
LOWER_GOAL = 0.6
untied, tied = (tflop_to_reach(LOWER_GOAL, rung) for rung in ("pair states", "symmetry"))
page.setting("lower.goal", LOWER_GOAL, ".0%")
page.setting("lower.saving", evidence.times("lower.symmetry", ratio(untied, tied)))
page.setting("ladder.warmup", at_common["symmetry"][0].run.warmup)
for rung in ("transformer", "symmetry"):
    steps = 1000 * needed[rung].mean() / experiment.rungs()[rung].step_gflop
    page.recorded(f"steps.{rung}", steps, ",.0f")
page.table(
    ("Rung", "Saving", "Minimal solved", "Bred solved", "GFLOP a puzzle"),
    rows,
    "The saving is the training that the rung above needs to reach {{goal}}, over what this one"
    " needs, with its 95% interval. Under 1 it is a cost. The other columns are after {{common}}"
    " TFLOP of training: the shares solved of {{ladder.more}} minimal and {{ladder.bred}} bred"
    " validation puzzles, and the cost of decoding a minimal one.",
    name="ladder",
)
page.best_rates(best_on_ladder, [rung.lr for rung in searched], "ladder.rates")
page.concludes(
    "wiring",
    saving["pair states"].low > max(saving["masked attention"].high, saving["symmetry"].high),
    "Masked attention and the symmetry each save far less than the pair states do.",
)
page.says(
    "loose",
    [rung for rung, found in saving.items() if not found.low < 1 < found.high]
    == ["pair states", "symmetry"],
    "Only the pair states and the symmetry save at this goal, since the other intervals include 1.",
    "",
)
page.says(
    "plateau",
    max(reached["pair states"] + reached["symmetry"]) < min(reached["carried state"]),
    "With more training, the symmetry adds nothing that we can see: rung 4 reaches"
    " {{reached.symmetry}}, beside {{reached.pair-states}} for rung 3. Rung 5 makes the largest"
    " gain from there. It is also the first that may stop when it is sure, so its decodes cost"
    " less.",
    "",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{table.ladder}} has the size of each step. {{wiring}} {{loose}} At a goal of {{lower.goal}},
the symmetry saves {{lower.saving}}.

{{plateau}}

## The finished solver

{{table.results}} has {{seeds}} seeds, each trained for {{steps}} steps. A puzzle gets at most
{{most}} loops, as in the study {cite:p}`study2026`. RRN's test set is that of Recurrent Relational
Networks {cite:p}`palm2018`. The last two rows, top1465 and the hardest of a players' forum, are
[public collections](../book/reference/data.md) of very hard puzzles.
""")


# %%
def solved(runs, test):
    """(seeds, puzzles). For a model of your own, `evaluate(model, test)["solved"]` is one row."""
    return np.array([run.outcomes(test)["solved"] for run in runs])


on_validation = np.hstack([solved(solvers, test) for test in experiment.validation(scale)])
best_seed = on_validation.mean(1).argmax()
on_minimal = solved(solvers, tests["minimal"]).mean(1)

# %% tags=["hide-input"]
most_loops = tests["minimal"].decoding.passes * R
outcomes = {name: [run.outcomes(test) for run in solvers] for name, test in tests.items()}
pooled = {  # (seeds, the puzzles of every test set)
    column: np.hstack([[each[column] for each in outcomes[name]] for name in tests])
    for column in ("solved", "loops", "resistance")
}
has_halted = pooled["loops"] < most_loops
if "rrn" in outcomes:
    has_17_clues = outcomes["rrn"][0]["clues"] == 17
    outcomes["seventeen"] = [
        {column: values[has_17_clues] for column, values in each.items()}
        for each in outcomes["rrn"]
    ]


def within(budget, name):
    """The share of a test set that is solved in so many loops, over all seeds."""
    return np.mean([each["solved"] & (each["loops"] <= budget) for each in outcomes[name]])


# %% tags=["remove-input"]
page.says("chosen", best_seed == chosen, "the best", "not the best")
page.setting("most", most_loops, ",")
RIVALS = {
    "minimal": ("fresh minimal puzzles", "99.70%", "the study, on its own set"),
    "rrn": ("RRN's test set", "99.5%", "Recurrent Transformer"),
    "seventeen": ("those with 17 clues", "96.7%", "Recurrent Transformer and RRN"),
    "top1465": ("top1465", "", ""),
    "forum-hardest": ("the forum's hardest", "", ""),
}
rows = []
for name, (label, rival, source) in RIVALS.items():
    if found := outcomes.get(name):
        shares = [each["solved"].mean() for each in found]
        page.recorded(f"{name}.solved", shares[chosen], ".2%" if name == "minimal" else ".0%")
        page.recorded(f"{name}.mean", np.mean(shares), ".0%")
        size = page.setting(f"{name}.size", len(found[0]["solved"]), ",")
        rows.append(
            (
                f"{label} ({size})",
                page.recorded(f"{name}.seeds", shares, ".2%"),
                page.recorded(f"{name}.within.64", within(64, name), ".1%"),
                page.recorded(f"{name}.loops", np.mean([each["loops"] for each in found]), ",.0f"),
                rival and f"{page.quoted(f'{name}.rival', rival)}: {source}",
            )
        )
header = "Solved, by seed", "Within 64 loops", "Mean loops", "Published"
page.table(
    ("Test set", *header),
    rows,
    "The solver gets all but the very hardest puzzles. The size of each set is in brackets.",
    name="results",
)
page.recorded("halts", has_halted.sum())
page.recorded("halts.wrong", (has_halted & ~pooled["solved"]).sum())
page.setting("shipped", chosen)
page.quoted("study.once", "97.35%")
page.says(
    "at.their.cost",
    "rrn" in outcomes and within(64, "seventeen") < 0.967 and within(64, "rrn") < 0.995,
    "At that cost they are a little ahead of ours.",
    "",
)
page.verdict(
    "solver",
    "not tested",
    "A small looped denoiser can solve nearly every minimal puzzle",
    "{{minimal.rival}},"
    f" with {page.quoted('rival.parameters', '212,000')} parameters and no"
    " knowledge of the board.",
    "Our small looped transformer has far less training than the study's, and solves"
    " {{plain.long}}. The solver gets {{minimal.seeds}} by seed, but by another method: the board's"
    " structure is built in, and it guesses.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
The solver knows when it is done. Of {{halts}} decodes that halted by themselves, {{halts.wrong}}
were wrong.

The published models {cite:p}`palm2018,yang2023` train on RRN's puzzles, never guess, and take about
64 loops. So a fair comparison is with our column for 64 loops. {{at.their.cost}} In one pass of
64 loops the study solves {{study.once}} of its minimal puzzles, with loops that cost about twice as
much as ours. {{figure.loops}} shows accuracy at every limit.
""")

# %% tags=["hide-input"]
budgets = np.unique(np.geomspace(R, most_loops, 40).astype(int) // R * R)
solved_within = {name: [within(budget, name) for budget in budgets] for name in outcomes}

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 3.2))
for name, style in zip(RIVALS, ("-", "--", "-", "-.", ":"), strict=True):
    if name in solved_within:
        ax.plot(budgets, solved_within[name], style, label=RIVALS[name][0])
ax.plot(64, 0.967, "*", color=figures.GREEN, markersize=9, label="published, 17 clues")
figures.log_axis(ax, [R * 4**i for i in range(6)], "loops allowed")
figures.percent(ax, "boards solved")
figures.legend(fig, ax, 3)
page.figure(
    fig,
    "More loops solve more puzzles, and harder sets need far more. Each line is the mean of"
    " {{seeds}} seeds.",
    "Boards solved against loops allowed, with a rising line for each test set.",
    name="loops",
)

# %% jupyter={"source_hidden": true}
page.prose("""
The full solver's training takes {{ours}} PFLOP. We count {{theirs}} for
the study's model, which is {{ratio}} times as much. That ratio is not the worth of the structure
alone: it includes our optimiser and our harder training puzzles.

## Further checks

### Leaving one ingredient out

The ladder adds ingredients in one order. {{table.training}} instead takes one at a time from the
finished solver, and retrains it for {{short}} steps:

- *No symmetry* replaces our layers by transformer blocks of about the same FLOPs, and so loses the
  wiring too.
- *No carried state* starts every pass from the board alone.
- *Irrevocable* trains and decodes as the ladder's fifth rung does, and never takes a digit back.
- *No guesses* is the model that hedges.
""")

# %% tags=["hide-input"]
GUESSING = ["recipe.guessing", "evaluation.decoding"]
FACTORS = {
    "no symmetry": ["recipe.symmetric", "recipe.model"],
    "no carried state": ["recipe.model.carried"],
    "irrevocable": [*GUESSING, "recipe.hints"],
    "no guesses": GUESSING,
}
minimal, bred = {}, {}  # each arm on the two test sets
for name in experiment.ARMS:
    for found, test in zip(
        (minimal, bred), experiment.ablation(name, scale, 0).evaluations, strict=True
    ):
        found[name] = arm(trained(name, steps=SHORT), test, "solved", experiment.RATES)
change = {name: compare(minimal[name], minimal["symmetric"], f) for name, f in FACTORS.items()}
worst_first = sorted(change, key=lambda name: change[name].difference)
irrevocable_on_bred = compare(bred["irrevocable"], bred["symmetric"], FACTORS["irrevocable"])

wrong_cells = mean_outcome("wrong_cells")
best = {name: best_rate(jobs, wrong_cells) for name, jobs in experiment.search().items()}

# %% tags=["remove-input"]
rows = []
for name in experiment.ARMS:
    key, shares = name.replace(" ", "-"), []
    for column, found in enumerate((minimal[name], bred[name])):
        shares.append(page.recorded(f"{key}.{column}", found.outcomes.mean(1), ".0%"))
        page.recorded(f"{key}.{column}.mean", found.outcomes.mean(), ".0%")
    gap = evidence.gap(f"{key}.gap", change[name], "") if name in change else ""
    rows.append((name if name in change else "everything", shares[0], gap, shares[1]))
page.table(
    ("Trained with", "Minimal, by seed", "Change, in points", "Bred, by seed"),
    rows,
    "Boards solved within {{few}} loops, after training without one ingredient. The bred puzzles"
    " are a hundred validation puzzles of middling difficulty.",
    name="training",
)
page.best_rates(best, experiment.RATE)
page.concludes(
    "architecture",
    worst_first[0] == "no symmetry"
    and minimal["no symmetry"].outcomes.mean() < 0.01
    and change["no symmetry"].high < 0,
    "Trained in this way a transformer solves nothing, though as a diffusion model it reaches"
    " {{plain.short}} after short training. An arm that never learns cannot measure what the"
    " symmetry is worth, which is why we built the ladder.",
)
page.says(
    "irrevocable.least",
    worst_first[-1] == "irrevocable"
    and irrevocable_on_bred.low < 0 < irrevocable_on_bred.high
    and len(seeds) > 1,
    "Irrevocable guesses lose least, and on the bred puzzles we cannot tell them from ours.",
    "",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{architecture}}

{{irrevocable.least}}

### Shorter training

{{table.lengths}} has the finished solver's recipe at each length that we trained it for.
""")

# %% tags=["remove-input"]
rows = []
for runs in (*(trained("symmetric", steps=steps) for steps in experiment.BUDGETS), solvers):
    key, cost = f"length.{len(rows) + 1}", runs[0].record["cost"]
    rows.append(
        (
            f"{runs[0].run.steps:,}",
            page.recorded(f"{key}.tflop", cost["flops"] / 1e12, ".1f"),
            page.timing(f"{key}.seconds", cost["cpu_seconds"]),
            page.recorded(key, accuracy(runs, experiment.brief(scale)), ".0%"),
        )
    )
page.table(
    ("Steps", "TFLOP", "Seconds on one core", "Solved, by seed"),
    rows,
    "Minimal puzzles solved within {{few}} loops, by the length of training.",
    name="lengths",
)

# %% jupyter={"source_hidden": true}
page.prose("""
### Other ways to decode

{{table.decoding}} keeps the fully trained weights, and changes only how they are decoded. Its bred
puzzles are our hardest.
""")

# %% tags=["hide-input"]
decoded = {at: solved(solvers, test).mean(1) for at, test in experiment.redecoded(scale).items()}


def gain(over, source):
    """Of the full decoding. Without the public data there is none on the forum's puzzles."""
    return np.mean(decoded.get(("revisable", source), 0) - decoded.get((over, source), 0))


# %% tags=["remove-input"]
COLUMNS = {"minimal": "Minimal", "hardest": "Bred hardest", "forum-hardest": "The forum's hardest"}
rows = {how: [how] for how in experiment.DECODINGS}
for (how, source), shares in decoded.items():
    style = ".1%" if source == "minimal" else ".0%"
    rows[how].append(page.recorded(f"decoded.{how.replace(' ', '-')}.{source}", shares, style))
page.table(
    ("Decoded with", *COLUMNS.values())[: len(rows["revisable"])],
    rows.values(),
    "Boards solved by each seed within {{few}} loops, when only the decoding changes.",
    name="decoding",
)
page.concludes(
    "guesses.count",
    decoded["no guesses", "minimal"].mean() > 0.95 and gain("no guesses", "hardest") > 0,
    "After its longer training the solver can do without guesses on nearly all minimal puzzles."
    " Guesses matter on the hardest sets.",
)
page.says(
    "restarts",
    gain("no restarts", "hardest") > 0 > gain("no restarts", "forum-hardest"),
    "With so few loops, restarts help on the bred puzzles, on which we tuned the solver. They"
    " cost a little on the forum's.",
    "",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{guesses.count}} {{restarts}}

### Other sizes of board

No weight depends on the size of the board, so the same ones can be tried on sizes that they never
saw ({{table.sizes}}). {{sizes}}
""")

# %% tags=["hide-input"]
resized = {n: experiment.resized(scale, n) for n in experiment.SIZES}
boards_right = {n: solved(solvers, test).mean(1) for n, test in resized.items()}
blanks_right = {}
for n, test in resized.items():
    found = [run.outcomes(test) for run in solvers]
    blanks_right[n] = [
        1 - each["wrong_cells"].sum() / (n * n - each["clues"]).sum() for each in found
    ]

# %% tags=["remove-input"]
rows = []
for n, test in resized.items():
    boards = page.recorded(f"side.{n}", boards_right[n], ".1%")
    blanks = page.recorded(f"side.{n}.cells", blanks_right[n], ".1%")
    rows.append((f"{n}×{n} ({test.size})", boards, blanks))
page.table(
    ("Puzzles", "Boards solved, by seed", "Blanks right"),
    rows,
    "The same weights on other sizes of board.",
    name="sizes",
)
page.concludes(
    "sizes",
    min(boards_right[4].mean(), boards_right[6].mean()) > 0.9 and boards_right[16].mean() < 0.5,
    "They carry over to smaller boards, on minimal puzzles. They fail on 16×16, though singles"
    " solve those puzzles, and the next chapter mends that.",
)

# %% [markdown]
# ### Search is still far faster

# %%
fresh = generate(10_000 if full else samples, seed + 1)
began = time.perf_counter()
batches = in_batches(len(fresh), 100, "decoding")
answers = np.concatenate(
    [digits(guess(model, fresh.puzzles[rows], decoding).x) for rows in batches]
)
seconds_by_model = (time.perf_counter() - began) / len(fresh)

many = np.resize(fresh.puzzles, (10_000, 81))  # or we would time little but the call
search(many[:1])  # compiles
seconds_by_search = timeit(lambda: search(many, threads=1), number=1) / len(many)

# %% tags=["remove-input"]
page.setting("live.size", len(fresh), ",")
page.computed("live.solved", (answers == fresh.solutions).all(1).mean(), ".0%", 0.02)
page.timing("slower", float(f"{seconds_by_model / seconds_by_search:.1g}"))
page.computed("loop.flops", fused.flops(model.shape, 9) / 1e6, ".0f")
page.computed("loop.theirs", counter.get_total_flops() / reported.recipe.model.loops / 1e6, ".0f")

# %% jupyter={"source_hidden": true}
page.prose("""
The solver has just got {{live.solved}} of {{live.size}} fresh puzzles. It took about {{slower}}
times as long as our backtracking search, which solves them all. One of its loops costs
{{loop.flops}} MFLOP, and a loop of the study's model costs {{loop.theirs}}. [The page on
speed](../book/reference/speed.md) has our solver's timings.

## Limits

- The ladder's savings are for one goal and one order of the changes. We think that a saving
  matters only if it is a factor of two or more.
- The ladder's runs are short. The transformer reaches the goal in about {{steps.transformer}}
  steps, and rung 4 in {{steps.symmetry}}, though the rate warms up for {{ladder.warmup}}. In the
  last four rungs, a longer run is not always a better one.
- Pair states bring a whole new network, with half the width and a third of the loops. We tried no
  smaller transformer.
- The carried state brings a whole new way to train. A step calls the model once and not twice, its
  loss is on every cell but the clues, and no puzzle comes partly solved. Puzzles are shuffled by
  every symmetry, and the input tells clues from written digits. Any of these may cause its gain.
- The rung without symmetry unties only the embeddings. Its layers still share their weights among
  all cells and digits, so it is nearly symmetric too.
- We count masked attention at the FLOPs of full attention, which is how we compute it.
- The rungs decode differently. The first four take a pass for every blank, and the rest at most
  {{ladder.loops}} loops in all. {{table.ladder}} has the cost of each.
- Our compute leaves out our pilot runs. The study's would double if we counted the second call of
  the model that its objective makes.
- An early pilot of this design was scored on samples of the public sets. So we knew that the
  hardest needed harder training puzzles, though no setting was chosen on them.
- Guessing with restarts is a kind of search, though the network alone steers it. Its accuracy grows
  with the loops allowed, so compare at equal loops.
- Our hardest validation puzzles are easier than the forum's, so nothing was tuned at that level.
  [The next chapter](transfer.ipynb) has a better solver for such puzzles.
- A rung's learning rate is {{ladder.rates}} among itself, its half and its double, for one more
  seed on validation puzzles. It serves at every budget, and restarts keep that of guesses. Some of
  those searches were nearly tied.
- In the further checks each architecture's rate is {{rates}} of three, and the finished solver
  takes half of it.
- The published figures are as the study quotes them. Seed {{shipped}}, which is {{chosen}} on
  validation puzzles, gives this page's headline and is the one that the command below uses.

## Try this

```bash
recdiff run symmetry -p guesses 0 -p loops 400
recdiff run symmetry -p goal 0.65
recdiff run symmetry -p scale quick
recdiff sudoku generate -n 100 --seed 5 | recdiff sudoku solve - --method symmetric
```
""")
