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
# # On Sudoku, one looped block matches a stack of twelve

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**Can one block, applied {{R}} times, do the work of {{R}} different blocks?** If it can, then a
problem that takes many steps of reasoning does not need a large model. It needs a small one that
runs for longer. That is the central claim of R-MDM {cite:p}`rmdm2026`, and of the study
{cite:p}`study2026` that repeated it on Sudoku.

{{holds}} A looped model of {{looped.parameters}} parameters solves
{{looped-long.solved}} of *minimal* puzzles, in which no clue can be spared. A stack of
{{stacked.parameters}} parameters, which costs the same to train and to run, solves
{{stacked-long.solved}} ({{figure.models}}). That is with one cell committed in each *pass* of the
model. In four passes, on {{size.curve}} puzzles, the looped model leads by {{early}}.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (one seed, too brief to learn much); paper, for a GPU
seed = 0  # evaluates: draws the fresh puzzles; also retrains at the scales quick and paper
samples = 50  # evaluates: fresh puzzles decoded as the page is built
full = False  # evaluates: decode 1,000 instead
passes = 8  # evaluates: for those puzzles, and in the stepper (1 to 10,000)
loops = 12  # evaluates: of the looped model, for those puzzles (1 to 512)
width = 0  # retrains: one more looped model and stack, this wide, unless it is 0 (0 to 512)
trained_loops = 0  # retrains: the same, with so many loops or blocks, unless it is 0 (0 to 64)

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from recdiff_book.experiments import by_seed
from recdiff_book.experiments import recursion as experiment
from recdiff_book.paper import evidence, figures
from recdiff_book.steppers.tokens import SudokuStepper
from recdiff_core.api import FixedPasses, arm, compare, gather
from recdiff_core.puzzles.board import completes, to_lines
from recdiff_core.puzzles.generators import generate
from recdiff_core.puzzles.mining import look_ahead, resistance
from recdiff_core.puzzles.sets import beyond_singles
from recdiff_core.puzzles.solvers import solve
from recdiff_core.runs.rates import best_rate, mean_outcome
from recdiff_core.tasks.sudoku import baselines
from recdiff_core.tasks.sudoku.denoiser import digits, fill_in, solved_by

page.begin(scale, full, seed, samples)
page.require_limits("recursion", globals())
decoding = FixedPasses(passes)
results = gather(experiment.jobs(scale, seed, width, trained_loops))
seeds = experiment.seeds(scale, seed)
trained = by_seed(results, experiment.train, scale, seeds)
recipes, PASSES = experiment.recipes(scale), experiment.PASSES
R, MODEL, FULL = recipes["looped"].model.loops, "recipe.model", experiment.full_model(scale)
UNMATCHED = ["steps", "lr", "recipe"] if scale == "paper" else []  # the study's arms differ

models = {name: trained(f"{name}, long")[0].model() for name in ("looped", "stacked")}
fresh = generate(1000 if full else samples, seed + 1).puzzles
live = {
    "looped": solved_by(models["looped"], fresh, decoding, loops),
    "stacked": solved_by(models["stacked"], fresh, decoding),
}
example = beyond_singles(generate(100, seed + 1))[:1]


def tested(name, test):
    """The result of every seed that took this test. The closest comparisons have more seeds."""
    jobs = [experiment.job(name, scale, each) for each in experiment.seeds_of(name, scale, seed)]
    return [results[job.run] for job in jobs if test in job.evaluations]


def accuracy(name, test=None):
    """(seeds,). By default at one cell a pass."""
    test = test or experiment.main(name, scale)
    return np.array([run.outcomes(test)["solved"].mean() for run in tested(name, test)])


def classical(method, test):
    puzzles = test.puzzles.load(test.size).puzzles
    return completes(puzzles, solve(puzzles, method))


main = experiment.main("looped", scale)
is_hard = ~classical("singles", main)

# %% tags=["remove-input"]
ARMS = {
    "single": "one block, once",
    "wide": "shallow and wide",
    "stacked, plain": "plain stack",
    "stacked": "stack",
    "looped": "looped",
    "narrow, long": "narrow stack, long training",
    "stacked, plain, long": "plain stack, long training",
    "stacked, long": "stack, long training",
    "looped, long": "looped, long training",
}
on_main = {label: tested(name, main) for name, label in ARMS.items()}
for name, job in experiment.reshaped(scale, seed, width, trained_loops).items():
    shape = job.run.recipe.model
    on_main[f"{ARMS[name]}, {shape.loops} deep and {shape.width} wide"] = [results[job.run]]
main_outcomes = {  # (seeds, puzzles)
    label: np.array([run.outcomes(main)["solved"] for run in runs])
    for label, runs in on_main.items()
}
page.setting("R", R)
page.setting("seeds", len(seeds))
page.setting("size", main.size, ",")
page.setting("size.curve", experiment.test(scale, 1).size, ",")
page.recorded("singles", 1 - is_hard.mean(), ".1%")
fig, ax = plt.subplots(figsize=(7, 0.8 + 0.3 * len(on_main)))
labels = [
    f"{label} ({runs[0].record['parameters'] / 1000:,.0f}k)" for label, runs in on_main.items()
]
figures.seeds(ax, labels, [outcomes.mean(1) for outcomes in main_outcomes.values()])
ax.axvline(1 - is_hard.mean(), color=figures.GREY, linestyle="--")
ax.text(1 - is_hard.mean(), -0.6, "singles, with no learning", ha="center", color=figures.GREY)
ax.set(xlim=(0, 1), xlabel="boards solved")
ax.xaxis.set_major_formatter("{x:.0%}")
looped_share, stack_share = (accuracy(name).mean() for name in ("looped, long", "stacked, long"))
has_learned = stack_share > 1 - is_hard.mean()
page.says(
    "level",
    has_learned and abs(looped_share - stack_share) < 0.02,
    "After long training, the looped model is level with a stack many times its size.",
    "These runs do not show a looped model that is level with a well-trained stack.",
)
page.figure(
    fig,
    "{{level}} Parameters are in brackets. Training is short unless a row says otherwise. Dots are"
    " seeds, and ticks their means.",
    "A row of dots for each model. With long training, the looped model and the stack lie together"
    " on the right.",
    name="models",
)

