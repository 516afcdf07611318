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
# # An unequal batch size can manufacture a gain

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**When a new design wins, was it the design?** A looped network can be given its input again at
every loop, which is called *input injection*. The study {cite:p}`study2026` first reported that
injection gains {{retracted}} points on Sudoku. It then retracted that, since the model with
injection had also had four times the batch. The mistake is easy to make, and no headline number
shows it.

We make it on purpose. On the harder of our {{side}} puzzles, four times the batch gains {{larger}}
points, which is as large as the retracted figure ({{figure.manufactured}}). We then match the
batches, and meet a second trap. When the model must fill every cell at once, injection gains
{{own.gap}} points with each side at its best learning rate, and {{lowest.gap}} if they share a low
one. With longer training it gains {{long.once}}. Along the way we use `compare`, a function that
refuses an unequal comparison.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (one seed, a third of the steps); paper, for a GPU
seed = 0  # evaluates: draws the fresh puzzles; also retrains at the scales quick and paper
samples = 200  # evaluates: fresh puzzles decoded as the page is built
full = False  # evaluates: decode 1,000 instead
passes = 1  # evaluates: for those puzzles, and in the stepper (1 to 10,000)
loops = 8  # evaluates: for those puzzles (1 to 512)
lr = 0.0  # retrains: one more learning rate for both sides, unless it is 0 (0.0 to 1.0)

# %% tags=["hide-input"]
from itertools import combinations, product

import matplotlib.pyplot as plt
import numpy as np

from recdiff_book.experiments import by_seed
from recdiff_book.experiments import injection as experiment
from recdiff_book.paper import evidence, figures
from recdiff_book.steppers.tokens import SudokuStepper
from recdiff_core.api import Arm, FixedPasses, Transformer, Unmatched, arm, compare, gather
from recdiff_core.puzzles.board import clues, to_lines
from recdiff_core.puzzles.generators import generate
from recdiff_core.runs.rates import best_rate
from recdiff_core.tasks.sudoku.denoiser import solved_by

page.begin(scale, full, seed, samples)
page.require_limits("injection", globals())
decoding = FixedPasses(passes)
results = gather(experiment.jobs(scale, seed, lr))
seeds, PASSES = experiment.seeds(scale, seed, experiment.SEEDS), experiment.passes(scale)
recipe, LAST = experiment.base(scale), PASSES[-1]
LARGER = experiment.UNMATCHED
INJECT, STEP = "recipe.model.inject", "recipe.model.step_embedding"
SIDES = {"neither": "without injection", "inject": "with injection"}
trained = by_seed(results, experiment.train, scale, seeds)

models = {label: trained(name)[0].model() for name, label in SIDES.items()}
fresh = generate(1000 if full else samples, seed + 1, side=recipe.puzzles.side).puzzles
without, with_it = (solved_by(model, fresh, decoding, loops) for model in models.values())


def accuracy(name, K, **how):
    """(seeds,): the share of boards that K passes solve."""
    test = experiment.test(scale, K, **how)
    return np.array([run.outcomes(test)["solved"].mean() for run in trained(name)])


# %% tags=["remove-input"]
page.quoted("retracted", "5.60")
page.setting("seeds", len(seeds))
page.setting("last", LAST)
names = {"neither": "no injection", "inject": "injection", LARGER: "injection, 4× the batch"}
fig, ax = plt.subplots(figsize=(7, 1.7))
figures.seeds(ax, list(names.values()), [accuracy(name, LAST, hard=True) for name in names])
ax.set_xlabel("boards solved at one cell a pass")
ax.xaxis.set_major_formatter("{x:.0%}")
page.figure(
    fig,
    "The retracted comparison sets the bottom row against the top, and so credits injection with"
    " what the batch did too. The batch alone is the bottom row against the middle, and the top row"
    " also has a lower learning rate. The puzzles are those that singles cannot finish. Dots are"
    " seeds, and ticks their means.",
    "Three rows of dots, one for each arm.",
    name="manufactured",
)

