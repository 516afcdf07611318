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
# # What parallel decoding must lose

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**If a denoiser were perfect, could it commit everything in one pass?** That would make diffusion
models far faster than those that write one token at a time. But the answer is no. A pass draws each
position on its own, so it discards whatever the positions have to do with each other
({{figure.graphs}}). That loss has a name, *total correlation*.

We compute it exactly, on distributions that are small enough to list. No training can remove it,
but a good choice of positions can remove much of it. Suppose that we draw a random pairing of six
nodes in three passes. Committing the surest tokens first loses {{gap.matching.3.confidence}} bits,
averaged over ways to break ties. The best deterministic choice loses {{gap.matching.3.optimal}},
though finding it takes more than a denoiser knows. That is among the widest gaps that we find, and
on some families there is none.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (one seed, a quarter of the steps); paper, for a GPU
seed = 0  # evaluates: draws the samples; also retrains at the scales quick and paper
samples = 60  # evaluates: puzzles and molecules a rule; times 50, graphs (1 to 100,000)
full = False  # evaluates: 1,000 puzzles and molecules instead
family = "matching"  # evaluates (one of: matching, two-regular, tree, bipartite)
passes = 4  # evaluates: for the sampled check (1 to 10,000)

# %% tags=["hide-input"]
from contextlib import suppress
from dataclasses import replace
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import torch
from scipy.special import entr

from recdiff_book.experiments import by_seed, molecules, saturation
from recdiff_book.experiments import total_correlation as experiment
from recdiff_book.paper import evidence, figures
from recdiff_book.steppers.graphs import GraphStepper
from recdiff_core.api import (
    MASK,
    FixedPasses,
    InputError,
    Job,
    arm,
    committing,
    compare,
    decode,
    exact,
    families,
    gather,
    optimal,
    rules,
)
from recdiff_core.progress import in_batches
from recdiff_core.puzzles.board import completes
from recdiff_core.puzzles.sets import PuzzleSet
from recdiff_core.runs.compare import share_interval
from recdiff_core.runs.rates import best_rate, mean_outcome
from recdiff_core.tasks.families import GRAPHS
from recdiff_core.tasks.listed import ADAPTIVE, DRAWS, PASSES, SWEEPS, by_rule, named
from recdiff_core.tasks.molecules import by_slot, to_smiles
from recdiff_core.tasks.sudoku.denoiser import digits, tokens

page.begin(scale, full, seed, samples)
page.require_limits("total_correlation", globals())
sampling = FixedPasses(passes, temperature=1.0).policy()
results, seeds = gather(experiment.jobs(scale, seed)), experiment.seeds(scale, seed)
chosen = named(family, 6)
trained = by_seed(results, experiment.graphs, scale, seeds)


def stored(kind, column, rule="confidence", objective="mdlm"):
    """(seeds, settings of the rule)."""
    test = experiment.test((kind, 6), rule)
    return np.array([run.outcomes(test)[column] for run in trained(kind, objective)])


def sample(denoiser, count, n, policy):
    """(count, n) sequences, drawn from nothing."""
    drawn = []
    for rows in in_batches(count, 500, "sampling"):
        drawn.append(decode(denoiser, torch.full((len(rows), n), MASK), policy, seed, rows).x)
    return torch.cat(drawn).numpy()


def is_member(f, x):
    members = set(map(bytes, f.members))
    return np.array([bytes(row) in members for row in x])


by_passes = {
    K: sample(exact.oracle(chosen), 6, 15, FixedPasses(K, temperature=1.0).policy())
    for K in (15, 1)
}

# %% tags=["remove-input"]
page.setting("family", family)
page.setting("passes", passes)
page.setting("seeds", len(seeds))
page.setting("draws", DRAWS, ",")
fig, axes = plt.subplots(2, 6, figsize=(7, 2.5))
corners = np.exp(2j * np.pi * np.arange(6) / 6)
for row, (K, drawn) in zip(axes, by_passes.items(), strict=True):
    for ax, edges, valid in zip(row, drawn, is_member(chosen, drawn), strict=True):
        ends = corners[np.array(np.triu_indices(6, 1))[:, edges == 1]]
        ax.plot(
            ends.real,
            ends.imag,
            "-" if valid else "--",
            color=figures.BLUE if valid else figures.RED,
        )
        ax.plot(corners.real, corners.imag, "o", color=figures.INK)
        ax.set(aspect="equal", xticks=[], yticks=[], xlim=(-1.4, 1.4), ylim=(-1.2, 1.2))
        ax.spines[:].set_visible(False)
    row[0].set_ylabel(figures.plural(K, "pass"))
