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
# # A learned carry circuit, proved exact

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose(r"""
**Can a network learn arithmetic so well that it cannot fail?** Networks that pass every test still
break on rare inputs, and multiplying large numbers leaves no room for that. It can. If the network
learns one small step with a discrete state, we can check whether it has.

Our network has {{sweep.parameters}} parameters, and trains for {{sweep.minutes}} minutes of one
core on numbers of at most ten bits. Repeated, it computes $a \cdot b \bmod p$ for numbers of any
size. That is a theorem about its weights in double precision, which is checked as this page is
built. Once we merge the states that act alike, they turn out to be the carries and borrows of
schoolbook arithmetic ({{figure.step}}).

The idea of learning one step is from a report called `horner_rnn` {cite:p}`hornerrnn2026`. We first
build the exact network, and then test that report's claims.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (10 bits, one seed); paper (the report's cells; hours)
seed = 0  # evaluates: draws the fresh cases; also retrains at the scales quick and paper
samples = 20  # evaluates: fresh cases of each kind (1 to 10,000)
full = False  # evaluates: also run the routed cells on their whole test sets again
bits = 2048  # evaluates: the width of the fresh cases (8 to 32,768)
example = [173, 202, 229]  # evaluates: t, b and p of the step that is drawn (0 to 4,095)

# %% tags=["hide-input"]
from timeit import timeit

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import LogLocator

from recdiff_book.experiments import horner
from recdiff_book.paper import evidence, figures, machines
from recdiff_book.steppers.horner import HornerStepper
from recdiff_core.api import evaluate, gather
from recdiff_core.errors import require
from recdiff_core.fast import multiplier as fast
from recdiff_core.horner import cell, machine, meaning, proof
from recdiff_core.horner.minimise import minimise
from recdiff_core.horner.weights import load_weights
from recdiff_core.runs.compare import mean_interval, ratio
from recdiff_core.runs.rates import best_rate, mean_outcome
from recdiff_core.runs.result import untrained
from recdiff_core.tasks.modmul import cases

page.begin(scale, full, seed, samples)
page.require_limits("horner", globals())
require(len(example) == 3, "example must be three numbers: t, b and p")
require(max(example[:2]) < example[2], "example needs t, b < p")
fresh = cases.families(bits, samples, seed)
s = horner.scale_of(scale, seed)
results = gather(horner.jobs(scale, seed))
arms = {name: [horner.arms(s, each)[name].run for each in s.seeds] for name in horner.arms(s, 0)}
close = [horner.arms(s, each) for each in horner.close_seeds(s)]
with_all_seeds = arms | {name: [jobs[name].run for jobs in close] for name in horner.CLOSE}


def outcomes(run, test):
    return results[run].outcomes(horner.tests(run.recipe.bits, s.size)[test])


def accuracy(arm, test="products", among=arms):
    return np.array([outcomes(run, test)["correct"].mean() for run in among[arm]])


def error(arm, test="steps", among=arms):
    """ε for each seed. Half an error stands in for none, so that ratios exist."""
    wrong = np.array([outcomes(run, test)["wrong_steps"] for run in among[arm]])
    return np.maximum(wrong.sum(1), 0.5) / (wrong.shape[1] * arms[arm][0].recipe.bits)


def close_ratio(over, under):
    return ratio(error(over, among=with_all_seeds), error(under, among=with_all_seeds))


# %% tags=["remove-input"]
for name, value in {"W": s.bits, "2W": 2 * s.bits, "4W": 4 * s.bits, "bits": bits}.items():
    page.setting(name, value, ",")
page.setting("steps", s.steps, ",")
page.setting("seeds", len(s.seeds))
page.setting("close.seeds", len(close))
page.setting("smallest", horner.SMALLEST_RATIO)
page.quoted("report.right", "939")
page.quoted("report.size", "0.75 GB")
if s.hours_to_execute:
    page.notice(f"At this scale the public cases below take about {s.hours_to_execute} hours.")


def error_plot(name, labels, caption):
    fig, (left, right) = plt.subplots(1, 2, figsize=(7, 0.75 + 0.33 * len(labels)), sharey=True)
    rows = list(labels.values())
    figures.seeds(left, rows, [error(arm, among=with_all_seeds) for arm in labels])
    products = [accuracy(arm, among=with_all_seeds) for arm in labels]
    figures.seeds(right, rows, products, figures.GREEN)
    left.set_xlabel("wrong steps, ε")
    left.set_xscale("log", subs=[])
    left.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    left.xaxis.set_major_formatter(lambda x, _: f"{100 * x:g}%")
    right.set(xlim=(-0.03, 1.03), xlabel="whole products right")
    right.xaxis.set_major_formatter("{x:.0%}")
    alt = "Per-step error and product accuracy of each arm, a dot for each seed."
    page.figure(fig, f"{caption} Dots are seeds, and ticks their means.", alt, name)


# %% tags=["hide-input"]
sweeps = {job.run.seed: results[job.run] for job in horner.sweeps(s)}
learned = {each: load_weights(result.folder) for each, result in sweeps.items()}
proofs = {each: proof.prove(weights) for each, weights in learned.items()}
smallest = {  # the machines for an input bit of 0 and of 1
    each: [minimise(m) for m in machine.tabulate(learned[each])]
    for each in sweeps
    if proofs[each].exact
}
legible = [
    each
    for each, both in smallest.items()
    if all(meaning.is_schoolbook(m, bit) for bit, m in enumerate(both))
]
weights = learned[legible[0]] if legible else load_weights()
minutes = {each: result.record["cost"]["cpu_seconds"] / 60 for each, result in sweeps.items()}
small = [meaning.by_decision(minimise(m), bit) for bit, m in enumerate(machine.tabulate(weights))]
still_exact = proof.shortest_failure(small)[0] is None

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 2.1))
up_path, down_path = machines.worked_step(ax, small[1], *example)
page.figure(
    fig,
    "One step of the learned network, which computes (2t + b) mod p. Its first state travels from"
    " the lowest bit to the highest, and holds a carry and two borrows. Its second travels back,"
    " and says how many times to take p away.",
    "A table of the bits of t, b and p, the upward and downward state at each position, and the"
    " emitted bits.",
    name="step",
)

# %% [markdown]
# ## Horner's rule
#
# Read the bits of $a$ from the top. Each one doubles a running value and may add $b$:
#
# $$t \leftarrow (2t + \mathrm{bit} \cdot b) \bmod p .$$
#
# From $t = 0$, after the last bit, $t = a \cdot b \bmod p$. With $t, b < p$ the sum $s = 2t +
# \mathrm{bit} \cdot b$ is under $3p$, so a step only has to add, and then remove $p$ at most twice.
# A *cell* is a network for that step, and a *scan* applies it once for each bit of $a$. The output
# is rounded to bits before it is fed back, so a right step leaves no trace of error.

# %% tags=["remove-input"]
page.source(cell.scan)

# %% [markdown]
# ## One cell for every width
#
# The report was an entry in the Modular Arithmetic Challenge {cite:p}`challenge2026`, whose numbers
# have up to thousands of bits. Its cells are nearly right, which is not enough when a product takes
# thousands of steps. A later entry passes all of the challenge's scored cases, and still fails on
# numbers of the form $2^n + 1$ {cite:p}`neuralhorner2026`.
#
# Tests cannot close that gap. Making the state discrete can, as {cite:t}`rodionov2025` show for
# graph algorithms: a network with finitely many states can be checked completely.
#
# Our *sweep cell* is two small MLPs. One sweeps up the bit positions, from the lowest, with a state
# $u$. The other sweeps down with a state $d$, and emits the bits $y$. Both start at zero. With $x_i
# = (t_i, b_i, p_i, \mathrm{bit})$,
#
# $$\begin{aligned} u_{i+1} &= \mathrm{sign}\, f(x_i, u_i), \\
# (y_i, d_{i-1}) &= \mathrm{sign}\, g(x_i, u_i, d_i) . \end{aligned}$$

# %% tags=["remove-input"]
page.source(cell.SweepCell.forward)

# %% [markdown]
# No adder or comparator is wired in, and no state is supervised. The only labels are the bits of
# $(2t + \mathrm{bit} \cdot b) \bmod p$, at widths 2 to 10. The recipe has two unusual parts:
#
# - **Awkward examples.** Every modulus from 1 up, leading zeros, long stretches of equal bits, sums
#   within a few units of $p$ or $2p$, and in each batch the worst of a thousand fresh examples.
#   [The next chapter](proofs.ipynb) finds that it can do without these.
# - **Late noise.** In training a state is $\tanh$ of its logit. Once the loss is low, noise is
#   added to the logit and raised until only its sign gets through.
#
# The report reduces $a$ and $b$ with `%` before its scan, which the challenge later banned. We scan
# twice instead. The first scan computes $a \cdot 1 \bmod p$; the second reads $b$'s bits and adds
# that residue.

# %% tags=["remove-input"]
page.source(cell.multiply)

# %% jupyter={"source_hidden": true}
page.prose(r"""
### The proof

> **Theorem.** For weights that `recdiff horner prove` accepts, and for every width $W$, every $t, b
> < p < 2^W$ and either input bit, the cell, run in double precision, emits $(2t + \mathrm{bit}
> \cdot b) \bmod p$. By induction the two scans give $a \cdot b \bmod p$ for all $a, b \ge 0$ and $p
> \ge 2$.

The idea is to run the network and a checker as one finite automaton. If they can never disagree,
the network is right at every width.

The cell's states are vectors of signs, so there are finitely many. We run both MLPs on every state
that is reached and every input, and write down the outputs. Those tables are the cell's *machine*.
The *checker* tests the equation $2t + \mathrm{bit} \cdot b = kp + r$, with $t, b, r < p$, one
position at a time. It needs only a carry, and a flag for each of those three comparisons.

Both start from the lowest position. Two things are not known there: the quotient $k$, and the
cell's downward state, which comes from above. So the search tries every value of each, and keeps
the paths that turn out to be consistent. A breadth-first search then finds a shortest input on
which an emitted bit is wrong, or runs out of states. {{table.proofs}} has the outcome for each
seed, and [the next chapter](proofs.ipynb) does the same for other functions.
""")

# %% tags=["remove-input"]
page.source(proof.schoolbook, proof.explore_product)

# %% tags=["remove-input"]
rows = []
for each, found in proofs.items():
    name = f"sweep.{each}"
    rows.append(
        (
            each,
            page.timing(f"{name}.minutes", minutes[each], ".1f"),
            page.says(f"{name}.exact", found.exact, "exact", "not proved"),
            page.computed(f"{name}.product", found.product_states),
            page.computed(f"{name}.states", [found.up_states[1], found.down_states[1]]),
            page.computed(f"{name}.minimised", smallest[each][1].down.shape[::2])
            if found.exact
            else "",
        )
    )
header = "Proof", "States searched", "States reached", "Minimised"
page.recorded("sweep.parameters", sweeps[each].record["parameters"])
page.timing("sweep.minutes", np.mean(list(minutes.values())), ".0f")
page.computed("sweep.proved", len(smallest))
page.setting("sweep.seeds", len(sweeps))
page.computed("sweep.schoolbook", len(legible))
if not legible:
    page.notice("No cell of this run is both exact and minimal, so the rest uses the shipped one.")
page.computed("headroom", np.log10(proof.prove(weights).headroom), ".1f", tolerance=0.01)
page.table(
    ("Seed", "Minutes of training", *header),
    rows,
    "{{sweep.proved}} of {{sweep.seeds}} seeds are proved exact. The search visits joint"
    " states of the cell and the checker. The pairs count the cell's own upward and downward"
    " states for an input bit of 1, before and after merging those that act alike.",
    name="proofs",
)

# %% jupyter={"source_hidden": true}
page.prose("""
The proof trusts two things. One is that search, with its checker and the tabulation. The tests
compare the search with brute force up to five bits on 400 damaged tables, and the whole prover on
two dozen damaged networks. The other is IEEE double precision.

It checks a third: that rounding flips no sign. For every table entry it bounds the rounding error
of each logit, for any order of summation, and demands that the logit be further from zero. The
closest is 10<sup>{{headroom}}</sup> times its bound. The same worst-case bound does not cover
single precision.

Damage the weights, and the prover says where they first go wrong.
""")

# %%
rng = np.random.default_rng(seed)
for noise in (0.1, 0.2, 0.4):
    damaged = {
        k: w + noise * w.astype(float).std() * rng.normal(size=w.shape)
        for k, w in sorted(weights.items())
    }
    print(f"noise {noise}:", proof.prove(damaged).counterexample or "still exact")

# %% jupyter={"source_hidden": true}
page.prose("""
### What it learned

To read the machine, we first *minimise* it: we merge every two states that act alike whenever $t, b
< p$. That uses no arithmetic. Then we run pencil-and-paper arithmetic beside the result, and name
each state by what it goes with. {{figure.machine}} is what comes out, and this smaller machine
{{reproved}}.
""")

# %% tags=["remove-input"]
fig = plt.figure(figsize=(7, 6.4))
fig.get_layout_engine().set(hspace=0.08)
axes = fig.subplot_mosaic("AB;CD", width_ratios=(3, 2), height_ratios=(2, 1))
machines.upward(axes["A"], small[1], 1, up_path)
machines.downward(axes["B"], small[1], down_path)
machines.upward(axes["C"], small[0], 0)
machines.downward(axes["D"], small[0])
for key, title in zip(
    "ABCD",
    ("Up, bit 1: $s = 2t + b$", "Down, bit 1", "Up, bit 0: $s = 2t$", "Down, bit 0"),
    strict=True,
):
    axes[key].set_title(title)
page.computed("states.raw", len(machine.tabulate(weights)[1].up) - 1)  # less the start
page.computed("states.up", len(small[1].up))
page.computed("states.up.0", len(small[0].up))
page.says("reproved", still_exact, "is proved exact again", "is not exact")
page.figure(
    fig,
    "The learned machine has the states of schoolbook arithmetic. In an upward state such as"
    " 210, the digits are a carry of 2, a borrow in s − p, and none in the next subtraction. A"
    " downward state is a multiple of p to take away. Double rings are starting states, and"
    " the coloured path is the step of {{figure.step}}.",
    "Four state diagrams. Twelve upward states form a grid of three carries by four combinations"
    " of borrows; a starting downward state leads to keep, minus p and minus 2p.",
    name="machine",
)

# %% jupyter={"source_hidden": true}
page.prose("""
Going up, the cell does three sums at once: $s$, $s - p$ and $s - 2p$. It keeps the carry of the
first, which is 0, 1 or 2, and a borrow for each of the others. That makes {{states.up}} states, or
{{states.up.0}} when it only doubles. At the top it knows which sum lies below $p$ without being
negative, and coming down it writes that one out.

{{sweep.schoolbook}} of the {{sweep.seeds}} seeds minimise to this machine. Going up there is little
to merge: of the $2^{14}$ sign patterns open to it, this cell uses {{states.raw}} besides its start,
with an input bit of 1. Coming down it is more wasteful, and spells one decision in several ways,
depending on the upward state beside it.

Now run it yourself. Each frame is one position, and shows the state that leaves it. When the bit of
$a$ is 0 there is only one subtraction, so an upward state has two digits.
""")

# %%
HornerStepper(a=173, b=202, p=229, weights=weights)

# %% jupyter={"source_hidden": true}
page.prose("""
### Running it

The minimised tables agree with the network whenever $t, b < p$, so we can run them in its place:
four positions a look-up, sixteen cases at a time. They are made from the weights at each start.
That compiled path is tested against the network, not proved. {{table.challenge}} runs it on the
challenge.
""")

# %%
tables = fast.tables_of(weights)
a, b, p = 2**2048 + 1, 3**1000, 2**1279 - 1
print(fast.multiply(tables, [(a, b, p)]) == [a * b % p])

# %% tags=["hide-input"]
routed = {job.run.recipe.bits: job.run for job in horner.routed(scale, seed)}


def on_public_cases():
    given = cases.public()
    # In double precision, so that no bit depends on the processor.
    narrow = {width: results[run].model().double() for width, run in routed.items()}
    held = [i for i, case in enumerate(given) if case.p.bit_length() <= max(routed)]
    found = cell.multiply_as_reported(narrow, [given[i].operands for i in held])
    answers = dict(zip(held, found, strict=True))
    scores = {
        "routed": cases.score(given, [answers.get(i) for i in range(len(given))]),
        "exact": cases.score(given, fast.multiply(tables, [case.operands for case in given])),
    }
    return {
        name: [right for right, _ in score.tiers.values()] for name, score in scores.items()
    } | {
        "in range": [sum(given[i].tier == tier for i in held) for tier in cases.TIERS],
        "total": len(given),
    }


public, from_public = page.from_data("horner", "modmul", on_public_cases)
again = {}
if full:
    for width in sorted(routed):
        test = horner.tests(width, s.size)["products"]
        again[width] = evaluate(results[routed[width]].model(), test)["correct"].mean()

# %% tags=["remove-input"]
page.setting("routed", ", ".join(map(str, sorted(routed))))
reported = (53, 100, 100, 100, 99, 99, 97, 98, 92, 99, 2)
longest = (8192, 3, 8, 16, 32, 64, 128, 256, 512, 1024, 2048)
rows = [
    (
        tier,
        f"{longest[tier]:,}",
        page.quoted(f"tier.{tier}.reported", str(reported[tier])),
        from_public(f"tier.{tier}.routed", public["routed"][tier])
        if public["in range"][tier]
        else "out of range",
        from_public(f"tier.{tier}.exact", public["exact"][tier]),
    )
    for tier in cases.TIERS
]
page.table(
    ("Tier", "Bits of p, at most", "The report", "Our small copies of its cells", "The exact cell"),
    rows,
    "The exact cell's tables get every public case. Each row is a tier of 100 cases, and"
    " tiers 1 to 10 have ever wider moduli. Tier 0 mixes widths, and is not scored.",
    name="challenge",
)
from_public("public.right", sum(public["exact"]))
from_public("public.total", public["total"])
if again:
    page.table(
        ("Bits", "Right, run again now"),
        [(w, page.computed(f"full.{w}", x, ".1%", 0.01)) for w, x in again.items()],
    )

# %% jupyter={"source_hidden": true}
page.prose("""
The exact cell gets {{public.right}} of the {{public.total}} public cases. The report gets
{{report.right}}, with seven cells and {{report.size}} of weights. It advises choosing checkpoints
by their score on those very cases, and chose its widest cell so, which may flatter that count.

Our small copies of the report's cells have {{routed}} bits, and the next section describes them. As
in the report, each modulus goes to the narrowest cell that holds it.

The public operands are nearly all random. {{table.awkward}} tries the kinds that break other
networks.
""")


# %% tags=["hide-input"]
def scored(given):
    return cases.score(given, fast.multiply(tables, [case.operands for case in given]))


widest = cases.families(9689, max(samples // 10, 1), seed)
scores = {kind: {"fresh": scored(fresh[kind]), "widest": scored(widest[kind])} for kind in fresh}

operands = [case.operands for case in fresh["random"]]
by_tables = timeit(lambda: fast.multiply(tables, operands), number=1)
by_python = timeit(lambda: [a * b % p for a, b, p in operands], number=1)

# %% tags=["remove-input"]
rows = []
for kind, both in scores.items():
    key = kind.replace(" = ", "_").replace(" ", "_")
    counts = [
        f"{page.computed(f'{name}.{key}', score.right)} of {score.total}"
        for name, score in both.items()
    ]
    rows.append((kind, *counts))
page.table(
    ("Operands", f"Right at {bits:,} bits", "At 9,689 bits"),
    rows,
    "Awkward operands, at widths far beyond those of training.",
    name="awkward",
)
page.timing("slower", float(f"{by_tables / by_python:.1g}"))
page.concludes(
    "closes",
    sum(public["exact"]) == public["total"],
    "So one cell does the work of the report's seven, and closes the two tiers that it leaves open,"
    " 0 and 10.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{closes}}

## Further checks: the report's claims

The rest of the chapter is about the report's own cells, which are not exact. It has two kinds. The
*MLP* sees all positions at once. The *TCN*, a temporal convolutional network, applies one rule at
every position, with convolutions that reach 1, 2, 4 and more places away.

The report's TCNs have 256 channels, and take hours of a GPU each. Ours has 32 channels and works on
{{W}}-bit numbers, and our MLP has the same FLOPs. They train as the report's do, for {{steps}}
updates of 128 examples. We keep a tenth of the primes for choosing checkpoints, and another tenth
for testing. {{rates}}

Each setting has {{seeds}} seeds, and intervals are 95% over paired seeds. That was too few for the
close comparisons: of trajectories, the margin loss, accumulation, and what widening saves. They
have {{close.seeds}} seeds. The report gives no figure for them, so any clear gain counts. If there
is none, we call the claim not reproduced only when the interval also rules out a factor of
{{smallest}}.
""")

