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
# # Learn an arithmetic step, then prove it

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**Was the proof of [the previous chapter](horner.ipynb) a trick for one function?** No. Write down a
function that adds, compares, and multiplies or divides by small constants. One command trains a
network on its input and output bits. It then tries to prove the network right at every width, and
failing that looks for a short input on which it is wrong ({{figure.prover}}).

```bash
recdiff learn "a + b - p if a + b >= p else a + b" --given "a < p and b < p"
```

With one training recipe, {{proved}} of {{runs}} runs on {{functions}} functions end in a proof,
typically after {{seconds}} seconds of one core. We tuned the recipe on all but two of those
functions, and we also know some simple ones that defeat it.

A prover also lets us ask how far tests can be trusted. We put it to snapshots, or *checkpoints*,
from all of our training runs. Of those that it can decide, {{passing}} would pass {{tests}} random
tests. Yet {{refuted}} of them are wrong.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (two functions, one seed); paper (two seeds)
seed = 0  # retrains: your own function, and draws the fresh numbers; at quick and paper, all runs
samples = 20  # evaluates: how many numbers are inverted (1 to 1,000)
full = False  # evaluates: prove every stored cell again, and not only the first seed's
expression = "3*a + 1 if a % 2 else a // 2"  # retrains: your own function
given = ""  # retrains: a condition on its inputs, such as a < p
bits = 1000  # evaluates: the width of the numbers that are inverted (2 to 4,096)

# %% tags=["hide-input"]
import math
from random import Random

import matplotlib.pyplot as plt
import numpy as np

from recdiff_book.experiments import proofs
from recdiff_book.paper import diagrams, evidence, figures, machines
from recdiff_book.steppers.functions import FunctionStepper
from recdiff_core.api import gather
from recdiff_core.arithmetic import automata
from recdiff_core.arithmetic.bounds import fewest_states
from recdiff_core.arithmetic.checker import compiled
from recdiff_core.horner.product import Product, count_failures
from recdiff_core.runs.compare import ratio
from recdiff_core.runs.rates import best_rate
from recdiff_core.tasks.linear import inverse
from recdiff_core.tasks.linear.proving import CHECK_EVERY, Standing, passes_tests

page.begin(scale, full, seed, samples)
page.require_limits("proofs", globals())
results = gather(proofs.jobs(scale, seed, expression, given))
s = proofs.BY_SCALE[scale]
FULL = proofs.FULL


def trained(function, arm=FULL):
    """The result of each seed."""
    seeds = proofs.seeds_of(arm, scale, seed)
    return [results[proofs.train(function, arm, scale, each)] for each in seeds]


def stored_cell(job):
    """One of the book's own cells, whatever the scale."""
    return proofs.learned(gather([job])[job.run])


def out_of(total):
    shown = f"{total:,}" if total < 10**6 else f"{total:.1e}"
    return f" of {shown}".replace(" ", "\N{NO-BREAK SPACE}")


def key_of(name):
    return name.replace(" ", "-")


# %% tags=["remove-input"]
page.figure(
    diagrams.product_automaton(),
    "How a network is proved right. The network and a checker both have finitely many states,"
    " so the two together do. Searching those states covers inputs of every length.",
    "Input bits go to the network and to a checker, which also reads the network's answer. A"
    " search of their joint states gives a proof or a failing input.",
    name="prover",
)

# %% [markdown]
# ## Try one
#
# This is a *sweep cell*, the same kind of network as in the previous chapter. A state $u$ passes up
# the bit positions, and then a state $d$ passes down and the answer's bits are emitted. Both states
# are vectors of signs, so the network is a finite machine. The one below learned this chapter's
# parameter `expression`, which by default is the Collatz step. Type your own numbers, and step
# through the two sweeps.

# %%
own = proofs.learned(results[proofs.own(expression, given, seed).run])
wrong = own.verdict.counterexample
print(expression, "is proved" if own.verdict.exact else f"is not proved: {wrong or 'undecided'}")

# %% tags=["hide-input"]
page.computed("own.exact", own.verdict.exact, "")
FunctionStepper(own) if own.verdict.is_searched else page.notice("It has too many states to run.")

# %% [markdown]
# ## From an expression to a proof
#
# To prove a network right we need a second machine that knows what right is. This *checker* reads
# the inputs and a proposed answer, one position at a time from the lowest, and says at the end
# whether the answer is correct.
#
# A linear inequality needs very little memory. Add its terms column by column, as on paper, and
# keep only the carry. The last carry has the sign of the whole sum. The carry stays bounded, so
# this is a finite automaton.