page.figure(
    fig,
    "One pass gets the chance of each edge right, and the graph wrong. These are drawn by a"
    " perfect denoiser for the family “{{family}}”. Dashed graphs are not in the family.",
    "Two rows of six graphs on six nodes, drawn in fifteen passes and in one.",
    name="graphs",
)

# %% [markdown]
# ## Total correlation
#
# A graph on six nodes is a sequence of 15 tokens: for each pair of nodes, whether it has an edge. A
# *family* is a list of such sequences, and a sample is *valid* if it is on the list. We use four:
#
# - **matchings**, in which each node has exactly one edge;
# - **two-regular** graphs, in which each has two;
# - **trees**;
# - **bipartite** graphs, with three or more edges between two fixed sides.
#
# Let $p$ be uniform on a family, and $p_i$ its *marginal* at position $i$. A perfect denoiser
# predicts those marginals, so one pass samples from $q(x) = \prod_i p_i(x_i)$. The total
# correlation TC is how far that is from the truth, as a Kullback–Leibler divergence (KL). $V^*$ is
# the chance that the sample is valid.
#
# $$\begin{aligned} \mathrm{TC} &= \mathrm{KL}(p \,\|\, q) = \textstyle\sum_i H(x_i) - H(x), \\
# V^* &= \textstyle\sum_{x :\, p(x) > 0} q(x) . \end{aligned}$$
#
# Here $H$ is entropy, in bits. In this chapter a *loss* is always such a KL, for a whole sequence.

# %% tags=["remove-input"]
page.source(exact.total_correlation, exact.one_pass_validity)

# %% jupyter={"source_hidden": true}
page.prose("""
A real model has no list, only marginals. If those are the true ones, they bound the loss.
{{table.families}} shows how tight the bounds are.
""")

# %% [markdown]
# > **Two bounds.** $\mathrm{TC} \le \sum H - \max H \le \sum H$, over the positions, and
# > $V^* \ge 2^{-\mathrm{TC}}$, with equality just when $q/p$ is the same on every member.
# >
# > *Proof.* The whole sequence has at least the entropy of any one position, which gives the first.
# > For the second, $V^* = \mathbb{E}_p[q/p] \ge 2^{\mathbb{E}_p \log_2 (q/p)} = 2^{-\mathrm{TC}}$
# > by Jensen's inequality, which is strict unless $q/p$ is constant. ∎


# %% tags=["hide-input"]
def quantities(f):
    H = entr(exact.marginals(f)).sum(1) / np.log(2)
    return exact.total_correlation(f), H.sum() - H.max(), H.sum(), exact.one_pass_validity(f)


listed = {kind: named(kind, 6) for kind in GRAPHS} | {
    "pairs": named("agreeing", 2),
    "permutations": named("permutation", 5),
    "grids": families.sudoku(),
    "puzzle": families.sudoku("1.....2..3.....4"),
}


def bounds_hold(f):
    tc, tight, loose, ceiling = quantities(f)
    are_bounds = tc <= tight + 1e-9 and tight <= loose and ceiling >= 2**-tc - 1e-12
    ratio_is_constant = np.ptp(np.log(exact.outcome(f, rules.fixed(1)).q)) < 1e-9
    return are_bounds and ratio_is_constant == (abs(ceiling - 2**-tc) < 1e-12)


holds = []
for kind, nodes in product(GRAPHS, range(2, 8)):
    with suppress(InputError):  # there are no such graphs
        holds.append(bounds_hold(named(kind, nodes)))
ceilings = {kind: exact.one_pass_validity(listed[kind]) for kind in GRAPHS}
reported = {"matching": 0.00825, "two-regular": 0.00289, "tree": 0.09249, "bipartite": 0.93632}
as_tabulated = all(round(ceilings[kind], 5) == value for kind, value in reported.items())