# %% jupyter={"source_hidden": true}
page.prose(r"""
## Two ways to remind a loop

A looped denoiser applies one block again and again, so something may have to keep it on course.
Injection adds the embedded board $e$ before each later loop. A *step embedding*, as in R-MDM
{cite:p}`rmdm2026`, adds a learned vector $v_r$ that says which loop this is. With both,

$$\begin{aligned} h_1 &= \mathrm{Block}(e + v_1), \\
h_r &= \mathrm{Block}(h_{r-1} + e + v_r). \end{aligned}$$
""")

# %% tags=["remove-input"]
page.source(Transformer.states)

# %% tags=["remove-input"]
first = trained("inject")[0]
page.setting("side", f"{recipe.puzzles.side}×{recipe.puzzles.side}")
page.setting("loops", recipe.model.loops)
page.setting("steps", first.run.steps, ",")
page.setting("batch", recipe.batch)
page.setting("size", experiment.test(scale, 1).size, ",")
page.recorded("parameters", first.record["parameters"])
page.timing("seconds", first.record["cost"]["cpu_seconds"])
best = {name: best_rate(jobs) for name, jobs in experiment.search().items()}
page.best_rates(best, experiment.RATE)
for name in SIDES:
    page.setting(f"rate.{name}", trained(name)[0].run.lr)
page.setting("searched", f"{experiment.RATES[0]} to {experiment.RATES[-1]}")

# %% jupyter={"source_hidden": true}
page.prose("""
A *pass* runs all the loops and then fills in some cells, so with one pass a model must fill them
all at once. We use {{side}} puzzles from which no clue can be spared, since on 9×9 a model of our
size solves next to nothing in one pass.

Each model has {{loops}} loops and {{parameters}} parameters. It trains for {{steps}} steps of
{{batch}} boards, which takes {{seconds}} seconds. Half of those boards show the clues alone, as the
first pass does. An *arm*, or setting, is tested on {{size}} puzzles, and has {{seeds}} seeds unless
we say otherwise. The learning rate is {{rate.inject}} with injection and {{rate.neither}}
without, as the same search on one seed chose.

Step through the loops of two of these models, with and without injection.
""")

# %% tags=["remove-input"]
STYLES = {
    "neither": {"marker": "o", "color": figures.ORANGE},
    "inject": {"marker": "s", "color": figures.BLUE},
}
page.setting("live.size", len(fresh), ",")
page.setting("live.how", f"{figures.plural(passes, 'pass')} of {loops} loops")
page.computed("live.without", without.mean(), ".0%", tolerance=0.02)
page.computed("live.with", with_it.mean(), ".0%", tolerance=0.02)
SudokuStepper(models, to_lines(fresh[:1]), decoding.policy())

# %% jupyter={"source_hidden": true}
page.prose("""
In {{live.how}}, the model without injection has just solved {{live.without}} of {{live.size}} fresh
puzzles. The one with injection, and its higher learning rate, solved {{live.with}}.

## Manufacturing the gain

To compare two arms, we give `compare` their settings and their outcomes, and name the factor under
test. Here is the retracted comparison. It uses puzzles that [singles](saturation.ipynb), the two
simplest rules of Sudoku, cannot finish.
""")


# %%
def solved(name, K, **how):
    """An arm: its settings, and for each seed and puzzle whether K passes solved the board.

    For a model of your own, `evaluate(model, test)["solved"]` gives one seed's row.
    """
    test = experiment.test(scale, K, **how)
    return arm(trained(name), test, "solved", searched=experiment.RATES)


lavish, plain = solved(LARGER, LAST, hard=True), solved("neither", LAST, hard=True)
try:
    compare(lavish, plain, factor=INJECT)
except Unmatched as refusal:
    print("Refused:", refusal)

# %% [markdown]
# It lets the two learning rates pass, because `searched` tells it that one search chose both. To
# get a number anyway, you have to name what you are ignoring, and the result says so.

# %%
print(compare(lavish, plain, factor=INJECT, despite=["recipe.batch"]))

# %% tags=["hide-input"]
made = compare(lavish, plain, INJECT, ["recipe.batch"])
batch = compare(lavish, solved("inject", LAST, hard=True), "recipe.batch")