# %% tags=["remove-input"]
page.source(automata.sum_is_negative)

# %% [markdown]
# Remainders and equations have automata of the same kind. [Our
# language](../book/reference/your-own.md#learn) has sums, comparisons, `if`, `min`, `max`, and
# products, quotients and remainders by constants. An expression may come with a *condition* on its
# inputs, such as `a < p`. Any such expression splits into a few cases, in each of which it is
# linear: `max(a, b)` is $a$ where $b \le a$, and $b$ elsewhere. Running the cases' automata side by
# side gives the checker. The same automata find an input on which a function would be negative, and
# such a function is refused.
#
# Now run the network's machine and the checker as one automaton. The downward state comes from
# positions that have not been read yet, so the search guesses it, and follows only the guesses that
# stay consistent. This product has finitely many states. A breadth-first search either reaches one
# in which the checker has seen a wrong answer, or runs out of states.
#
# > **Theorem.** If `recdiff prove` accepts a cell for the function $f$, then at every width $W$,
# > and for all inputs below $2^W$ that meet the condition, the cell run in double precision emits
# > $f \bmod 2^W$.
#
# Give the cell a few spare positions, and that is $f$ itself. The previous chapter's proof is the
# same search, and has the same check that rounding flips no sign. It trusts a checker written for
# Horner's step, where this one trusts our compiler from expressions to checkers. The tests hold the
# compiler to Python's integers, on every small input and for random expressions. They also damage
# proved machines, and demand a counterexample whenever brute force finds one.

# %% jupyter={"source_hidden": true}
page.prose("""
## One recipe

{{table.functions}} lists the functions. The cell has {{parameters}} parameters for two variables.
It sees only input and output bits, of numbers with one to ten bits, each width equally often. Three
things are added to plain training:

- **Late noise.** In training a state is the tanh of its logit. Once the loss is low, noise is added
  to the logit and raised, so that only its sign is of any use.
- **Hard examples.** For most examples we choose the input bits so that each next state of the
  checker is equally likely. They meet ties and long carries far more often than random numbers do.
- **Mining.** The prover's shortest counterexamples join the batches.

None of this is written for one function. Unlike in the previous chapter, training stops at the
first proof, and the cells keep many more states. The prover is called every {{check}} training
steps, and a run gives up after {{steps}}.
""")

# %% tags=["hide-input"]
runs = {name: trained(name) for name in s.functions}
is_proved = {name: [run.has_reached_target for run in runs[name]] for name in runs}
seconds = {name: [run.record["cost"]["cpu_seconds"] for run in runs[name]] for name in runs}

# %%
stored = [run for name in runs for run in runs[name][: None if full else 1] if run.has_weights]
agrees = [proofs.learned(run).verdict.exact == run.has_reached_target for run in stored]

# %% tags=["remove-input"]
page.setting("steps", s.steps, ",")
page.setting("check", CHECK_EVERY)
page.setting("tests", s.tests, ",")
page.setting("functions", len(runs))
page.setting("runs", sum(map(len, runs.values())))
page.recorded("parameters", runs["maximum"][0].record["parameters"])
page.recorded("proved", np.sum(list(is_proved.values())))
page.timing("seconds", np.median(list(seconds.values())))
page.timing("slowest", np.max(list(seconds.values())))
page.computed("reproved", sum(agrees))
page.setting("stored", len(stored))
rows = []
for name in runs:
    text, condition = proofs.FUNCTIONS[name]
    steps = [run.steps for run in runs[name]]
    rows.append(
        (
            name + " *" * (name in proofs.UNSEEN),
            f"{text}, given {condition}" if condition else text,
            page.recorded(f"{key_of(name)}.proved", sum(is_proved[name])) + out_of(len(steps)),
            page.recorded(f"{key_of(name)}.steps", np.median(steps), ",.0f"),
            page.timing(f"{key_of(name)}.seconds", np.median(seconds[name])),
        )
    )
page.table(
    ("Function", "Expression", "Proved", "Median training steps", "Median seconds"),
    rows,
    "One recipe, on every function. The two marked * were first tried after the recipe had"
    " been fixed. Seconds are of one core, and include the prover and the tests.",
    name="functions",
)