# %% tags=["remove-input"]
labels = {
    "pairs": "two pairs that agree",
    "permutations": "permutations of 5",
    "grids": "4×4 Sudoku grids",
    "puzzle": "a 4×4 puzzle",
}
shown = {}
for name, f in listed.items():
    tc, tight, loose, ceiling = quantities(f)
    cells = {
        "size": (len(f.p), ","),
        "tc": (tc, ".4f"),
        "ceiling": (ceiling, ".3%" if ceiling > 1e-5 else ".1e"),
        "bound": (2**-tc, ".3%" if ceiling > 1e-5 else ".1e"),
        "tight": (tight, ".2f"),
        "loose": (loose, ".2f"),
    }
    shown[name] = {
        column: page.computed(f"{name}.{column}", *cell) for column, cell in cells.items()
    }
page.table(
    ("Family", "Members", "TC", "V*", "1 / 2^TC", "ΣH − max H", "ΣH"),
    [(labels.get(name, name), *row.values()) for name, row in shown.items()],
    "What one pass loses on each family, in bits, and its chance of being valid. The last"
    " four are not graphs: two pairs of tokens that must each be equal, the orders of five"
    " things, and small Sudoku.",
    name="families",
)
page.computed("bounds.hold", sum(holds))
page.computed("bounds.cases", len(holds))
page.verdict(
    "ceilings",
    "reproduced" if as_tabulated and all(holds) else "not reproduced",
    "A perfect denoiser's one-pass validity, V*, is as tabulated, and at least 1 / 2^TC",
    page.quoted("ceilings.reported", ", ".join(f"{value:.3%}" for value in reported.values())),
    ", ".join(shown[kind]["ceiling"] for kind in reported) + ". The bounds and the condition for"
    " equality hold on {{bounds.hold}} of the {{bounds.cases}} families that we check, which are"
    " the four kinds of graph on two to seven nodes.",
)

# %% [markdown]
# The study {cite:p}`study2026` uses $\sum H$. The tighter bound is the one behind EB-Sampler
# {cite:p}`benhamu2025`; it says that the least certain token of a pass adds nothing to the bound. A
# puzzle with one solution has no total correlation at all, so on Sudoku every error of parallel
# decoding is the model's.
#
# ## Several passes
#
# With more passes, each one loses the total correlation of the tokens that it commits together,
# given those that are already there. The losses add up.
#
# > **Theorem** {cite:p}`wen2026`. Suppose that the marginals are exact, that tokens are sampled at
# > temperature 1, and that each pass's positions $S_k$ are a function of what has been committed,
# > fixed before their values are drawn. Then
# >
# > $$\mathrm{KL}(p \,\|\, q) = \mathbb{E}_p \sum_k \mathrm{TC}(x_{S_k} \mid x_{S_{<k}}) .$$
# >
# > *Proof.* One sequence of passes leads to a given $x$. Along it, $p(x)$ is the product over
# > passes of the joint conditional of $x_{S_k}$, and $q(x)$ that of its marginals. Take the
# > expectation of the logarithm of their ratio, pass by pass. ∎
#
# The proof is also an algorithm. Follow every member down its one path, and we have a rule's whole
# output distribution with no sampling. A commit that no member fits ends as *invalid*.

# %% tags=["remove-input"]
page.source(exact.outcome)

# %% jupyter={"source_hidden": true}
page.prose("""
The code computes the KL and the sum of total correlations separately. Below are both, for three
rules and two temperatures. {{identity}}
""")

# %%
trees = named("tree", 6)
tried = [rules.fixed(3), rules.threshold(0.71), rules.entropy_budget(2.0)]
for temperature in (1.0, 0.7):
    found = [exact.outcome(trees, select, temperature) for select in tried]
    print(temperature, [f"{o.kl_bits:.4f} and {o.dependence_bits:.4f}" for o in found])