# %% tags=["remove-input"]
page.verdict(
    "manufactured",
    evidence.gain(batch, 0.056),
    "Four times the batch is enough to make the retracted gain",
    "{{retracted}} points with unequal batches, and"
    f" {page.quoted('many.reported', '+0.05')} in a second test, with equal batches and steps and a"
    " step embedding.",
    f"With injection on both sides, the larger batch gains {evidence.gap('larger', batch)}. The"
    f" unequal comparison, with a higher learning rate too, shows {evidence.gap('made', made)}.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## The learning rate is a second trap

Now the batches are equal. The study's matched test gave both sides one learning rate, so we do
that too, at each of several rates ({{figure.rates}}). The models get a single pass, in which the
loops must do everything. Each arm has {{rate.seeds}} seeds, and we compare them seed for seed.
""")

# %%
seeds_at = experiment.seeds_by_rate(scale, seed, lr)


def at_rate(name, rate, depth=1):
    """An arm in one pass. `depth` multiplies the loops of training."""
    runs = by_seed(results, experiment.at_rate, scale, seeds_at[rate])(name, lr=rate)
    return arm(runs, experiment.test(scale, 1, depth), "solved", searched=experiment.RATES)


def worth(rate, depth=1):
    with_it, without = at_rate("inject", rate, depth), at_rate("neither", rate, depth)
    return compare(with_it, without, factor=INJECT, paired=True)


gain_at = {rate: worth(rate) for rate in seeds_at}

# %% tags=["remove-input"]
rates, middle = list(seeds_at), experiment.middle_rate(scale)
fig, axes = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
for ax, depth in zip(axes, (1, 2), strict=True):
    for name, label in SIDES.items():
        shares = [at_rate(name, rate, depth).outcomes.mean(1) for rate in rates]
        figures.curve(ax, rates, shares, label, **STYLES[name])
    figures.log_axis(ax, rates, "learning rate")
    ax.set_title(f"{depth * recipe.model.loops} loops" + (", as in training" if depth == 1 else ""))
figures.percent(axes[0], "boards solved in one pass")
figures.legend(fig, ax)
page.says(
    "depends",
    gain_at[rates[0]].high < gain_at[rates[-1]].low,
    "Injection is worth more at a higher learning rate.",
    "These runs do not show that injection is worth more at a higher learning rate.",
)
page.figure(
    fig,
    "{{depends}} The study decodes with twice the loops of training, as on the right. Lines are"
    " means, and small dots seeds.",
    "Boards solved in one pass against the learning rate, with and without injection.",
    name="rates",
)
rows = []
for rate in rates:
    means = [
        page.recorded(f"{name}.at.{rate}", at_rate(name, rate).outcomes.mean(), ".1%")
        for name in SIDES
    ]
    gaps = [evidence.gap(f"at.{rate}.depth.{d}", worth(rate, d), unit="") for d in (1, 2)]
    rows.append((rate, len(seeds_at[rate]), *means, *gaps))
page.table(
    ("Rate", "Seeds", "Without", "With", "Gain, points", "Gain at twice the loops"),
    rows,
    "Boards solved in one pass, without injection and with it. Brackets hold 95% intervals.",
    name="rates",
)
page.setting("rate.seeds", len(seeds_at[middle]))
page.setting("middle", middle)
page.setting("lowest", evidence.gap("lowest.gap", gain_at[rates[0]]))

# %% tags=["hide-input"]
own = {name: best_rate(experiment.at_common_rates(name, scale, seed)) for name in SIDES}
own_arms = at_rate("inject", own["inject"]), at_rate("neither", own["neither"])
at_own_rates = compare(*own_arms, INJECT, paired=True)
at_every_rate = all(gain.low > 0 for gain in gain_at.values())

# %% tags=["remove-input"]
for name in SIDES:
    page.recorded(f"own.{name}", own[name], "g")

# %% jupyter={"source_hidden": true}
page.prose("""
So the answer at one shared rate depends on who chose it ({{table.rates}}). Much of the gain at the
highest rate is only that the model without injection fails to learn there. A fairer test gives each
side the same search for its *own* rate, and `compare` accepts that. The lowest training loss over
these seeds is at {{own.neither}} without injection, and at {{own.inject}} with it.

One seed can pick the wrong rate. Our first search, with a single seed, chose {{rate.neither}} and
{{rate.inject}}.
""")

# %% tags=["remove-input"]
outcome = evidence.gain(at_own_rates, 0.47)
page.verdict(
    "one-pass",
    "corrected" if outcome == "reproduced" and not at_every_rate else outcome,
    "In one pass, injection matters",
    f"{page.quoted('one.reported', '+47')} points at one shared rate, offered as a hypothesis and"
    " not claimed.",
    f"{evidence.gap('own.gap', at_own_rates)}, with each side at its own rate. But the gain depends"
    " on the rate: at the lowest shared one it is {{lowest}}. The next section tries longer"
    " training.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## More passes close the gap

Given one cell a pass, a model can work round its weakness, and over all puzzles the gap closes
({{figure.passes}}). Those that singles cannot finish stay hard for both sides.
""")