# %% jupyter={"source_hidden": true}
page.prose("""
The slowest run took {{slowest}} seconds. As this page was built, {{stored}} stored cells were put
to the prover again, and {{reproved}} got the recorded verdict.

### Where the recipe stops

The prover handles any function in the language, but training does not. Those of {{table.larger}}
are easy to write and hard to learn. They need a larger carry or remainder, or a count of positions.
We chose them after seeing them fail.
""")

# %% tags=["remove-input"]
rows = []
for number, text in enumerate(proofs.LARGER):
    reached = [run.has_reached_target for run in gather(proofs.larger(text)).values()]
    count = page.recorded(f"larger.{number}.proved", sum(reached))
    rows.append((text, count + out_of(len(reached))))
page.table(
    ("Expression", "Proved"),
    rows,
    "With larger constants, training often finds no exact network.",
    name="larger",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## How often tests lie

Length generalisation is usually shown by testing: train on short numbers, and count the errors on
long random ones. Here we can audit that practice. At each call of the prover, a cell that it
refutes is also tested on {{tests}} random inputs of 64 bits. A cell that it proves would pass them
all, and counts as passing. {{table.lies}} pools the full recipe with the ablations below. It leaves
out {{undecided}} checkpoints that had too many states for the prover to decide quickly.
""")

# %%
every_run = [(name, run) for name in runs for arm in proofs.ARMS for run in trained(name, arm)]
standings = [(name, [score for _, score in run.record["validation"]]) for name, run in every_run]
passed = [
    (name, [score for score in scores if score > Standing.WRONG]) for name, scores in standings
]
passing = np.concatenate([scores for _, scores in passed])

# %% tags=["remove-input"]
fooled = {name for name, scores in passed if scores and min(scores) < Standing.PROVED}
groups = {name: [] for name in (*(name for name in runs if name in fooled), "all the others")}
for name, scores in passed:
    if scores:
        groups[name if name in fooled else "all the others"].append(scores)
rows = []
for label, group in groups.items():
    scores, name = np.array([score for run in group for score in run]), key_of(label)
    rows.append(
        (
            label,
            page.recorded(f"{name}.passing", len(scores)),
            page.recorded(f"{name}.refuted", np.sum(scores < Standing.PROVED)),
            page.recorded(f"{name}.runs", len(group)),
            page.recorded(f"{name}.fooled", sum(run[0] < Standing.PROVED for run in group)),
        )
    )
page.table(
    ("Function", "Checkpoints that pass", "Refuted", "Runs that pass", "Wrong when they first do"),
    rows,
    "Passing the tests is good evidence for most functions, and poor for a few. The last"
    " column counts the runs that would have ended wrong had they stopped on passing.",
    name="lies",
)
first_passes = [scores[0] for _, scores in passed if scores]
page.recorded("passing.runs", len(first_passes))
page.recorded("fooled", sum(score < Standing.PROVED for score in first_passes))
page.recorded("passing", len(passing))
page.recorded("refuted", np.sum(passing < Standing.PROVED))
page.recorded("refuted.at-64", np.sum(passing == Standing.WRONG_AT_TESTED_WIDTH))
page.recorded("undecided", sum(scores.count(Standing.UNDECIDED) for _, scores in standings))

# %% jupyter={"source_hidden": true}
page.prose("""
Had we stopped each run at the first of these checkpoints that passed, {{fooled}} of
{{passing.runs}} cells would have been wrong. Of the {{refuted}} refuted checkpoints,
{{refuted.at-64}} are wrong on some input of 64 bits, the very width at which they were tested.

The faults are in cases that long random numbers all but never reach, such as a tie in a comparison.
Here is one: the first seed of `a < b`, at the first checkpoint that passes. {{table.fooling}}
counts its errors.
""")

# %%
fooling = stored_cell(proofs.fooling())
function = fooling.function
passes = passes_tests(fooling.machine, function, 10**6)
print(f"passes a million tests: {passes}\n{fooling.verdict.counterexample}")

# %% tags=["hide-input"]
widths = [2, 4, 8, 64]
wrong_inputs = count_failures(Product(fooling.machine, function.wrong), np.array(widths))
says_less = [fooling(a=2**width - 2, b=2**width - 2) == 1 for width in widths]

# %% tags=["remove-input"]
page.computed("fooling.passes", passes, "")
rows = [
    (
        width,
        page.computed(f"fooling.{width}", count, ".0f") + out_of(4**width),
        f"a = b = {2**width - 2:,}" if is_wrong else "",
    )
    for width, count, is_wrong in zip(widths, wrong_inputs, says_less, strict=True)
]
page.table(
    ("Bits", "Wrong inputs, counted exactly", "It says that a < b for"),
    rows,
    "A network that passes a million tests, and is wrong at every one of these widths.",
    name="fooling",
)
page.concludes(
    "fooling.one",
    all(says_less) and all(wrong_inputs == 1),
    "At each of these widths it is wrong on exactly one input.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{fooling.one}} The fault needs a tie in every bit, in one particular pattern, and each further bit
makes that four times rarer. So **the longer the test inputs, the better this cell looks.** Trying
all sixteen pairs of two-bit numbers would have found what no feasible number of random 64-bit tests
could.

## What the recipe needs

We took away one part at a time, and then both kinds of special example together
({{table.ablations}}).
""")