# %% tags=["remove-input"]
gaps = [abs(o.kl_bits - o.dependence_bits) for o in (exact.outcome(trees, s) for s in tried)]
parted = min(abs(o.kl_bits - o.dependence_bits) for o in found)
page.says(
    "identity",
    max(gaps) < 1e-9 < parted,
    "They are equal at temperature 1, and differ at the other.",
    "They do not behave as the theorem says.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Trained models

Does a real model meet this limit, or is its own error larger? We train a three-layer transformer of
{{parameters}} parameters on each family, with {{seeds}} seeds. Its output distribution is computed
in the same exact way, with no sampling.

In one pass it lands on $V^*$ ({{table.trained}}). In a few passes, nearly all that it loses is
dependence ({{figure.split}}).
""")

# %% tags=["hide-input"]
once = {kind: stored(kind, "validity")[:, 0] for kind in GRAPHS}  # (seeds,) in one pass
covered = {kind: stored(kind, "coverage")[:, PASSES.index(8)] for kind in GRAPHS}
furthest = max(np.abs(once[kind] / ceilings[kind] - 1).max() for kind in GRAPHS)
dependence_share = np.array(  # (families, passes)
    [stored(kind, "dependence_bits").sum(0) / stored(kind, "kl_bits").sum(0) for kind in GRAPHS]
)
best = best_rate(experiment.search(), mean_outcome("kl_bits"))

model = trained(family, "mdlm")[0].model()
is_valid = is_member(chosen, sample(model, 50 * samples, 15, sampling))
exact_validity = by_rule(chosen, "confidence", passes, model).validity

# %% tags=["remove-input"]
page.recorded("parameters", trained(family, "mdlm")[0].record["parameters"])
page.best_rates(best, experiment.RATE, name="rate")
page.computed("tree.perfect", np.mean(1 - (1 - listed["tree"].p) ** DRAWS), ".0%")
rows = [
    (
        kind,
        shown[kind]["ceiling"],
        page.recorded(f"{kind}.once", once[kind], ".3%"),
        page.recorded(f"{kind}.coverage", covered[kind], ".0%"),
    )
    for kind in GRAPHS
]
page.table(
    ("Family", "V*", "Valid in one pass, by seed", "Coverage in 8 passes"),
    rows,
    "In one pass, trained models match a perfect one. Coverage is the share of the family"
    " that {{draws}} draws would show. A perfect sampler would show {{tree.perfect}} of the trees.",
    name="trained",
)
page.verdict(
    "at-the-ceiling",
    "reproduced" if furthest < 0.05 else "not reproduced",
    "With absolute positions, trained models reach V* in one pass",
    "At V* on bipartite graphs and matchings; and on three families even with rotary positions.",
    f"Every seed is within {page.recorded('near', furthest, '.1%')} of V*, relatively.",
)

page.setting("live.count", len(is_valid), ",")
page.computed("live.sampled", is_valid.mean(), ".1%", tolerance=0.01)
page.computed("live.interval", share_interval(is_valid), ".1%", tolerance=0.01)
page.computed("live.exact", exact_validity, ".1%", tolerance=0.01)

fig, axes = plt.subplots(1, 4, figsize=(7, 2.4), sharex=True)
for ax, kind in zip(axes, GRAPHS, strict=True):
    kl, dependence = stored(kind, "kl_bits"), stored(kind, "dependence_bits").mean(0)
    ticks = list(map(str, PASSES))
    ax.bar(ticks, dependence, label="dependence")
    ax.bar(ticks, kl.mean(0) - dependence, bottom=dependence, hatch="////", label="model error")
    ax.plot(ticks, kl.T, ".", color=figures.INK, markersize=3)
    ax.set(title=kind, xlabel="passes")
axes[0].set_ylabel("KL (bits)")
fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
page.recorded("dependence.least", dependence_share[:, :3].min(), ".0%")
page.figure(
    fig,
    "Up to four passes, at least {{dependence.least}} of the seeds' mean loss is dependence that"
    " the passes discard. The rest is the error of the marginals. The models commit the surest"
    " tokens first. Dots are seeds.",
    "Stacked bars of KL against passes for the four families.",
    name="split",
)

# %% jupyter={"source_hidden": true}
page.prose(r"""
As a check on the calculation, the first trained model drew {{live.count}} graphs of the family
“{{family}}” just now, in {{passes}} passes. {{live.sampled}} were valid (95% interval
{{live.interval}}), against a calculated {{live.exact}}.

## The usual rules

A decoding *rule* chooses which positions a pass commits. The usual one takes a fixed number of
passes, and commits the positions with the highest top probability first. We call that *confidence*
order, and set it beside a *random* order.

Three *adaptive* rules take as many passes as they need. A *threshold* commits whatever is sure
enough. The study's *entropy budget* commits positions for as long as their $\sum H$ stays under a
set number of nats. The *tight budget* does the same with $\sum H - \max H$.

Try them on a perfect denoiser. Press *Finish*, and the share of valid graphs approaches the exact
figure. Many true marginals tie, and ties go to the lowest index, which can be a poor choice.
{{figure.rules}} compares the rules, on true marginals and on trained models.
""")

# %%
GraphStepper(family)

# %% tags=["hide-input"]
with_true_marginals = {
    rule: [by_rule(chosen, rule, value) for value in SWEEPS[rule]]
    for rule in ("random", "confidence", *ADAPTIVE)
}

leads = []  # of the budget over confidence order, at equal passes
for kind in GRAPHS:
    cost, validity = (stored(kind, column, "budget").mean(0) for column in ("passes", "validity"))
    fixed_cost, fixed_validity = (stored(kind, column).mean(0) for column in ("passes", "validity"))
    lead = validity - np.interp(cost, fixed_cost, fixed_validity)
    leads += list(lead[cost > 1.01])  # one pass is always a tie
ahead, behind = sum(lead > 0.01 for lead in leads), sum(lead < -0.01 for lead in leads)
dominant = not behind and ahead > len(leads) / 2

# %% tags=["remove-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(7, 3.1), sharex=True, sharey=True)
for (rule, found), marker in zip(with_true_marginals.items(), "xos^D", strict=True):
    page.computed(f"oracle.{rule.replace(' ', '_')}", [o.validity for o in found])
    left.plot([o.passes for o in found], [o.validity for o in found], marker=marker, label=rule)
    cost, validity = (stored(family, column, rule) for column in ("passes", "validity"))
    (line,) = right.plot(cost.mean(0), validity.mean(0), marker=marker)
    right.plot(cost, validity, ".", color=line.get_color(), alpha=0.4, markersize=3)
left.set(title="true marginals", xlabel="expected passes")
right.set(title="trained models", xlabel="expected passes")
figures.percent(left, "valid")
fig.legend(loc="outside upper center", ncols=5)
page.figure(
    fig,
    "On the family “{{family}}”, validity has to be paid for in passes under every rule. A decode"
    " that has become invalid spends no more passes. Small dots are seeds.",
    "Two panels of validity against expected passes, with a line for each of five rules.",
    name="rules",
)
page.verdict(
    "entropy-budget",
    "reproduced" if behind <= ahead and not dominant else "not reproduced",
    "On graphs the entropy budget is competitive with fixed passes, not dominant",
    "Better at some settings, and level at others.",
    "We set several budgets on each family beside confidence order. It leads by over a point of"
    f" validity in {page.recorded('budget.ahead', ahead)} of"
    f" {page.recorded('budget.settings', len(leads))} settings, and trails in"
    f" {page.recorded('budget.behind', behind)}. The leads range from"
    f" {page.recorded('budget.least', 100 * min(leads), '+.0f')} to"
    f" {page.recorded('budget.most', 100 * max(leads), '+.0f')} points. The match of costs is"
    " rough: we join confidence order's points by straight lines, and stop counting a decode's"
    " passes once it is invalid.",
)

# %% jupyter={"source_hidden": true}
page.prose(r"""
## The best deterministic rule

Those rules look only at marginals, and prefer the positions that are *surest*. The theorem asks for
something else: positions that are *independent*. It also shows how to find the best ones. Let
$W_k(c)$ be the least loss with $k$ passes left, once the tokens $c$ are committed. Then

$$\begin{aligned} W_k(c) = \min_S \; \big[ & \mathrm{TC}(x_S \mid c) \\
& + \mathbb{E}\, W_{k-1}(c, x_S) \big] , \end{aligned}$$

which we solve by dynamic programming. This *optimal* rule chooses both which positions a pass takes
and how many. {{table.optimum}} sets the other rules beside it.

To be fair to them, each adaptive rule gets its best of five settings, and commits what is left at
its last pass. Confidence order depends on how it breaks ties, so we give its mean over {{ties}}
random ways, and also its loss with ties to the lowest index.
""")

# %%
TIES = 30


def cut_off(select, K):
    return lambda probs, masked, k: select(probs, masked, k) if k < K - 1 else masked


def ties_broken(f, K, draw):
    nudge = 1e-4 * torch.tensor(np.random.default_rng(draw).random(f.members.shape[1]))
    return rules.fixed(K, lambda probs: rules.confidence(probs) + nudge)


def kl_by_rule(f, K):
    def kl(select):
        return exact.outcome(f, select).kl_bits

    found = {
        "optimal": kl(optimal.least_kl(f, K)),
        "random": by_rule(f, "random", K).kl_bits,
        "confidence": np.mean([kl(ties_broken(f, K, draw)) for draw in range(TIES)]),
        "ties by index": kl(rules.fixed(K)),
    }
    for name, rule in ADAPTIVE.items():
        found[name] = min(kl(cut_off(rule(setting), K)) for setting in SWEEPS[name])
    return found


SIZES = {"matching": 6, "tree": 5, "two-regular": 5, "permutation": 5}
lost = {(kind, K): kl_by_rule(named(kind, SIZES[kind]), K) for kind in SIZES for K in (2, 3, 4)}

# %% tags=["remove-input"]
rows = []
for (kind, K), kl in lost.items():
    cells = [
        page.computed(f"gap.{kind}.{K}.{rule.replace(' ', '_')}", abs(round(bits, 8)), ".2f")
        for rule, bits in kl.items()
    ]
    rows.append((f"{kind} of {SIZES[kind]}" if K == 2 else "", K, *cells))
page.table(
    ("Family", "K", *kl),
    rows,
    "What each rule loses in K passes with a perfect denoiser, as KL in bits. The number after a"
    " family counts its nodes, or its items. They are few, since the optimum is costly to find.",
    name="optimum",
)

on_graphs = [kl for (kind, _), kl in lost.items() if kind != "permutation"]
on_permutations = [kl for (kind, _), kl in lost.items() if kind == "permutation"]
page.setting("ties", TIES)
in_four = {  # (families,): the trained models' loss
    rule: np.array([stored(kind, "kl_bits", rule)[:, PASSES.index(4)].mean() for kind in GRAPHS])
    for rule in ("confidence", "random")
}
page.recorded("trained.wins", (in_four["confidence"] < in_four["random"]).sum())
page.computed("random.wins", sum(kl["random"] < kl["confidence"] for kl in on_graphs))
page.setting("random.cases", len(on_graphs))
page.computed("regret.least", min(kl["confidence"] - kl["optimal"] for kl in on_graphs), ".1f")
page.computed("regret.most", max(kl["confidence"] - kl["optimal"] for kl in on_graphs), ".1f")
page.says(
    "optimum",
    all(min(kl.values()) > kl["optimal"] - 1e-9 for kl in lost.values()),
    "No rule in the table beats the optimum",
    "A rule beats the supposed optimum",
)
page.says(
    "symmetric",
    all(kl["confidence"] < kl["optimal"] + 1e-9 for kl in on_permutations),
    "On permutations all positions are alike, and an even share is already optimal.",
    "Even on permutations it is not optimal.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{optimum}}. On the graphs, confidence order loses between {{regret.least}} and {{regret.most}} bits
more than it has to. In {{random.wins}} of those {{random.cases}} rows it also loses more than
random order, though that figure is only an estimate. That need not hold for a trained model. On
six-node graphs in four passes, ours lose less by confidence than at random on {{trained.wins}} of
the four families. {{symmetric}}

The optimum needs the joint distribution, which a real denoiser does not give: it is a yardstick,
not a method. [The next chapter](pretrained.ipynb) looks for a practical rule.
""")