# %% tags=["hide-input"]
wrong_steps = mean_outcome("wrong_steps")
best = {kind: best_rate(jobs, wrong_steps) for kind, jobs in horner.search(s).items()}

# %% tags=["remove-input"]
page.says(
    "rates",
    best == horner.RATE,
    "Each kind of cell uses the best of the same three learning rates, found on validation primes"
    " at that width, and kept at other widths.",
    "The learning rates are the book's; at this scale the same search picks others.",
)

# %% jupyter={"source_hidden": true}
page.prose(r"""
### The step carries over to new primes

The control is the same network trained to give $a \cdot b \bmod p$ at once, with no steps
({{table.primes}}).
""")

# %% tags=["hide-input"]
PAIRS = {
    f"TCN, {s.bits} bits": ("tcn", "direct"),
    "TCN, 6 bits": ("tcn, 6 bits", "direct tcn, 6 bits"),
    "MLP, 6 bits": ("mlp, 6 bits", "direct mlp, 6 bits"),
}
known, new = {}, {}  # (seeds,): products right on training primes, and on others
for by_steps, at_once in PAIRS.values():
    for arm, test in ((by_steps, "products"), (at_once, "at once")):
        known[arm], new[arm] = accuracy(arm, f"{test}, known primes"), accuracy(arm, test)