# %% jupyter={"source_hidden": true}
page.prose("""
*Singles*, the [two pencil-and-paper rules](saturation.ipynb) that fill a forced cell, solve
{{singles}} of these puzzles, and a backtracking search solves {{search}}. Unless we say otherwise,
a model commits one cell in each pass, the one of which it is surest.

Step through the loops and passes of the two long-trained models, on a puzzle that singles cannot
finish.
""")

# %% tags=["remove-input"]
page.recorded("search", classical("search", main).mean(), ".0%")
page.setting("live.size", len(fresh), ",")
page.setting("live.passes", passes)
page.setting("live.loops", loops)
for name, is_solved in live.items():
    page.computed(f"live.{name}", is_solved.mean(), ".0%", tolerance=0.045)
SudokuStepper(models, to_lines(example.puzzles), decoding.policy())

# %% jupyter={"source_hidden": true}
page.prose("""
As this page was built, both models tried {{live.size}} fresh puzzles in {{live.passes}} passes. The
looped one solved {{live.looped}} with {{live.loops}} loops, and the stack {{live.stacked}}.

## The models

The *looped* model is that of [the first chapter](method.ipynb). It has one transformer block, adds
its input again at every loop, and has a loss at every loop. We compare it with five others:

- The *stack* has a different block in place of each loop, and differs in nothing else.
- The *plain stack* is an ordinary transformer, as in the study. It reads its input once, and has
  one loss at the end.
- The *shallow and wide* model is a stack with twice the width and a quarter of the depth.
- The *narrow stack* has the stack's depth, and is narrowed until it has about as few parameters as
  the looped model.
- *One block, once* is the looped model with a single loop.

The last two cost much less to train and to run. The others cost about the same.

All train on the `full` objective. It masks the shares of cells that eight passes would meet, and
adds a loss on the bare puzzle. To learn anything on two cores, we depart from the study as
{{table.setting}} lists. One change needs explaining. On most training boards we first fill in every
cell that singles can find, so that the model practises where those rules have stalled.
""")

# %% tags=["remove-input"]


def described(at):
    short, long = (experiment.train(name, at, 0) for name in ("looped", "looped, long"))
    a, recipe = long.recipe.model, long.recipe
    optimiser = {"muon": "Muon", "adamw": "AdamW"}[long.optimiser]
    kind = " beyond singles" if recipe.puzzles.beyond_singles else ""
    return {
        "Width, loops": f"{a.width}, {a.loops}",
        "Short training, batch × steps": f"{short.recipe.batch} × {short.steps:,}",
        "Long training": f"{recipe.batch} × {long.steps:,}",
        "Optimiser, weight decay": f"{optimiser}, {long.weight_decay}",
        "Position embeddings": POSITIONS[recipe.positions],
        "Training puzzles": f"{recipe.count:,}{kind}",
        "Boards with singles filled in": f"{recipe.head_start:.0%}",
    }


POSITIONS = {"units": "row + column + box", "cells": "one for each cell"}
ours, theirs = described(scale), described("paper")
page.table(
    ("", "Here", "The study"),
    [(name, ours[name], theirs[name]) for name in ours],
    "Our setting, beside the study's. It tests a looped model with twice the loops of training, and"
    " we do so only where we say.",
    name="setting",
)


def unsolved(job, result):
    return 1 - mean_outcome("solved")(job, result)


best = {name: best_rate(jobs, unsolved) for name, jobs in experiment.search().items()}
page.best_rates(best, experiment.RATE)

# %% jupyter={"source_hidden": true}
page.prose("""
## Looped against stacked

Each model gets {{rates}} learning rate that a search finds. The search trains for the full length,
and doubles or halves the rate until neither solves more validation puzzles. Only then is the model
tested, on {{size}} puzzles that played no part in any choice.

The function `compare` gives the difference between two *arms*, or settings, with a 95% interval. It
refuses if they differ in anything but the factor that we name. (`UNMATCHED` is empty, unless you
run the study's own settings.) {{table.models}} has the main arms.
""")


# %%
def solved(name, test=None):
    """An arm: its settings, and for each seed and puzzle whether the board was solved.

    For a model of your own, `evaluate(model, test)["solved"]` gives one seed's row.
    """
    test = test or experiment.main(name, scale)
    return arm(tested(name, test), test, "solved", searched=experiment.RATES)


short = compare(solved("looped"), solved("stacked"), "recipe.model", despite=UNMATCHED)
long = compare(solved("looped, long"), solved("stacked, long"), "recipe.model", despite=UNMATCHED)