# %% tags=["remove-input"]
fig, axes = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
for ax, hard, Ks in zip(axes, (False, True), (PASSES, (1, 4, LAST)), strict=True):
    for name, label in SIDES.items():
        figures.curve(ax, Ks, [accuracy(name, K, hard=hard) for K in Ks], label, **STYLES[name])
    figures.log_axis(ax, Ks, "passes")
    ax.set_title("puzzles that singles cannot finish" if hard else "all puzzles")
figures.percent(axes[0], "boards solved")
figures.legend(fig, ax)
page.figure(
    fig,
    "Over all puzzles, injection helps most when passes are few. The learning rate is"
    " {{rate.inject}} with it and {{rate.neither}} without, which widens the gap. Small dots are"
    " seeds.",
    "Boards solved against passes. The curve with injection starts higher, and the two meet.",
    name="passes",
)

# %% tags=["hide-input"]
long_seeds = experiment.seeds(scale, seed, experiment.LONG_SEEDS)
longer = by_seed(results, experiment.for_longer, scale, long_seeds)


def after_longer(name, K, **how):
    return arm(longer(name), experiment.test(scale, K, **how), "solved", experiment.RATES)


at_many = {name: after_longer(name, LAST, hard=True) for name in SIDES}
at_one = {name: after_longer(name, 1) for name in SIDES}
many_passes = compare(at_many["inject"], at_many["neither"], INJECT, paired=True)
one_pass = compare(at_one["inject"], at_one["neither"], INJECT, paired=True)

# %% tags=["remove-input"]
page.setting("long.seeds", len(long_seeds))
page.setting("long.steps", longer("inject")[0].run.steps, ",")
page.setting("small", 100 * experiment.SMALL_GAIN, ".0f")
page.setting("long.once", evidence.gap("long.once.gap", one_pass))
for name in SIDES:
    page.recorded(f"{name}.long.hard", at_many[name].outcomes.mean(), ".1%")
    page.recorded(f"{name}.long.worst", at_many[name].outcomes.mean(1).min(), ".0%")
page.concludes(
    "sooner",
    one_pass.low < 0 < gain_at[middle].low,
    "After longer training, even the gain in one pass is no longer clear. So on these boards,"
    " injection may mainly make a model learn sooner.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
To tell a small gain from none, we need puzzles that leave room for one, and no seed that has barely
begun to learn. So we train {{long.seeds}} seeds a side for {{long.steps}} steps, at a shared rate
of {{middle}}, and test on puzzles that singles cannot finish. We decided beforehand to call a gain
nothing if its whole interval lies under {{small}} points.
""")

# %% tags=["remove-input"]
page.verdict(
    "many-passes",
    evidence.no_gain(many_passes, experiment.SMALL_GAIN),
    "At many passes, injection is worth nothing",
    "{{many.reported}} points, by one seed against two, with a step embedding on both sides.",
    f"{evidence.gap('many.gap', many_passes)}, with no step embedding. The models solve"
    " {{inject.long.hard}} and {{neither.long.hard}}. In one pass they differ by {{long.once}}.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
No seed is dropped. The worst solves {{inject.long.worst}} with injection, and
{{neither.long.worst}} without. {{sooner}}

## One seed against two

The study's matched test had one seed with injection and two without. Its test *fires* if the one
falls outside the range of the two. The test fired in one pass only, and the study concluded
that with more passes injection is worth nothing.

That test says little. Of three draws from one distribution, each is equally likely to be the middle
one. So with no effect at all it still fires two times in three, and with a small effect it often
stays silent. {{table.replay}} replays it on every choice of our seeds.
""")