step_carries = new["tcn"].mean() > max(0.5, known["tcn"].mean() - 0.05)
narrow_cases = horner.tests(6, s.size)["at once"].cases(range(s.size))

# %% tags=["remove-input"]
rows = []
for label, pair in PAIRS.items():
    for arm, way in zip(pair, ("by steps", "at once"), strict=True):
        name = arm.replace(",", "").replace(" ", "_")
        on_known = page.recorded(f"{name}.known", known[arm], ".0%")
        rows.append((label, way, on_known, page.recorded(f"{name}.new", new[arm], ".0%")))
page.table(
    ("Cell", "Product", "Right on training primes, by seed", "On new primes"),
    rows,
    "A cell that learns the step keeps its accuracy on new primes better than one that learns"
    " the whole product.",
    name="primes",
)
page.setting("narrow.primes", figures.plural(len({p for *_, p in narrow_cases}), "new prime"))
page.computed("unreduced", np.mean([a * b < p for a, b, p in narrow_cases]), ".0%")
page.verdict(
    "transfer",
    "reproduced" if step_carries else "inconclusive at this scale",
    "With a TCN, the Horner step carries over to new primes",
    "Held-out primes score as training primes do.",
    "By steps at {{W}} bits, {{tcn.known}} on training primes and {{tcn.new}} on new ones.",
)
page.verdict(
    "direct",
    "not tested",
    "A product that is learned at once does not carry over to new primes",
    "Given as the reason for learning the step.",
    "At {{W}} bits our direct network failed to learn. At 6 bits new primes give {{tcn_6_bits.new}}"
    " by steps and {{direct_tcn_6_bits.new}} at once, but there are too few of them for a verdict.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
At {{W}} bits the direct network does not even fit its training primes, so that row says nothing of
transfer. At 6 bits it partly fits them, and on new primes falls to about the share of products that
need no reduction at all, {{unreduced}}. With so few primes to learn from, the step does not carry
over fully either. And that width has only {{narrow.primes}} to test on, so those rows are weak
evidence.

### One rule for all positions

A carry works the same way at every position. A TCN has that built in, and an MLP must learn it for
each ({{figure.cells}}).
""")

# %% tags=["hide-input"]
narrow = ratio(error("mlp, 8 bits"), error("tcn, 8 bits"))

# %% tags=["remove-input"]
page.says(
    "tcn.wins",
    narrow.low > 3,
    "At 8 bits and equal FLOPs, the TCN errs far less often.",
    "The cells are not clearly apart.",
)
error_plot(
    "cells",
    {
        "mlp, 8 bits": "MLP, 8 bits",
        "tcn, 8 bits": "TCN, 8 bits",
        "mlp": f"MLP, {s.bits} bits",
        "tcn": f"TCN, {s.bits} bits",
    },
    "{{tcn.wins}}",
)
page.verdict(
    "tcn-error",
    evidence.exceeds(narrow, 3),
    "The TCN's per-step error is far below the MLP's",
    f"About {page.quoted('mlp_over_tcn.reported', '15')} times lower.",
    f"{evidence.times('mlp_over_tcn.8', narrow)} lower at 8 bits, where the MLP gets"
    f" {page.recorded('mlp.8', accuracy('mlp, 8 bits').mean(), '.0%')} of products right. At"
    f" {s.bits} bits our MLP gets {page.recorded('mlp', accuracy('mlp').mean(), '.0%')} and the"
    " report's far larger one gets all, so we draw nothing from that width.",
)

# %% jupyter={"source_hidden": true}
page.prose(r"""
### From steps to products

If each of $N$ steps fails on its own with probability $\varepsilon$, a product is right with
probability $(1 - \varepsilon)^N$. {{figure.chain}} tests that, with $\varepsilon$ measured on the
values that a correct scan visits.
""")

# %% tags=["hide-input"]
steps_test = {
    name: horner.tests(runs[0].recipe.bits, s.size)["steps"] for name, runs in arms.items()
}
chained = [name for name in arms if steps_test[name] in horner.arms(s, 0)[name].evaluations]
widths = np.repeat([arms[arm][0].recipe.bits for arm in chained], len(s.seeds))
predicted = (1 - np.concatenate([error(arm) for arm in chained])) ** widths
measured = np.concatenate([accuracy(arm) for arm in chained])
gap, good = measured - predicted, predicted > 0.8
follows, bounded = np.abs(gap).max() < 0.05, gap.min() > -0.02

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 3.2))
ax.plot([0, 1], [0, 1], color=figures.GREY, linewidth=0.8)
for width, marker in zip(np.unique(widths), "os^D", strict=False):
    at = widths == width
    ax.plot(predicted[at], measured[at], marker, alpha=0.7, label=f"{width} bits")
ax.set_xlabel(r"predicted, $(1-\varepsilon)^N$")
ax.xaxis.set_major_formatter("{x:.0%}")
figures.percent(ax, "whole products right")
ax.legend()
page.recorded("chain.runs", len(gap))
page.recorded("chain.worst", 100 * gap[np.abs(gap).argmax()], "+.1f")
page.recorded("chain.worst_good", 100 * np.abs(gap[good]).max(initial=0), ".1f")
page.says("chain.bound", bounded, "No run falls clearly below it.", "Some runs fall below it.")
page.figure(
    fig,
    "The law against the measurement, for {{chain.runs}} runs. {{chain.bound}}",
    "Measured against predicted accuracy: points on or above the diagonal.",
    name="chain",
)
page.verdict(
    "chain",
    "reproduced" if follows else "corrected" if bounded else "not reproduced",
    "Whole products follow (1 − ε)ᴺ",
    "The law predicts the chain.",
    "Within {{chain.worst_good}} points wherever it predicts over 80%; at worst {{chain.worst}}"
    " points over all runs.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
Where the law is off, errors are not independent: the steps of one product share $b$ and $p$, so
they cluster in the same products and leave others clean.

The report also holds that a cell must be *trained* on the values of $t$ that a correct scan visits,
its *trajectories*, and not on uniform ones ({{figure.states}}).
""")