# %% tags=["hide-input"]
PLAIN, DEEP = [MODEL, "recipe.deep_supervision"], FULL.replace("looped", "stacked")
over_plain = compare(solved("looped"), solved("stacked, plain"), PLAIN, UNMATCHED)
BARE = experiment.bare_model(scale)
bare_over_plain = compare(solved(BARE), solved("stacked, plain"), PLAIN, UNMATCHED)
deep_over_wide = compare(solved(DEEP), solved("wide"), MODEL, UNMATCHED)
over_narrow = compare(solved("looped, long"), solved("narrow, long"), MODEL, UNMATCHED)
at_equal_cost = compare(solved("looped"), solved("narrow, long"), [MODEL, "steps"], UNMATCHED)
long_over_plain = compare(solved("looped, long"), solved("stacked, plain, long"), PLAIN, UNMATCHED)

# The study tests a looped model with twice the loops of training, which a stack cannot have.
as_studied, AND_LOOPS = experiment.twice_the_loops(scale), [*PLAIN, "evaluation.loops"]
short_as_studied = compare(solved(BARE, as_studied), solved("stacked, plain"), AND_LOOPS, UNMATCHED)
long_as_studied = compare(
    solved("looped, long", as_studied), solved("stacked, plain, long"), AND_LOOPS, UNMATCHED
)

# %% tags=["remove-input"]
key = {name: name.replace(", ", "-").replace(" ", "-") for name in recipes}
shown = {}
for name in recipes:
    by_each = accuracy(name)
    least = page.recorded(f"{key[name]}.least", by_each.min(), ".1%")
    most = page.recorded(f"{key[name]}.most", by_each.max(), ".1%")
    shown[name] = {
        "seeds": len(by_each),
        "solved": page.recorded(f"{key[name]}.solved", by_each.mean(), ".1%"),
        "range": f"{least} to {most}",
    }
for name in ("looped", "stacked"):
    page.recorded(f"{name}.parameters", trained(name)[0].record["parameters"])

rows = []
for label, runs in on_main.items():
    row, outcomes = label.replace(",", "").replace(" ", "-"), main_outcomes[label]
    flops = runs[0].record["cost"]["flops"]
    rows.append(
        (
            label,
            page.recorded(f"row.{row}.flops", flops / 1e12, ",.0f"),
            f"{runs[0].run.lr:g}",
            len(runs),
            page.recorded(f"row.{row}.solved", outcomes.mean(), ".1%"),
            page.recorded(f"row.{row}.hard", outcomes[:, is_hard].mean(), ".0%"),
        )
    )
page.setting("size.hard", is_hard.sum(), ",")
page.table(
    ("Model", "Training TFLOP", "Rate", "Seeds", "Solved", "Beyond singles"),
    rows,
    "Boards solved of {{size}}, at one cell a pass. The last column is for the {{size.hard}} of"
    " them that singles cannot finish.",
    name="models",
)

long_gap = evidence.gap("looped-long.over.stacked-long", long)
is_match = has_learned and long.low > -experiment.MARGIN
page.concludes("holds", is_match, "At our scale it holds.")
page.verdict(
    "substitutes",
    "reproduced" if is_match else evidence.gain(long, -experiment.MARGIN),
    "On Sudoku, a looped block does the work of a stack with many times its parameters",
    f"{page.quoted('looped.reported', '99.70%')} against"
    f" {page.quoted('stacked.reported', '94.50%')} for a plain stack with 30 times as many.",
    "{{looped-long.solved}} against {{stacked-long.solved}} for our stronger stack, after long"
    f" training: {long_gap}. We count a match if the interval rules out being"
    f" {100 * experiment.MARGIN:.0f} points worse.",
)
page.verdict(
    "sharing-short",
    evidence.gain(short_as_studied, 0.107),
    "After short training, a looped Sudoku model beats a plain stack even without injection",
    f"By {page.quoted('short.reported', '10.7')} points, at twice the trained loops.",
    f"Its lead is {evidence.gap('bare.twice.over.stacked-plain', short_as_studied)} at twice the"
    f" trained loops, and {evidence.gap('bare.over.stacked-plain', bare_over_plain)} at the trained"
    " loops. With injection, that becomes"
    f" {evidence.gap('looped.over.stacked-plain', over_plain)}, and over our stronger stack"
    f" {evidence.gap('looped.over.stacked', short)}.",
)
page.verdict(
    "sharing-long",
    evidence.gain(long_as_studied, 0.052),
    "After long training, a looped Sudoku model beats a plain stack",
    f"By {page.quoted('long.reported', '5.2')} points, at twice the trained loops.",
    f"By {evidence.gap('looped-long.twice.over.stacked-plain-long', long_as_studied)} at twice"
    " the trained loops. At the trained loops, where they cost the same to run, the lead is"
    f" {evidence.gap('looped-long.over.stacked-plain-long', long_over_plain)}.",
)
wide = recipes["wide"].model
page.verdict(
    "depth",
    evidence.gain(deep_over_wide, 0.056),
    "On Sudoku, depth beats width",
    f"By {page.quoted('depth.reported', '5.6')} points, for 32 blocks against 12 with six times"
    " the parameters.",
    f"By {evidence.gap(f'{key[DEEP]}.over.wide', deep_over_wide)} after"
    f" {trained('wide')[0].steps:,} steps, for {R} blocks against {wide.layers * wide.loops}.",
)
if scale == "paper":
    page.setting("helped", "an amount that the study's arms cannot show")
else:
    stack_over_plain = compare(solved("stacked"), solved("stacked, plain"), PLAIN)
    page.setting("helped", evidence.gap("stacked.over.stacked-plain", stack_over_plain))