# %% [markdown]
# ## Your own rule
#
# A rule is one function. This one notices that fixed passes waste their share on positions that are
# already settled, and takes those for nothing.


# %%
def settled_are_free(K):
    def select(probs, masked, k):
        settled = masked & (rules.confidence(probs) > 0.99)
        return settled | rules.fixed(K)(probs, masked & ~settled, k)

    return select


# %% jupyter={"source_hidden": true}
page.prose("""
The same function can be scored exactly, and runs on real models too. {{figure.own}} has the
denoisers of [Sudoku](saturation.ipynb) and of [molecules](molecules.ipynb).
""")

# %% tags=["hide-input"]
solver = gather([Job(saturation.solver(), weights=True)])[saturation.solver()].model()
run = molecules.train("graph", "mdlm", "book", 0)
chemist = gather([Job(run, weights=True)])[run].model()
puzzles = PuzzleSet(floor=30).load(None if full else samples).puzzles
contenders = {
    "left to right": lambda K: rules.fixed(K, rules.leftmost),
    "confidence": rules.fixed,
    "settled are free": settled_are_free,
}
FEW = (2, 4, 8)


def solved_share(select):
    parts = torch.tensor(tokens(puzzles)).split(25)
    boards = [digits(decode(solver, x, committing(select)).x) for x in parts]
    return completes(puzzles, np.concatenate(boards)).mean()