# %% tags=["hide-input"]
over_trajectories = close_ratio("uniform states", "tcn")
shift = ratio(error("uniform states"), error("uniform states", "uniform steps"))

# %% tags=["remove-input"]
finding = page.says(
    "uniform.better",
    over_trajectories.high < 1,
    "The cell that was trained on uniform values, with some hard ones, errs less often.",
    "These runs do not show that training on uniform values is better.",
)
error_plot(
    "states",
    {"tcn": "trained on true trajectories", "uniform states": "on uniform and hard values"},
    f"{finding} Both arms are tested on true trajectories.",
)
page.verdict(
    "uniform-states",
    evidence.exceeds(shift, claimed=8),
    "Uniform values of t hide a cell's errors on true trajectories",
    f"A cell trained on them errs {page.quoted('shift.reported', '8')} times as often on"
    " trajectories as on uniform values.",
    f"It errs {evidence.times('shift', shift)} as often.",
)
page.verdict(
    "trajectories",
    evidence.exceeds(over_trajectories, claimed=horner.SMALLEST_RATIO),
    "Training on true trajectories beats uniform values of t",
    "Adopted to close that gap; not measured alone.",
    "Trained on uniform values and some hard ones, the error is"
    f" {evidence.times('uniform_over_trajectory', over_trajectories)} as high.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
We expect little from trajectories. Once a few bits of $a$ have been read, $t$ is a multiple of a
random $b$, which is uniform below $p$. The uniform arm, like the report's, also has a share of sums
close to $p$ or $2p$. Those are hard examples, and we have not tested whether they explain its
result. The report's effect could lie in the rare early states, at error rates far below ours.

### The length of the prime

Of primes drawn uniformly *by value*, about half have the full length, a quarter are one bit short,
and so on. Drawing the *length* first gives each an equal share. Our usual *mix* draws {{mix}} of
its primes by length, and the rest by value ({{figure.lengths}}).
""")

# %% tags=["hide-input"]
labels = {
    "one length": f"{s.bits}-bit primes only",
    "by value": "uniform by value",
    "tcn": "the mix",
    "by length": "uniform by length",
}
lengths = outcomes(arms["tcn"][0], "by length")["prime_bits"]  # of each test case
right = {
    arm: np.array([outcomes(run, "by length")["correct"] for run in arms[arm]]) for arm in labels
}
short = {arm: right[arm][:, lengths <= s.bits - 3].mean(1) for arm in labels}
cured = mean_interval(short["tcn"] - short["one length"])[0] > 0 and short["tcn"].min() > 0.8
no_better_by_length = mean_interval(short["by length"] - short["by value"])[0] <= 0
by_length_over_value = ratio(error("by length"), error("by value"))

# %% tags=["remove-input"]
page.setting("mix", horner.MIX, ".0%")
fig, ax = plt.subplots()
for (arm, label), marker in zip(labels.items(), "os^D", strict=True):
    curves = np.array([right[arm][:, lengths == n].mean(1) for n in np.unique(lengths)])
    (line,) = ax.plot(np.unique(lengths), curves.mean(1), marker=marker, label=label)
    ax.plot(np.unique(lengths), curves, ".", color=line.get_color(), alpha=0.45)
    page.recorded(f"short.{arm.replace(' ', '_')}", short[arm], ".0%")
ax.set_xlabel("bits of the test prime")
figures.percent(ax, "whole products right")
fig.legend(loc="outside upper center", ncols=4)
page.says(
    "cured",
    cured,
    "A cell that saw one length fails on shorter primes, and a mix cures it.",
    "The arms are not clearly apart.",
)
page.says(
    "by_value",
    no_better_by_length,
    "On short primes, drawing by length is no clear gain over drawing by value.",
    "Drawing by length serves short primes better than drawing by value.",
)
page.figure(
    fig,
    "{{cured}} {{by_value}} Lines are means and small dots seeds.",
    "Product accuracy against the bit length of the prime, for four kinds of training primes.",
    name="lengths",
)
page.verdict(
    "lengths",
    "reproduced" if cured else "inconclusive at this scale",
    "A cell trained on one length fails on shorter primes, and a mix cures it",
    f"About {page.quoted('short.reported', '0%')} on shorter primes, and"
    f" {page.quoted('short.cured.reported', '99%')} after mixing the lengths.",
    "Products right, by seed, on primes three or more bits short: {{short.one_length}} after"
    " training on one length, {{short.by_value}} by value, and {{short.tcn}} with the mix.",
)
page.verdict(
    "by-value",
    evidence.exceeds(by_length_over_value, claimed=15),
    "Training primes should be drawn by value, as the benchmark's are",
    f"At 32 bits, wrong products fall from {page.quoted('by_value.reported', '15% to 1%')}.",
    "On primes drawn by value, a cell trained by length errs"
    f" {evidence.times('length_over_value', by_length_over_value)} as often a step as one trained"
    " by value.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
### Lowering the error floor

The *floor* is the share of wrong steps that is left when training stops helping. To lower it, the
report ends with a second stage of training. It adds a *margin loss* on the least sure bit of each
step, and accumulates gradients over several batches. We continue the trained TCN at a fifth of its
learning rate, with one change at a time ({{figure.stages}}). Accumulating four batches also means
four times the examples, so one arm spends those on more updates instead.
""")