page.setting("over.narrow", evidence.gap("looped-long.over.narrow-long", over_narrow))
page.setting("over.narrow.equal", evidence.gap("looped.over.narrow-long", at_equal_cost))
page.concludes(
    "sharing",
    is_match and long.low < 0 < long.high,
    "So after long training we cannot tell the looped model from the stack.",
)
page.concludes(
    "needs",
    over_narrow.low > 0 and at_equal_cost.low < 0 < at_equal_cost.high,
    "A stack as small as the looped model falls behind with the same steps, but at about equal"
    " training compute we cannot tell the two apart.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{sharing}}

{{needs}} After long training, the looped model leads the narrow stack by {{over.narrow}}. Its short
training costs about what the narrow stack's long one does, and then the lead is
{{over.narrow.equal}}.

A lead over a *plain* stack need not come from sharing at all. After short training, adding the
input again and taking a loss at every block are worth {{helped}} to a stack that shares nothing.

## Fewer passes

One cell a pass is slow, and the point of diffusion is to commit many at once. {{figure.passes}}
gives the long-trained models fewer passes.
""")

# %% tags=["hide-input"]
curves = [experiment.test(scale, K) for K in PASSES]
four = experiment.test(scale, 4)
early = compare(solved("looped, long", four), solved("stacked, long", four), MODEL, UNMATCHED)


def on_shared_puzzles(name, tests, column="solved"):
    """(tests, seeds): the mean of each of the first seeds, on the puzzles that all tests have."""
    size, runs = experiment.test(scale, 1).size, trained(name)
    return np.array([[run.outcomes(test)[column][:size].mean() for run in runs] for test in tests])


def inference_gflop(name, test):
    a = recipes[name].model
    block = 2 * 81 * a.width * (12 * a.width + 2 * 81)  # FLOPs
    return trained(name)[0].outcomes(test)["passes"].mean() * a.loops * a.layers * block / 1e9


# %% tags=["remove-input"]
LONG_TRAINED = {  # each arm's label, marker and colour
    "looped, long": ("looped", "o", figures.BLUE),
    "stacked, long": ("stack", "s", figures.ORANGE),
    "stacked, plain, long": ("plain stack", "^", figures.RED),
    "narrow, long": ("narrow stack", "v", figures.GREEN),
}
fig, (by_passes, by_cost) = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
for name, (label, marker, colour) in LONG_TRAINED.items():
    shares = on_shared_puzzles(name, curves)
    costs = [inference_gflop(name, test) for test in curves]
    figures.curve(by_passes, PASSES, shares, label, marker, color=colour)
    figures.curve(by_cost, costs, shares, label, marker, color=colour)
figures.log_axis(by_passes, PASSES, "passes allowed")
by_cost.set(xscale="log", xlabel="GFLOP a puzzle")
figures.percent(by_passes, "boards solved")
figures.legend(fig, by_passes)
page.setting("early", evidence.gap("looped-long.over.stacked-long.4", early))
page.says(
    "fewer",
    early.low > 0,
    "With few passes, the looped model leads the stack.",
    "With few passes, these runs do not show the looped model ahead.",
)
page.figure(
    fig,
    "{{fewer}} The right panel has the same points against their cost. Small dots are the"
    " first {{seeds}} seeds, on {{size.curve}} puzzles.",
    "Boards solved against passes, and against inference FLOPs, for four models.",
    name="passes",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## More loops than in training

A stack has a fixed depth, but a shared block can be applied any number of times. The study found
that twice the loops of training help, and credits the loss at every loop. {{figure.loops}} shows
that the answer depends on the passes.
""")

# %% tags=["hide-input"]


def gain_from_twice(name):
    once, twice = (solved(name, experiment.at_depth(scale, depth)) for depth in (1, 2))
    return compare(twice, once, "evaluation.loops", paired=True)


LAST_LOOP, LAST_LOOP_LONG = "looped, last loop", "looped, last loop, long"
DOUBLED = ("looped, long", "looped", LAST_LOOP, LAST_LOOP_LONG)
twice = {name: gain_from_twice(name) for name in DOUBLED}
doubled_main = solved("looped, long", as_studied)
twice_in_main = compare(doubled_main, solved("looped, long"), "evaluation.loops", paired=True)