def valid_share(select):
    drawn = sample(by_slot(chemist), len(puzzles), 45, committing(select, 1.0))
    return np.mean([bool(to_smiles(x)) for x in drawn])


validity, solved, valid = {}, {}, {}
for label, rule in contenders.items():
    validity[label] = [exact.outcome(chosen, rule(K)).validity for K in PASSES]
    solved[label] = [solved_share(rule(K)) for K in FEW]
    valid[label] = [valid_share(rule(K)) for K in FEW]
exact_gain = sum(validity["settled are free"]) - sum(validity["confidence"])
sudoku_gain = sum(solved["settled are free"]) - sum(solved["confidence"])

# %% tags=["remove-input"]
fig, (left, middle, right) = plt.subplots(1, 3, figsize=(7, 2.8), sharey=True)
for label, marker in zip(contenders, "xos", strict=True):
    name = label.replace(" ", "_")
    page.computed(f"own.{name}.exact", validity[label])
    page.computed(f"own.{name}.sudoku", solved[label], tolerance=0.04)
    page.computed(f"own.{name}.molecules", valid[label], tolerance=0.04)
    left.plot(PASSES, validity[label], marker=marker, label=label)
    middle.plot(FEW, solved[label], marker=marker)
    right.plot(FEW, valid[label], marker=marker)