# %% tags=["hide-input"]
steps_of = {  # (functions, seeds)
    arm: np.array([[run.steps for run in trained(name, arm)] for name in runs])
    for arm in proofs.ARMS
}
typical = {arm: np.exp(np.log(steps).mean(0)) for arm, steps in steps_of.items()}  # by seed
slowdown = {arm: ratio(typical[arm], typical[FULL][: len(typical[arm])]) for arm in proofs.ARMS}
unproved = [
    run.outcomes(proofs.test(name, 64, "random"))["correct"].all()
    for name in runs
    for run in trained(name, "no noise")
    if not run.has_reached_target
]

# %% tags=["remove-input"]
rows = []
for arm in proofs.ARMS:
    reached = np.array([[run.has_reached_target for run in trained(name, arm)] for name in runs])
    name = key_of(arm)
    rows.append(
        (
            arm,
            page.recorded(f"{name}.proved", reached.sum()) + out_of(reached.size),
            page.recorded(f"{name}.always", reached.all(1).sum()) + out_of(len(reached)),
            "" if arm == FULL else evidence.times(f"{name}.slowdown", slowdown[arm]),
        )
    )
page.table(
    ("Recipe", "Runs proved", "Functions with every seed proved", "Steps needed"),
    rows,
    "Ablations of the recipe. Steps are relative to the full recipe, as a geometric mean over"
    " the functions, with a 95% interval over seeds. A run that is never proved counts as all"
    " its steps.",
    name="ablations",
)
page.concludes("needs.noise", slowdown["no noise"].low > 1.5, "The noise is what matters.")
page.concludes(
    "needs.nothing-else",
    slowdown[proofs.RANDOM_ONLY].high < 1.1,
    "Mining and hard examples are not needed for these functions, and do not speed them up.",
)
page.setting("unproved.tests", proofs.test("maximum", 64, "random").size)
page.recorded("unproved", len(unproved))
page.recorded("unproved.right", sum(unproved))

# %% jupyter={"source_hidden": true}
page.prose("""
{{needs.noise}} Without it nothing stops the network from keeping information in the size of its
states, which is lost when they become signs. Of the {{unproved}} such runs with no proof,
{{unproved.right}} get all of {{unproved.tests}} random 64-bit inputs right.

{{needs.nothing-else}} We expected them to matter. The likely reason is that short numbers are hard
examples already: among two-bit numbers, every fourth pair is a tie. So in the last row the network
is learned from plain examples alone, and the prover only says when to stop.

### Beside a GRU and a transformer

Would an ordinary network carry over to long numbers as well? {{figure.lengths}} tries two. The GRU,
a standard recurrent network, is wired like the cell, with one sweep up and one down, but its states
are real numbers. The transformer has two layers and rotary positions. Both get the same examples,
without the mined ones, and at least the FLOPs of the cell's whole budget. Their learning rates are
{{rates}} of three, by training loss on three of the functions.
""")

# %% tags=["hide-input"]
compared = [name for name in proofs.COMPARED if name in runs]
networks = {"sweep cell": FULL, "GRU": "gru", "transformer": "transformer"}


def accuracy(arm, width, inputs):
    """(functions, seeds): the share of inputs with every bit right."""
    count = len(proofs.seeds_of("gru", scale, seed))
    return np.array(
        [
            [run.outcomes(proofs.test(name, width, inputs))["correct"].mean() for run in first]
            for name in compared
            for first in [trained(name, arm)[:count]]
        ]
    )


# %% tags=["remove-input"]
page.best_rates({name: best_rate(jobs) for name, jobs in proofs.search().items()}, proofs.RATE)
fig, axes = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
for ax, inputs in zip(axes, proofs.INPUTS, strict=True):
    for (label, arm), marker in zip(networks.items(), "os^", strict=True):
        values = [accuracy(arm, width, inputs) for width in s.bits]
        figures.curve(ax, s.bits, [value.mean(1) for value in values], label, marker)
        for width, value in zip(s.bits, values, strict=True):
            page.recorded(f"{key_of(label)}.{inputs}.{width}", value.mean(), ".1%")
    figures.log_axis(ax, s.bits, "width in bits")
    ax.set_title(f"{inputs} inputs")