# %%
def outside(one, two):
    return not min(two) <= one <= max(two)


# %% tags=["hide-input"]
SETTINGS = {"1": (1, False), "4": (4, False), "last": (LAST, False), "hard": (LAST, True)}
with_step = {
    at: compare(solved("both", K, hard=hard), solved("step", K, hard=hard), INJECT)
    for at, (K, hard) in SETTINGS.items()
}
replayed = {}  # for each choice of seeds, whether the test fires, and the gap in points
for at, (K, hard) in SETTINGS.items():
    on, off = accuracy("both", K, hard=hard), accuracy("step", K, hard=hard)
    choices = list(product(on, combinations(off, 2)))
    fires = [outside(one, two) for one, two in choices]
    replayed[at] = fires, [100 * (one - np.mean(two)) for one, two in choices]

# %% tags=["remove-input"]
rows = []
if len(seeds) < 3:
    page.notice("This needs three seeds or more, as at the scale book.")
else:
    for at, (fires, gaps) in replayed.items():
        least = page.recorded(f"replay.{at}.min", min(gaps), "+.1f")
        most = page.recorded(f"replay.{at}.max", max(gaps), "+.1f")
        share = page.recorded(f"fires.{at}", np.mean(fires), ".0%")
        by_all_seeds = evidence.gap(f"both.{at}.gap", with_step[at], unit="")
        K, hard = SETTINGS[at]
        name = f"{K}, hard puzzles" if hard else K
        rows.append((name, share, f"{least} to {most}", by_all_seeds))
page.table(
    ("Passes", "The test fires", "Gaps of one against two, points", "All seeds (95% interval)"),
    rows,
    "The study's test, on every choice of one seed against two. {{last}} passes are one cell a"
    " pass, and the hard puzzles are those that singles cannot finish. Unlike the study's, our"
    " sides differ in their learning rates. Both have a step embedding that starts at zero.",
    name="replay",
)

# %% jupyter={"source_hidden": true}
page.prose("""
A large effect shows whichever seeds are picked. A small one can come out with either sign, and the
test cannot tell it from none.

## Your own runs

`compare` needs no part of our trainer. An arm is its settings, and a row of outcomes for each seed.
For a table of runs, there is also [a command](../book/reference/your-own.md).
""")

# %%
ours = Arm({"inject": True, "batch": 256}, [[1, 1, 0, 1], [1, 1, 1, 1], [1, 0, 1, 1]])
theirs = Arm({"inject": False, "batch": 256}, [[1, 0, 0, 1], [1, 1, 0, 0], [0, 1, 0, 1]])
print(compare(ours, theirs, factor="inject"))

# %% jupyter={"source_hidden": true}
page.prose("""
## Further checks

### Do the clues fade?

The study's reason for injection was that the clues would otherwise fade from the hidden state. To
test that, we fit a linear map from each cell's state to its input token, and count the clues that
it reads back on new puzzles ({{figure.clues}}).
""")

# %% tags=["hide-input"]
probe, DEPTHS = experiment.probe(scale), (1, *experiment.DEEPER)
given, R = clues(probe.puzzles.load(probe.size).puzzles).sum(), recipe.model.loops
read = {  # (loops, seeds): the share of clues that the linear map gets right
    name: np.array([run.outcomes(probe)["clues_read"].sum(0) for run in trained(name)]).T / given
    for name in SIDES
}

# %% tags=["remove-input"]
fig, axes = plt.subplots(1, 2, figsize=(7, 2.8))
for name, label in SIDES.items():
    colour = STYLES[name]["color"]
    figures.curve(axes[0], range(1, probe.loops + 1), read[name], label, "", color=colour)
    deeper = [accuracy(name, 1, depth=depth) for depth in DEPTHS]
    figures.curve(axes[1], [R * depth for depth in DEPTHS], deeper, label, **STYLES[name])
    page.recorded(f"{name}.deepest", deeper[-1].mean(), ".0%")