once = experiment.one_pass(scale)
in_8_passes = [experiment.at_depth(scale, depth) for depth in experiment.DEPTHS]
by_loops = on_shared_puzzles("looped, long", in_8_passes)
usual_pass, deep_pass = on_shared_puzzles("looped, long", [experiment.test(scale, 1), once])

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 2.8))
at = [round(R * depth) for depth in experiment.DEPTHS]
figures.curve(ax, at, by_loops, "8 passes")
figures.curve(ax, [R, once.loops], [usual_pass, deep_pass], "1 pass", "s", linestyle="")
ax.axvline(R, color=figures.GREY, linewidth=1)
figures.log_axis(ax, sorted({*at, once.loops}), "loops in each pass")
figures.percent(ax, "boards solved")
ax.legend(loc="upper left")
page.setting("once.loops", once.loops)
page.recorded("usual.pass", usual_pass.mean(), ".0%")
page.recorded("deep.pass", deep_pass.mean(), ".0%")
page.concludes(
    "more.loops",
    deep_pass.min() > usual_pass.max() and twice_in_main.high < 0,
    "More loops than in training help a single pass, and hurt when there are many passes.",
)
page.figure(
    fig,
    "{{more.loops}} The grey line marks the loops of training. Small dots are the first {{seeds}}"
    " long-trained seeds, on {{size.curve}} puzzles.",
    "Boards solved against loops at inference, a line for eight passes and two points for one.",
    name="loops",
)
worth = {name: evidence.gap(f"{key[name]}.twice", found) for name, found in twice.items()}
page.verdict(
    "extrapolation",
    evidence.gain(twice["looped, long"], 0.011),
    "Decoded in several passes, a looped Sudoku model gains from twice the loops of its training",
    f"From {page.quoted('twice.reported', '98.3% to 99.4%')}. At four times, one seed of two falls"
    f" to {page.quoted('four.reported', '39.7%')}. It does not give the passes, but these figures"
    " are above those for one.",
    f"In 8 passes, twice the loops are worth {worth['looped, long']} after long training, and"
    f" {worth['looped']} after short. At one cell a pass, after long training, they are"
    f" worth {evidence.gap('looped-long.twice.main', twice_in_main)}. But a single pass goes from"
    " {{usual.pass}} with {{R}} loops to {{deep.pass}} with {{once.loops}}, on {{size.curve}}"
    " puzzles.",
)
page.verdict(
    "iterable",
    evidence.both(*(evidence.no_gain(twice[name], 0.011) for name in (LAST_LOOP, LAST_LOOP_LONG))),
    "More loops help only a model that was trained with a loss at every loop",
    "Given as the reason for that gain, with no test.",
    f"With a loss at the last loop only, twice the loops are worth {worth[LAST_LOOP]} in 8 passes"
    f" after short training, and {worth[LAST_LOOP_LONG]} after long.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
Loops and passes both repeat the block, but they are not alike. A loop may revise any guess, and
what a pass commits is final. So more passes can fail where fewer succeed, if one of them commits a
wrong digit. {{figure.boards}} shows both on one puzzle.
""")

# %% tags=["hide-input"]
more_loops = [(1, round(R * depth)) for depth in (1 / 8, 1 / 2, 1, 2)]
more_passes = [(K, R) for K in (2, 4, 16, 61)]
boards = {
    (K, r): digits(fill_in(models["looped"], example.puzzles, FixedPasses(K), r).x)[0]
    for K, r in more_loops + more_passes
}

# %% tags=["remove-input"]
fig, axes = plt.subplots(2, 4, figsize=(7, 3.9))
for ax, (K, r) in zip(axes.flat, more_loops + more_passes, strict=True):
    with plt.rc_context({"font.size": 7}):
        figures.board(ax, example.puzzles[0], boards[K, r], example.solutions[0])
    ax.set_title(f"{figures.plural(K, 'pass')}, {figures.plural(r, 'loop')}")
page.figure(
    fig,
    "The looped model on the stepper's puzzle, with more loops above and more passes below. Wrong"
    " cells are white on orange.",
    "Eight Sudoku boards, by loops in the top row and by passes in the bottom row.",
    name="boards",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Further checks

### Which parts of the recipe matter?

Each row of {{table.ablations}} changes one thing in the looped model. The model without injection
has its own search for a rate, since [that can decide the comparison](injection.ipynb). The others
keep the looped model's. The objective `full` calls the model twice a step. So the usual objective,
`mdlm`, gets twice the batch, which makes their compute equal.
""")

# %% tags=["hide-input"]
OBJECTIVE = ["recipe.objective"] if scale == "paper" else ["recipe.objective", "recipe.batch"]
MDLM, POSITIONED, UNINJECTED = "looped, mdlm", "looped, other positions", "looped, no injection"
SUPERVISION = "recipe.deep_supervision"
lost = {  # paired where the arms start from the same weights, and have the same seeds
    LAST_LOOP: compare(solved(FULL), solved(LAST_LOOP), SUPERVISION, UNMATCHED, paired=True),
    MDLM: compare(solved(FULL), solved(MDLM), OBJECTIVE, UNMATCHED, paired=True),
    UNINJECTED: compare(solved(FULL), solved(UNINJECTED), MODEL, UNMATCHED),
    POSITIONED: compare(solved(FULL), solved(POSITIONED), "recipe.positions", UNMATCHED),
}
lost_long = compare(solved("looped, long"), solved(LAST_LOOP_LONG), SUPERVISION, paired=True)
lost_as_studied = compare(
    doubled_main, solved(LAST_LOOP_LONG, as_studied), SUPERVISION, paired=True
)
eight = experiment.at_depth(scale, 1)
lost_in_8_passes = compare(
    solved(FULL, eight), solved(MDLM, eight), OBJECTIVE, UNMATCHED, paired=True
)