figures.percent(axes[0], "answers with every bit right")
figures.legend(fig, axes[0])
widest = {label: accuracy(arm, s.bits[-1], "random").mean() for label, arm in networks.items()}
page.concludes(
    "baselines",
    widest["transformer"] < 0.2 and 0.5 < widest["GRU"] < widest["sweep cell"] == 1,
    "The GRU often carries over to long numbers, but not always. This small transformer"
    " seldom does.",
)
page.setting("compared", len(compared))
page.figure(
    fig,
    "{{baselines}} Lines are means over {{compared}} functions, and each small dot is one"
    " function's mean over the seeds. All were trained on at most ten bits.",
    "Accuracy against width for the three networks, on random and on hard inputs.",
    name="lengths",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## What was learned

A trained cell uses far more states than it needs, so we merge those that behave alike on every
allowed input. How few could there be? Cut the numbers in two at some position. All that the upper
outputs know of the lower inputs must pass through the upward state. For `a + b`, it must say
whether the lower halves carry, so there are at least two upward states. Likewise the downward state
must tell the lower outputs all that they need. The checker gives such counts for any function.

{{table.states}} sets those lower bounds beside what was learned.
""")

# %%
bounds = {name: fewest_states(compiled(*proofs.FUNCTIONS[name])) for name in runs}
sizes = {
    name: [run.outcomes(proofs.states(name)) for run in runs[name] if run.has_reached_target]
    for name in runs
}

# %% tags=["remove-input"]
rows, at_bound = [], {}
for name in (name for name in runs if sizes[name]):
    raw, least = (
        np.array([row[column] for row in sizes[name]]) for column in ("states", "minimised")
    )
    at_bound[name], key = (least == bounds[name]).all(1).sum(), key_of(name)
    rows.append(
        (
            name,
            page.recorded(f"{key}.states", np.median(raw, 0), ".0f"),
            page.recorded(f"{key}.minimised", np.median(least, 0), ".0f"),
            page.recorded(f"{key}.smallest", min(least.tolist(), key=math.prod)),
            page.computed(f"{key}.bound", bounds[name]),
            page.recorded(f"{key}.at-bound", at_bound[name]),
        )
    )
header = "Median as trained", "Median minimised", "Best seed", "Lower bound", "Seeds at the bound"
page.table(
    ("Function", *header),
    rows,
    "Many learned machines shrink to the smallest possible. Each pair is the number of states"
    " going up, and the number coming down.",
    name="states",
)
page.recorded("at-bound", sum(at_bound.values()))
page.recorded("at-bound.functions", np.count_nonzero(list(at_bound.values())))

# %% jupyter={"source_hidden": true}
page.prose("""
{{at-bound}} of the {{proved}} proved cells shrink to the bound in both directions, so no sweep
machine is smaller. That happens for {{at-bound.functions}} of the functions. A gap need not be the
network's fault. Our merging is greedy, and gets stuck on `max(a, b)`. The upward bound may be
loose. Nor can one machine always meet both bounds, since more states in one direction can save some
in the other.

{{figure.divider}} shows a smallest one, for `a // 3`. To name its states, we run it on some
numbers, and note what the bits read so far leave when divided by three.
""")

# %% tags=["hide-input"]
dividers = [stored_cell(proofs.job("division by 3", FULL, "book", each)) for each in range(3)]
divider = min((cell.minimised for cell in dividers), key=lambda machine: machine.states)

# %%
remainders = {}
for number in range(256):
    d = 0
    for bit in f"{number:b}":
        d = divider.down[0, int(bit), d]
    remainders.setdefault(d, set()).add(number % 3)

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 1.8))
machines.divider(ax, divider, [min(remainders[d]) for d in sorted(remainders)])
is_long_division = divider.states == (1, 3) and sorted(map(list, remainders.values())) == [
    [0],
    [1],
    [2],
]
page.concludes("division", is_long_division, "The network has learned long division.")
page.figure(
    fig,
    "{{division}} It needs no upward state. Coming down, its state is the remainder so far, and an"
    " edge marked 1 → 0 reads a 1 and emits a 0. The double ring is the start.",
    "Three states in a row, named 0, 1 and 2, with an edge from each for either input bit.",
    name="divider",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## An algorithm from proved steps

No finite machine can find a greatest common divisor, but a loop around one can. This is the binary
algorithm for the divisor and the modular inverse, in the form given by {cite:t}`moller2019`. Its
four steps are cells from {{table.functions}}. The loop looks at single bits and swaps rows of bits,
and does no arithmetic.
""")