for ax, title in zip(axes, ("clues read back", "boards solved in one pass"), strict=True):
    ax.axvline(R, color=figures.GREY, linestyle=":")
    ax.set(title=title, xlabel="loops", xticks=[R * depth for depth in DEPTHS])
    ax.yaxis.set_major_formatter("{x:.0%}")
axes[0].locator_params("y", nbins=4, steps=[1, 2, 5])
figures.percent(axes[1], "")
figures.legend(fig, axes[1])
page.recorded("neither.read.trained", read["neither"][R - 1].mean(), ".1%")
page.recorded("neither.read.deepest", read["neither"][-1].mean(), ".1%")
page.setting("deepest", probe.loops)
page.says(
    "faded",
    read["neither"][R - 1].mean() < 0.95,
    "are partly lost",
    "can all still be read",
)
page.figure(
    fig,
    "Within the loops of training, which the vertical line marks, the clues {{faded}}. The left"
    " panel is zoomed in. Small dots are seeds.",
    "Two panels against loops: clues read, and boards solved, with and without injection.",
    name="clues",
)

# %% jupyter={"source_hidden": true}
page.prose("""
Even without injection, {{neither.read.trained}} of the clues can be read after the last loop of
training. So they are not erased, though they may grow too faint for the block to use.

Injection may matter more if the model is run for longer. After {{deepest}} loops, one pass
solves {{inject.deepest}} of boards with it, at its higher learning rate, and {{neither.deepest}}
without.

### Does a step embedding do the same job?

The study thought that it might, since its matched test had one on both sides. A step embedding that
starts at zero cannot tell us: seed for seed, it adds {{unused}} in one pass. So we start it as
large as the input's embeddings, and train all four arms at a rate of {{middle}} ({{figure.step}}).
""")

# %% tags=["hide-input"]
unused = compare(solved("step", 1), solved("neither", 1), STEP, paired=True)
step, both = (at_rate(name, middle) for name in experiment.LARGE_STEP)
neither, injected = (at_rate(name, middle) for name in SIDES)
step_alone = compare(step, neither, [STEP, "recipe.model.step_spread"], paired=True)
beside_step = compare(both, step, INJECT, paired=True)

# %% tags=["remove-input"]
page.setting("unused", evidence.gap("unused.gap", unused))
four = {"neither": neither, "step embedding": step, "injection": injected, "both": both}
fig, ax = plt.subplots(figsize=(7, 2))
figures.seeds(ax, list(four), [each.outcomes.mean(1) for each in four.values()])
ax.set_xlabel("boards solved in one pass")
ax.xaxis.set_major_formatter("{x:.0%}")
page.figure(
    fig,
    f"The step embedding alone adds {evidence.gap('step.gap', step_alone)}. Dots are seeds, and"
    " ticks their means.",
    "Four rows of dots, one for each arm.",
    name="step",
)
page.verdict(
    "redundant",
    "not tested",
    "A step embedding makes injection redundant",
    "Given as the likeliest reason why injection added nothing at many passes.",
    "We tested the large embedding in one pass only. There injection still adds"
    f" {evidence.gap('beside.gap', beside_step)} beside it, and"
    f" {evidence.gap('alone.gap', gain_at[middle])} without it.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Limits

- The boards and the depth are far smaller than the study's, whose models train with 32 loops. Over
  so many, both reminders may matter more. [On 9×9 boards](recursion.ipynb) we test only injection,
  and only after short training.
- We know R-MDM's step embedding at second hand. Ours is one vector for each loop.
- The single seed's choice is {{rates}} of five rates from {{searched}}, by training loss. The arm
  with the larger batch had no search, and keeps the rate for injection.
- Our rates lie a factor of two apart, and a better one may lie between or beyond them.
- A linear map shows what can be read, however faint, and not what the block uses.
- The study speaks of adding the tokens again. We add their positions too, which may be part of the
  gain.
- The batch comparison and {{table.replay}} treat arms as independent, though they share their
  seeds. So those intervals may be wider than they need be.
- Some seeds were trained in bfloat16 and some in float32, as their processor allowed.

## Try this

```bash
recdiff run injection -p loops 32
recdiff run injection -p lr 0.006
recdiff run injection -p passes 4 -p seed 3
recdiff run injection -p scale quick
```
""")