# %% tags=["remove-input"]
gaps = {name: evidence.gap(f"{key[FULL]}.over.{key[name]}", found) for name, found in lost.items()}
gaps[LAST_LOOP_LONG] = evidence.gap("looped-long.over.looped-last-loop-long", lost_long)
rows = [
    (FULL, "short training"),
    (LAST_LOOP, "– loss at the last loop only"),
    (MDLM, "– objective mdlm"),
    (UNINJECTED, "– no injection"),
    (POSITIONED, f"– positions: {POSITIONS[recipes[POSITIONED].positions]}"),
    ("looped, long", "long training"),
    (LAST_LOOP_LONG, "– loss at the last loop only"),
]
page.table(
    ("Looped model", "Seeds", "Solved, worst to best seed", "Points lost"),
    [
        (label, shown[name]["seeds"], shown[name]["range"], gaps.get(name, ""))
        for name, label in rows
    ],
    "What the looped model loses when one part of its recipe is changed.",
    name="ablations",
)
page.verdict(
    "deep-supervision",
    evidence.gain(lost_as_studied, 0.0195),
    "On Sudoku, with more loops than in training, a loss at every loop beats one at the last",
    f"By {page.quoted('supervision.reported', '1.95')} points, at twice the trained loops.",
    f"After long training it is worth {evidence.gap('supervision.twice', lost_as_studied)} at twice"
    f" the trained loops. At the trained loops it is worth {gaps[LAST_LOOP_LONG]}, and after short"
    f" training {gaps[LAST_LOOP]}.",
)
page.verdict(
    "objective",
    evidence.gain(lost[MDLM], 0.0315),
    "On Sudoku, the full objective beats the usual one, MDLM",
    f"By {page.quoted('objective.reported', '3.15')} points, with twice the FLOPs to train, and at"
    " twice the trained loops.",
    f"It is worth {gaps[MDLM]} at equal FLOPs and the trained loops, and in 8 passes"
    f" {evidence.gap(f'{key[FULL]}.over.looped-mdlm.8', lost_in_8_passes)}.",
)
page.concludes(
    "injection",
    lost[UNINJECTED].low > 0,
    "With so little training, it helps a great deal to add the input at every loop.",
)
page.concludes(
    "positions",
    lost[POSITIONED].low > 0 and recipes[FULL].positions == "units",
    "So does telling the model which cells share a row, a column or a box, at a rate that was"
    " chosen that way. With its far longer training, the study does well with neither.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{injection}} {{positions}}

### Which puzzles does it fail?

{{figure.grades}} groups the test puzzles by the simplest technique that solves them. *Locked
candidates* is the next rule after singles: a digit that must lie where a box meets a line is ruled
out of the rest of both. The other puzzles need a guess. We try each open digit, and see whether
those rules then prove it right or wrong. The guess is *quick* if under about a fifth of the trials
settle nothing, *slow* if over about two fifths do, and otherwise *middling*.
""")

# %% tags=["hide-input"]
puzzles = main.puzzles.load(main.size).puzzles
needs_guess = look_ahead(puzzles).any(1)
guess_grade = 2 + np.digitize(resistance(puzzles), (0.25, 0.75))
grade = np.select([~is_hard, ~needs_guess], [0, 1], guess_grade)  # the simplest that solves it
grades = np.unique(grade)

# %% tags=["remove-input"]
GRADES = ("singles", "locked\ncandidates", "quick\nguess", "middling\nguess", "slow\nguess")
fig, ax = plt.subplots(figsize=(7, 3.2))
for name, (label, marker, colour) in LONG_TRAINED.items():
    shares = [solved(name).outcomes[:, grade == g].mean(1) for g in grades]
    figures.curve(ax, grades, shares, label, marker, color=colour)
ax.set_xticks(grades, [f"{GRADES[g]} ({(grade == g).sum()})" for g in grades])
figures.percent(ax, "boards solved")
figures.legend(fig, ax)
by_grade = [solved("looped, long").outcomes[:, grade == g].mean() for g in grades]
page.concludes(
    "by.hand", (np.diff(by_grade) < 0).all(), "What is hard by hand is hard for a model."
)
page.figure(
    fig,
    "{{by.hand}} All four have long training. The number of puzzles is in brackets, and small dots"
    " are seeds.",
    "Boards solved against five grades of difficulty, for four models.",
    name="grades",
)
as_named, renamed = on_shared_puzzles("looped, long", [main, experiment.best(scale)])
page.recorded("as.named", as_named.mean(), ".1%")
page.recorded("best", renamed.mean(), ".1%")

# %% jupyter={"source_hidden": true}
page.prose("""
Some failures are accidents of naming. Swapping every 1 with every 2 leaves a puzzle the same, yet
can change the looped model's answer. On {{size.curve}} puzzles, averaging its logits over five such
renamings takes its first long-trained seeds from {{as.named}} to {{best}}. [A later
chapter](symmetry.ipynb) builds that symmetry in.

### Does it need diffusion?

The study tried two other kinds of model, and both failed. One was the recurrent classifier of Yang
et al. {cite:p}`yang2023`, which goes from the puzzle straight to every digit, with no masking. They
publish {{yang.published}} on another set of puzzles, and the study's copy solved
{{classifier.reported}} on average, even when it was decoded in passes like a denoiser. The study
blames its own loss, which counted the clues as well as the blanks. That is one flag here:
""")

# %% tags=["remove-input"]
page.quoted("classifier.reported", "31%")
page.quoted("yang.published", "99.5%")
page.source(baselines.Classifier)

# %% jupyter={"source_hidden": true}
page.prose("""
Our classifier is the looped network, trained with the same FLOPs a step. Yang et al.'s network
reads its input only once, so one arm has no injection. The other kind of model is autoregressive: a
stack that reads the puzzle, and then writes all 81 cells from left to right. {{table.baselines}}
compares them.
""")

# %% tags=["hide-input"]
LEARNERS = {
    FULL: "looped diffusion",
    "classifier": "classifier",
    "classifier, all cells": "classifier, all cells",
    "classifier, no injection": "classifier, no injection",
    "autoregressive": "autoregressive",
}
losses = {}  # for each seed, over the last tenth of training
for name in LEARNERS:
    terms = 2 if recipes[name].objective.t1_term else 1
    losses[name] = [np.mean(run.record["loss"][-5:], 0)[1] / terms for run in trained(name)]
on_minimal = {name: accuracy(name)[: len(seeds)].mean() for name in LEARNERS}
on_easy = {name: accuracy(name, experiment.easy(name, scale)).mean() for name in LEARNERS}
in_one_pass = {
    name: accuracy(name, experiment.test(scale, 1)).mean()
    for name in LEARNERS
    if name != "autoregressive"
}

# %% tags=["remove-input"]
for name in LEARNERS:
    shown[name]["loss"] = page.recorded(f"{key[name]}.loss", np.mean(losses[name]), ".2f")
    shown[name]["minimal"] = page.recorded(f"{key[name]}.minimal", on_minimal[name], ".1%")
    shown[name]["easy"] = page.recorded(f"{key[name]}.easy", on_easy[name], ".1%")
for name, share in in_one_pass.items():
    shown[name]["once"] = page.recorded(f"{key[name]}.once", share, ".1%")
columns = ("loss", "minimal", "once", "easy")
page.table(
    ("Model", "Training loss", "Minimal", "Minimal, one pass", "Easy"),
    [(label, *(shown[name].get(c, "–") for c in columns)) for name, label in LEARNERS.items()],
    "The first {{seeds}} seeds of each model, after short training. The loss does not rank them,"
    " since each averages it over different cells. Easy puzzles are like the standard benchmark's."
    " They get one pass, except that the autoregressive model always writes one cell at a time.",
    name="baselines",
)

# %% [markdown]
# The autoregressive model's loss is low because it counts the clues, and cells that follow from the
# true cells before them. When it decodes, it must fill the first blank first, however hard that is.
# But it also fails most easy puzzles, so it may simply need more training.

# %% tags=["hide-input"]
AR, classifier = "autoregressive", solved("classifier")
blanks_only = compare(classifier, solved("classifier, all cells"), "recipe.all_cells", UNMATCHED)
injected = compare(classifier, solved("classifier, no injection"), MODEL, UNMATCHED)
KIND = ["recipe.kind", "recipe.all_cells", *OBJECTIVE]
diffusion = arm(trained(FULL), main, "solved", searched=experiment.RATES)  # the same seeds
over_diffusion = compare(classifier, diffusion, KIND, UNMATCHED)

# %% tags=["remove-input"]
page.verdict(
    "low-loss",
    "not tested",
    "On Sudoku, autoregression reaches a lower loss than diffusion and solves almost nothing",
    f"Losses of {page.quoted('losses.reported', '0.049 and 0.15')};"
    f" {page.quoted('ar.reported', '0.15%')} solved,"
    " against {{looped.reported}}.",
    f"Losses of {shown[AR]['loss']} and {shown[FULL]['loss']}; {shown[AR]['minimal']} solved,"
    f" against {shown[FULL]['minimal']}. But our autoregressive model solves only"
    f" {shown[AR]['easy']} of easy puzzles, and a model that failed to learn is no baseline.",
)
blanks_gap = evidence.gap("classifier.over.classifier-all-cells", blanks_only)
SHORTFALL = 0.685  # the study's 31% against Yang et al.'s 99.5%
page.verdict(
    "all-cell-loss",
    "not reproduced" if blanks_only.high < SHORTFALL else evidence.gain(blanks_only, SHORTFALL),
    "The recurrent classifier fails because its loss counts the clues",
    "Given as the reason for {{classifier.reported}}, the mean of four runs from"
    f" {page.quoted('classifier.range', '6.6% to 55.1%')}.",
    "Decoded one cell a pass, ours solves {{classifier-all-cells.solved}} with the clues counted."
    f" Leaving them out is worth {blanks_gap}, where the study has {100 * SHORTFALL:.1f} points to"
    " explain.",
)
page.setting("injected", evidence.gap("classifier.over.classifier-no-injection", injected))
page.setting("direct", evidence.gap(f"classifier.over.{key[FULL]}", over_diffusion))
page.concludes(
    "classifier.works",
    has_learned and over_diffusion.low > -experiment.MARGIN,
    "So with our position embeddings and training boards, the classifier does no worse than"
    " diffusion.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{classifier.works}} Its lead is {{direct}}, and we did not train it long. Yang et al. use a single
pass, and we have not tried that with more than {{R}} loops. Injection is worth {{injected}} to the
classifier, at a rate that was chosen with injection.

### Letting the model choose its passes

An [entropy budget](total_correlation.ipynb) commits the surest cells until their entropies add up
to a limit, so an unsure model takes more passes. The rule is meant to guard against dependence
among the cells of a pass. The study found that it loses on easy puzzles, and explained that a
puzzle with one solution has no dependence. Yet it expected harder puzzles to differ.
{{figure.budget}} tests that.
""")