# %% tags=["hide-input"]
stages = {
    "tcn": "before",
    "polished": "continued",
    "margin": "with the margin loss",
    "accumulated": "4 batches an update",
    "longer": "4 times the updates",
}
lowest = min(stages, key=lambda arm: error(arm).mean())  # over the seeds that all have
without_margin = close_ratio("polished", "margin")
at_equal_steps = close_ratio("polished", "accumulated")
at_equal_examples = ratio(error("longer"), error("accumulated"))

# %% tags=["remove-input"]
page.recorded("lowest", stages[lowest], "")
error_plot(
    "stages",
    stages,
    "Over the seeds that every row has, the lowest mean error is in the row “{{lowest}}”. All arms"
    " of a seed start from the same weights.",
)
page.verdict(
    "margin-loss",
    evidence.exceeds(without_margin, claimed=horner.SMALLEST_RATIO),
    "A worst-bit margin loss lowers the error floor",
    "Used together with other changes; not measured alone.",
    f"Without it the error is {evidence.times('margin', without_margin)} as high. Our cells are"
    " still improving, so this is a lower error, and need not be a lower floor.",
)
page.verdict(
    "accumulating",
    evidence.exceeds(at_equal_steps, claimed=horner.SMALLEST_RATIO),
    "Gradient accumulation lowers the error floor",
    "Used together with other changes; not measured alone.",
    f"Without it the error is {evidence.times('accumulation', at_equal_steps)} as high at equal"
    " updates, but accumulating takes four times the compute. At equal compute, with {{seeds}}"
    f" seeds, it is {evidence.times('accumulation.equal', at_equal_examples)} as high.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
### Widening a cell

The report proposes, and does not try, *octave transfer*: copy a cell to twice the bits, and splice
in one more block, which reaches twice as far and starts as the identity. We go from {{W}} bits to
{{2W}}, and again to {{4W}} ({{figure.widening}}). Both copies then train for the same number of
updates, so the extra block also brings a little more compute. The arm that starts from nothing gets
the FLOPs of both stages.
""")

# %% tags=["hide-input"]
not_spliced = ratio(error("not spliced"), error("spliced"))
from_nothing = close_ratio("from nothing", "spliced")

# %% tags=["remove-input"]
copied = evidence.times("splice.block", not_spliced)
error_plot(
    "widening",
    {
        "from nothing": f"{2 * s.bits} bits, from nothing",
        "not spliced": f"{2 * s.bits} bits, copied",
        "spliced": f"{2 * s.bits} bits, copied and spliced",
        "spliced twice": f"{4 * s.bits} bits, spliced again",
    },
    "A plain copy errs {{splice.block}} times as often as one with the spliced block. Each cell is"
    " tested on primes of its new width.",
)
page.verdict(
    "octave",
    evidence.exceeds(not_spliced),
    "A cell can be widened by splicing in an identity block",
    "Proposed, not tried. The verdict means that it beats a plain copy.",
    "Products right, by seed:"
    f" {page.recorded('spliced', accuracy('spliced'), '.0%')} at {2 * s.bits} bits and"
    f" {page.recorded('spliced.twice', accuracy('spliced twice'), '.0%')} at {4 * s.bits}. Copied"
    f" with no new block, the error is {copied} as high.",
)
page.verdict(
    "octave-saving",
    evidence.exceeds(from_nothing, claimed=horner.SMALLEST_RATIO),
    "Widening a cell saves training",
    "Proposed, not tried.",
    "From nothing, at the same FLOPs in all, the error is"
    f" {evidence.times('splice', from_nothing)} as high.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
### The ability is in the weights

The code around a cell could be doing its work. If it were, spoiling the weights would not matter
({{table.noise}}).
""")