left.set(title=f"{family}, true marginals", xlabel="passes, at most", xticks=PASSES)
for ax, what in ((middle, "puzzles of 30 clues"), (right, "molecules")):
    ax.set(title=f"{len(puzzles):,} {what}", xlabel="passes, at most", xticks=FEW)
figures.percent(left, "valid, or solved")
fig.legend(loc="outside upper center", ncols=3)
page.says(
    "own",
    exact_gain > 0 > sudoku_gain,
    "The new rule helps at some numbers of passes with true marginals, and hurts on Sudoku.",
    "The new rule beside two built-in ones.",
)
page.figure(
    fig,
    "{{own}} On the left all loss is dependence. On Sudoku, where TC is zero, all of it is the"
    " model's. Molecules have both.",
    "Validity against passes on the exact test bed, on Sudoku and on molecules, for three rules.",
    name="own",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Further checks

### A loss that training cannot remove

Take two pairs of positions. Each pair must agree, on any of four values. The true marginals are
uniform, so one pass is valid one time in sixteen. The study tries a penalty on the entropy of the
predictions, to make the model choose. {{figure.penalty}} repeats that, with a size of family and
weights of our own choosing.
""")


# %% tags=["hide-input"]
def penalised(column):
    """(weights of the penalty, seeds, 2): in one pass, and at one token a pass."""
    jobs = [[experiment.penalised(w, each) for each in seeds] for w in experiment.PENALTIES]
    return np.array(
        [[results[j.run].outcomes(*j.evaluations)[column] for j in row] for row in jobs]
    )


once = {column: penalised(column)[..., 0] for column in ("validity", "kl_bits")}
slowly = penalised("validity")[..., 1]
floor = exact.total_correlation(listed["pairs"])

# %% tags=["remove-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(7, 2.6))
ticks = [f"{w:g}" for w in experiment.PENALTIES]
for ax, column, level, label in ((left, "validity", 1 / 16, "V*"), (right, "kl_bits", floor, "TC")):
    ax.plot(ticks, once[column], "o", color=figures.BLUE, alpha=0.7)
    ax.axhline(level, color=figures.GREY, linestyle=":", label=label)
    ax.set_xlabel("weight of the penalty")
    ax.legend(loc="upper left")
figures.percent(left, "valid in one pass")
right.set(ylabel="KL in one pass (bits)", ylim=(0, None))
page.recorded("penalty.validity", once["validity"].max(), ".0%")
page.recorded("penalty.kl", once["kl_bits"].min(), ".3f")
page.recorded("penalty.kl.there", once["kl_bits"].flat[once["validity"].argmax()], ".1f")
page.figure(
    fig,
    "Validity can be bought by leaving the true marginals, but the KL never goes under the total"
    " correlation: its least is {{penalty.kl}} bits. The study notes such a trade elsewhere, on"
    " trees. Dots are seeds.",
    "Validity and KL in one pass against the weight of the entropy penalty.",
    name="penalty",
)
page.verdict(
    "free-choice",
    "corrected" if once["validity"].min(1).max() > 2 / 16 else "reproduced",
    "Where positions must agree on a free choice, no training can make one pass valid",
    "Weak entropy penalties change nothing, and strong ones fail even at one token a pass.",
    "With our own family and weights, validity reaches {{penalty.validity}} in one pass, and is at"
    " least"
    f" {page.recorded('penalty.slowly', slowly.min(), '.0%')} at one token a pass. The price is"
    " paid in KL, which rises to {{penalty.kl.there}} bits.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
### One model for any number of passes

The study's *any-budget* training is meant to serve every number of passes $K$. For each example it
draws a $K$, masks at a ratio that $K$ passes would visit, and tells the model $K$ through an
embedding. Our control draws the same ratios and is not told ({{table.any-budget}}).

The study draws from nine values of $K$, up to 256, and blames their number for its poor result. We
keep to the four that 15 tokens can use: 1, 2, 4 and 8. At 15 passes we use the embedding of 8.
""")