# %% tags=["hide-input"]
RULES = {"fixed passes": curves, "entropy budget": experiment.budgeted(scale)}
spent, right = {}, {}
for rule, tests in RULES.items():
    spent[rule] = on_shared_puzzles("looped, long", tests, "passes").mean(1)
    right[rule] = on_shared_puzzles("looped, long", tests)

# The budget nearest to 8 passes, against the fixed passes that are nearest to it in cost.
budget = np.abs(np.log(spent["entropy budget"] / 8)).argmin()
fixed = np.abs(np.log(spent["fixed passes"] / spent["entropy budget"][budget])).argmin()
adaptive = compare(
    solved("looped, long", RULES["entropy budget"][budget]),
    solved("looped, long", RULES["fixed passes"][fixed]),
    "evaluation.decoding",
    paired=True,
)

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 2.6))
for rule, marker in zip(RULES, "os", strict=True):
    figures.curve(ax, spent[rule], right[rule], rule, marker)
figures.log_axis(ax, PASSES, "mean passes")
figures.percent(ax, "boards solved")
ax.legend(loc="lower right")
page.concludes("budget.gains", adaptive.low > 0, "A small entropy budget beats fixed passes.")
page.figure(
    fig,
    "{{budget.gains}} Larger budgets are further left. This is the looped model after long"
    " training, on {{size.curve}} puzzles, and small dots are seeds.",
    "Boards solved against mean passes, for two rules whose curves cross.",
    name="budget",
)
page.verdict(
    "entropy-budget",
    evidence.gain(adaptive, 0.02),
    "On harder puzzles, the rule by which a Sudoku is decoded matters",
    "Expected, and left untested.",
    f"On minimal puzzles a budget of {experiment.BUDGETS[budget]:g} nats beats fixed passes by"
    f" {evidence.gap('budget', adaptive)}, with"
    f" {page.recorded('budget.passes', spent['entropy budget'][budget], '.1f')} passes on"
    f" average against {page.recorded('fixed.passes', spent['fixed passes'][fixed], '.1f')}.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
Only a perfect model can lose nothing by committing many cells at once. Ours is often unsure, and
can gain by taking more passes there.

### Training on easy puzzles

The standard benchmark, SATNet's, is easy. Our looped model solves {{easy.once}} of such puzzles in
one pass, even after short training. {{figure.easy}} asks the reverse, which the study left
unfinished: how far does a model get that has seen only easy puzzles? Its training boards have no
singles filled in, which would finish them.
""")

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 2.6))
stripped = experiment.by_clues(scale)
TRAINED_ON = {"looped, easy": ("trained on easy", "o"), "looped": ("trained on hard", "s")}
for name, (label, marker) in TRAINED_ON.items():
    figures.curve(ax, range(4), [accuracy(name, test) for test in stripped], label, marker)
by_singles = [classical("singles", test).mean() for test in stripped]
ax.plot(by_singles, "--", color=figures.GREY, label="singles")
ax.set_xticks(range(4), ["easy", *(f"{clues} clues" for clues in experiment.CLUES)])
ax.legend(loc="lower left")
figures.percent(ax, "boards solved")
page.setting("easy.once", shown[FULL]["easy"])
page.recorded("looped.first", accuracy("looped")[: len(seeds)].mean(), ".1%")
page.recorded("singles.22", by_singles[-1], ".0%")
page.recorded("easy.satnet", accuracy("looped, easy", stripped[0]).mean(), ".0%")
page.recorded("easy.22", accuracy("looped, easy", stripped[-1]).mean(), ".0%")
page.figure(
    fig,
    "A model that was trained on easy puzzles solves {{easy.satnet}} of those, and {{easy.22}} of"
    " puzzles with 22 clues, where singles solve {{singles.22}}. Both models have short training"
    " and 16 passes. Small dots are the first {{seeds}} seeds.",
    "Boards solved as clues are taken away, for two models and for singles.",
    name="easy",
)

# %% [markdown]
# ### Claims that we leave open

# %% tags=["remove-input"]
page.recorded("long.once", accuracy("looped, long", once), ".0%")
page.verdict(
    "one-pass",
    "not tested",
    "A looped model solves nearly every minimal puzzle in one pass",
    f"{page.quoted('once.reported', '97.35%')}, with 64 loops.",
    "Our first long-trained seeds solve {{long.once}} of {{size}} in one pass of {{once.loops}}"
    " loops. But they have about a thousandth of the study's training, so that says little about"
    " its model.",
)
page.verdict(
    "entropy-budget-easy",
    "not tested",
    "On easy puzzles, an entropy budget loses to a fixed number of passes",
    f"By {page.quoted('budget.reported', '0.35 to 1.40')} points, on SATNet's puzzles.",
    "Our model solves {{easy.once}} of such puzzles in one pass, which leaves nothing to compare.",
)
page.verdict(
    "flat",
    "not tested",
    "A looped model's accuracy does not depend on the number of clues",
    f"{page.quoted('flat.reported', '99% to 100%')} from 22 to 27 clues.",
    "That describes a model at the ceiling, which ours is not. We grade puzzles by the technique"
    " that they need.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Limits

- Our long training is about a thousandth of the study's FLOPs. An effect at this scale need not
  hold at theirs.
- We did not give the narrow stack the FLOPs of the looped model's long training, or try another
  shape of that size. After short training it solves {{narrow.solved}}.
- Short arms choose their rate with three seeds, and long ones with one. A first search gave short
  arms one seed too, and chose a rate that was too high for the others. We saw that on test puzzles,
  so we searched again and drew new ones.
- The seeds that chose a rate are tested too, and may flatter it. After short training, the looped
  model's first {{seeds}} solve {{looped.first}}, and all of them {{looped.solved}}.
- The long-trained plain stack had three seeds at first, which left its verdict open, so we gave it
  as many as the looped model. After that second look, its intervals are a little too narrow.
- We chose the rest of the setting by trying the looped model, which may favour it.
- The classifier has no dropout, and a small part of Yang et al.'s training. We test the study's
  explanation, and not their published figure.
- We know R-MDM from its abstract and at second hand, and claim nothing on its benchmark.

## Try this

```bash
recdiff run recursion -p loops 24 -p passes 4
recdiff run recursion -p width 32 -p trained_loops 6
recdiff run recursion -p scale quick
```
""")