# %% tags=["remove-input"]
page.source(inverse.euclid)

# %% [markdown]
# `reduce` is the binary GCD step, and `halve` the Montgomery step, which here divides $u$ by two
# modulo $p$. When $a$ reaches zero, $b$ is the divisor. If that is 1, then $v$ is the inverse.
#
# Each cell only ever gets inputs that meet its condition: $b$ and $p$ stay odd, and $u$ and $v$
# stay below $p$. No result exceeds the larger of $x$ and $p$, so none needs a spare position. The
# theorem therefore covers every step, and the algorithm is right at any width.

# %%
names = "comparison", "modular subtraction", "binary GCD step", "Montgomery step"
cells = [stored_cell(proofs.job(name, FULL, "book", 0)) for name in names]
steps = inverse.Steps(*(cell.on_bits for cell in cells))

rng = Random(seed)
x = [rng.getrandbits(bits) for _ in range(samples)]
p = [rng.getrandbits(bits) | 2 ** (bits - 1) | 1 for _ in range(samples)]
found = inverse.gcd_and_inverse(steps, x, p)

# %% tags=["hide-input"]
right = [
    gcd == math.gcd(number, modulus) and (gcd > 1 or v == pow(number, -1, modulus))
    for number, modulus, (gcd, v) in zip(x, p, found, strict=True)
]
page.says("steps.exact", all(cell.verdict.exact for cell in cells), "All four", "Not all four")
page.computed("inverse.right", sum(right))
page.computed("inverse.coprime", sum(gcd == 1 for gcd, _ in found))
page.setting("samples", samples, ",")
page.setting("bits", bits, ",")

# %% jupyter={"source_hidden": true}
page.prose("""
{{steps.exact}} cells are proved exact. On {{samples}} random pairs of {{bits}} bits, of which
{{inverse.coprime}} have an inverse, the loop agrees with Python's `gcd` and `pow` on
{{inverse.right}}.

## What a sweep cell can compute

**Every function in the language has a sweep machine.** Any statement that is built from addition,
comparison, logic and "there exists" can be checked by a finite automaton on binary digits
{cite:p}`buchi1960`, and our checker is built in that way. If such an automaton can check a
function's output, then one deterministic pass, followed by another in the opposite direction, can
compute it {cite:p}`elgot1965`. The *bimachines* of {cite:t}`schutzenberger1961`, whose two passes
are independent, have the same power. A wide enough cell can hold the tables of any two passes.

**Not every sweep machine computes a function in the language.** Two sweeps can do whatever has a
finite checker, and that is more than linear arithmetic. The bitwise `a & b` needs no memory at all,
and is not linear. Nor does the theory say that training will find a machine. That is only measured.

Reading automata out of recurrent networks has a long history. {cite:t}`weiss2018` extract one from
a network with real states, and so find words on which seemingly perfect networks fail. Their
automaton only approximates the network. {cite:t}`zeng1993` threshold the states during training, so
that the network is an automaton. We do much the same, and then check that automaton against a
specification, for all lengths at once.

## Limits

- The proof is of the function that you wrote down. You need the formula to get it, so this teaches
  you nothing new about arithmetic. It is a test bed in which generalisation can be decided.
- The functions that were learned have small constants, and at most three variables.
- The recipe was settled in pilot runs, with other seeds, on the functions that have no *.
- The count of lies is for this kind of cell, and is no estimate for other networks. A run stops at
  its first proof.
- The prover first looks for a shortest counterexample among inputs with spare leading zeros, as the
  cell is run in use. A cell with too many states to search may get neither a proof nor a
  counterexample.
- The baselines are small, and have no positional scheme made for arithmetic.
- We know the three classical papers through later accounts {cite:p}`sakarovitch1998,haase2021`.

## Try this

```bash
recdiff learn "(a + b + 1) // 2"
recdiff run proofs -p expression "min(a + b, 255)"
recdiff run proofs -p expression "a - b" -p given "b <= a" -p seed 1
```

[The manual](../book/reference/your-own.md#learn) says how to keep a cell, and run it on numbers.
""")