# %% tags=["hide-input"]
def at_passes(objective, i):
    """Each seed's validity, averaged over the four families."""
    test = experiment.test(("tree", 6), "confidence")
    means = np.mean([stored(kind, "validity", objective=objective)[:, [i]] for kind in GRAPHS], 0)
    return replace(arm(trained("tree", objective), test, "validity"), outcomes=100 * means)


THEIRS = dict(zip(PASSES, (0.3, -2.7, -2.9, -4.2, -31.7), strict=True))
told, untold = {}, {}
for i, K in enumerate(PASSES):
    told[K] = compare(at_passes("any budget", i), at_passes("mdlm", i), "recipe")
    untold[K] = compare(at_passes("any budget, not told", i), at_passes("mdlm", i), "recipe")

# %% tags=["remove-input"]
rows = [
    (
        K,
        page.quoted(f"told.{K}.reported", f"{THEIRS[K]:+}".replace("-", "−")),
        evidence.gap(f"told.{K}", told[K], "", by=1),
        evidence.gap(f"untold.{K}", untold[K], "", by=1),
    )
    for K in PASSES
]
page.table(
    ("Passes", "The study", "Any budget (95% interval)", "Not told"),
    rows,
    "Points of validity gained over plain MDLM training, averaged over the four families.",
    name="any-budget",
)
page.verdict(
    "any-budget",
    "not tested",
    "Any-budget training is worse on graphs at every budget above one",
    "From {{told.2.reported}} points of validity at 2 passes to {{told.15.reported}} at 15.",
    "We train with four budgets, and the study blames its loss on having nine. With four the change"
    " is {{told.2}}, {{told.4}}, {{told.8}} and {{told.15}} at 2, 4, 8 and 15 passes.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Limits

- These families have at most 21 tokens. The identity holds at any size, but the size of the gaps
  need not.
- Random order is the mean over eight sampled orders, and so is an estimate. Its KL is the mean of
  each order's. A mixture of rules can have a lower KL than any one of them, and even than the
  deterministic optimum.
- Ties go to the lowest index, except where we average over ways to break them, which is also an
  estimate. With true marginals many positions tie, so a rule's figure partly reflects the order in
  which the edges are listed.
- By the defaults in its code, the study's model has six layers of width 256, and sees fifty times
  as many examples as ours.
- The learning rate is {{rate}} of three on trees, and every other arm inherits it.

## Try this

```bash
recdiff run total_correlation -p family tree -p passes 8
recdiff run total_correlation -p scale quick -p seed 3
```

Or [score a rule or a family of your
own](../book/reference/python.md#score-a-decoding-rule-exactly).
""")