# %% tags=["hide-input"]
products = horner.tests(s.bits, s.size)["products"]
blank = [evaluate(untrained(run), products, 200)["correct"].mean() for run in arms["tcn"]]
destroyed = max(*blank, *accuracy("tcn", "noise 0.25")) < accuracy("tcn").min() / 4

# %% tags=["remove-input"]
rows = [("none", page.recorded("noise.0", accuracy("tcn"), ".0%"))]
for noise in horner.NOISES:
    rows.append((noise, page.recorded(f"noise.{noise}", accuracy("tcn", f"noise {noise}"), ".0%")))
rows.append(("no training", page.computed("untrained", blank, ".0%", tolerance=0.01)))
page.table(
    ("Noise, in standard deviations of each tensor", "Products right, by seed"),
    rows,
    "Products right, as noise is added to the weights.",
    name="noise",
)
page.verdict(
    "weight-noise",
    "reproduced" if destroyed else "inconclusive at this scale",
    "Noise on the weights, or no training, destroys the ability",
    f"{page.quoted('noise.reported', '3% to 11%')} at a noise of 0.25, and 0 untrained.",
    "{{noise.0.25}} at 0.25, and {{untrained}} untrained.",
)

# %% [markdown]
# ### Claims that we leave open

# %% tags=["remove-input"]
page.verdict(
    "tiers",
    "not tested",
    "Seven cells clear the benchmark's tiers 1 to 9",
    f"{page.quoted('tiers.reported', '92 to 100')} of each tier's 100 cases, up to 1,024 bits.",
    "Each of those cells takes hours of a GPU. Our copies stop at {{4W}} bits.",
)
page.verdict(
    "curriculum",
    "not tested",
    "Wider cells have a higher error floor, and at 1,024 bits need training in stages",
    "Given as the reason for its recipe, with no control.",
    "Our widths differ in their training too, and all are far narrower.",
)
page.verdict(
    "selection",
    "not tested",
    "The snapshot with the fewest wrong steps need not score best on the benchmark",
    f"It scored {page.quoted('selection.reported', '93% against 99%')} on the widest tier.",
    "We keep one snapshot of a run, chosen on validation primes, and choose nothing on test cases.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Limits

- **This is a very slow way to multiply.** On the random cases above even the tables took about
  {{slower}} times as long as `a * b % p`, and the network itself is [hundreds of times slower
  again](../book/reference/speed.md). The interest is elsewhere: gradient descent found a circuit
  from inputs and outputs alone, we can read it, and we can prove it right.
- Much is given. Horner's rule is the outer loop, and the two sweeps are the shape that carrying and
  comparing need. The method can at best reach steps that a finite machine can do.
- The verdicts on the report are at {{4W}} bits or fewer, and at error rates far above its own. What
  lowers the last millionth at 1,024 bits may do nothing here. The report's own settings ship with
  the book, as `-p scale paper`, and we have not trained them.
- The exact cell's recipe was settled in pilot runs with the first seed.
- We claim no standing in the challenge, which has closed. `recdiff horner export` writes an entry
  in its format, but no ruling says whether tables made from weights are allowed.

## Try this

```bash
recdiff horner prove
recdiff modmul 0xFFFFFFFFFFFFFFFFFFFF 123456789123456789 1000000007
recdiff run horner -p example 5,6,7 -p bits 4096
recdiff run horner -p scale quick -p seed 7    # your own cell
```
""")
