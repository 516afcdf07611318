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
# # With rotary positions alone, a row of masks looks the same everywhere

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**Can a denoiser that knows only relative positions start from nothing?** Many transformers encode
position in that way, by the method called *rotary*. A diffusion model with no prompt begins with a
row of masks, and on that input the encoding tells it nothing. It must predict the same thing
everywhere, whatever its size or training. That does harm wherever the data differs from one
position to the next.

So we can work out what its first pass will do before we train it. On a family of small graphs we
predict that {{predicted}} of one-pass samples are valid, and measure {{bipartite.rotary.mean}}.
Absolute positions reach {{bipartite.learned.mean}} ({{figure.prediction}}).

On real molecules, too, rotary positions alone fail in one pass. With absolute ones,
{{learned.45.valid}} of samples are valid in 45 passes. A larger such model, which is told the
molecule's structure and trains for longer, reaches {{graph.valid}}.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (one seed, a fifteenth of the steps); paper, for a GPU
seed = 0  # evaluates: draws the samples; also retrains at the scales quick and paper
samples = 100  # evaluates: molecules drawn as the page is built
full = False  # evaluates: draw 2,000 instead
passes = 45  # evaluates: for those molecules (1 to 10,000)
temperature = 1.0  # evaluates: likewise (0.0 to 100.0)

# %% tags=["hide-input"]
from importlib.metadata import version

import matplotlib.pyplot as plt
import numpy as np
import torch

from recdiff_book.experiments import by_seed
from recdiff_book.experiments import molecules as experiment
from recdiff_book.paper import chemistry, evidence, figures
from recdiff_core import data
from recdiff_core.api import MASK, FixedPasses, arm, compare, exact, frames, gather
from recdiff_core.models import attention
from recdiff_core.progress import in_batches
from recdiff_core.runs.rates import best_rate
from recdiff_core.tasks import molecules
from recdiff_core.tasks.listed import named
from recdiff_core.tasks.molecules import Molecules, novelty, to_smiles, uniqueness

page.begin(scale, full, seed, samples)
page.require_limits("molecules", globals())
decoding = FixedPasses(passes, "random", temperature)
results, seeds = gather(experiment.jobs(scale, seed)), experiment.seeds(scale, seed)
PASSES = experiment.PASSES
trained = by_seed(results, experiment.train, scale, seeds)


def stored(model, K, order="confidence", **how):
    """Each seed's outcomes."""
    return [run.outcomes(experiment.test(scale, K, order, **how)) for run in trained(model, "mdlm")]


def valid(found):
    return np.array([each["valid"].mean() for each in found])


def unique(found):
    return np.array([uniqueness(each) for each in found])


model = trained("graph", "mdlm")[0].model()
live = Molecules(size=2000 if full else samples, decoding=decoding, seed=seed + 1)
drawn = np.concatenate([live.sample(model, rows) for rows in in_batches(live.size, 50, "sampling")])
smiles = [to_smiles(x) for x in drawn]

measured = {}  # (seeds,): validity in one pass
for kind, encoding in experiment.ON_GRAPHS:
    jobs = [experiment.on_graphs(kind, encoding, scale, each) for each in seeds]
    measured[kind, encoding] = np.array(
        [results[job.run].outcomes(*job.evaluations)["validity"][0] for job in jobs]
    )

# %% tags=["remove-input"]
page.setting("seeds", len(seeds))
page.setting("size", experiment.test(scale, 1, "random").size, ",")
page.setting("live.size", live.size, ",")
page.computed("live.valid", np.mean([bool(s) for s in smiles]), ".0%", tolerance=0.03)

# %% [markdown]
# ## A prediction, then a measurement
#
# We use the four families of six-node graphs from [an earlier chapter](total_correlation.ipynb), in
# which each token says whether one pair of nodes has an edge. A model that must predict the same
# thing at every position will learn the mean of the true marginals. That fixes its chance of a
# valid graph in one pass.


# %%
def shared_validity(f):
    shared = exact.marginals(f).mean(0)
    return shared[f.members].prod(1).sum()


predicted = {}
for kind, encoding in experiment.ON_GRAPHS:
    predict = shared_validity if encoding == "rotary" else exact.one_pass_validity
    predicted[kind, encoding] = predict(named(kind, 6))

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 2.9))
for row, at in enumerate(measured):
    (dots,) = ax.plot(measured[at], [row] * len(seeds), "o", color=figures.BLUE, alpha=0.6, ms=6)
    (tick,) = ax.plot(predicted[at], row, "|", color=figures.INK, markersize=14)
ax.set_yticks(range(len(measured)), [", ".join(at) for at in measured])
ax.set(xscale="log", xlabel="valid in one pass", ylim=(len(measured) - 0.5, -0.5))
ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
ax.grid(axis="y", alpha=0.25)
ax.legend([tick, dots], ["predicted", "a trained model"], loc="lower right")
page.figure(
    fig,
    "Trained models land where the prediction puts them. The rotary encoding costs something"
    " only on bipartite graphs, the one family whose marginals differ by position. The learned"
    " and sinusoidal encodings are absolute.",
    "For eight pairs of a family and an encoding, dots for the seeds on top of a predicted tick.",
    name="prediction",
)

# %% jupyter={"source_hidden": true}
page.prose("""
In the bipartite family, six of the 15 pairs of nodes are never joined, and the other nine about
half of the time. Training finds the mean of those chances. Even the shared chance that is best for
validity would give only {{cap}}. The other families are controls: all their pairs are alike, so
sharing costs nothing.

{{table.prediction}} has the numbers. The study {cite:p}`study2026` found this effect and its cause,
and the prediction adds its exact size.
""")

# %% tags=["hide-input"]
worst_miss = max(np.abs(measured[at] / predicted[at] - 1).max() for at in measured)
edges = named("bipartite", 6).members.sum(1)
chance = np.linspace(0, 1, 1001)[:, None]  # of an edge, shared by all slots
best_shared = (chance**edges * (1 - chance) ** (15 - edges)).sum(1).max()

# %% tags=["remove-input"]
page.computed("predicted", predicted["bipartite", "rotary"], ".2%")
page.computed("cap", best_shared, ".1%")
theirs = ("5.87%", "93.91%", "93.95%", "0.78%", "0.76%", "0.78%", "9.20%", "0.32%")
rows = []
for (kind, encoding), reported in zip(measured, theirs, strict=True):
    name = f"{kind}.{encoding}"
    page.recorded(f"{name}.mean", measured[kind, encoding].mean(), ".1%")
    rows.append(
        (
            kind if encoding == "rotary" else "",
            encoding,
            page.computed(f"{name}.predicted", predicted[kind, encoding], ".2%"),
            page.recorded(name, measured[kind, encoding], ".2%"),
            page.quoted(f"{name}.reported", reported),
        )
    )
page.table(
    ("Family", "Positions", "Predicted", "Valid in one pass, by seed", "The study"),
    rows,
    "One-pass validity, as predicted and as measured.",
    name="prediction",
)

# %% [markdown]
# ## Why a row of masks looks the same everywhere
#
# A rotary encoding {cite:p}`su2021` adds nothing to a token. It turns each query and key by an
# angle that grows with the position, so that a score depends on the offset between two positions.

# %% tags=["remove-input"]
page.source(attention.waves, attention.rotate)

# %% [markdown]
# > **Proposition.** If position enters a transformer only through its attention scores, and all
# > input tokens are equal, then so are its outputs at all positions.
# >
# > *Proof.* The embeddings are equal. Suppose that the inputs of a block are. Then all its values
# > equal some $v$, and position $i$ reads $\sum_j a_{ij} v = v$, since its weights sum to one. The
# > rest of the block treats each position alike. ∎
#
# The scores never enter the argument, so there is no exception at the ends of the sequence. On
# trained models, this is the largest difference between the logits of any two masks:


# %%
def spread(encoding):
    run = experiment.on_graphs("bipartite", encoding, scale, seeds[0]).run
    logits, _ = results[run].model().double()(torch.full((1, 15), MASK))
    return (logits - logits[:, :1]).abs().max().item()


spreads = {encoding: spread(encoding) for encoding in experiment.ENCODINGS}
print({encoding: f"{value:.0e}" for encoding, value in spreads.items()})

# %% tags=["remove-input"]
page.says("blind", spreads["rotary"] < 1e-12 < spreads["learned"], "holds", "fails")
page.verdict(
    "absolute-positions",
    "reproduced" if worst_miss < 0.1 else "not reproduced",
    "From masks alone, one pass needs absolute positions if the marginals differ by position",
    "{{bipartite.rotary.reported}} rotary and {{bipartite.learned.reported}} learned on bipartite"
    " graphs; no loss on the other families.",
    "{{bipartite.rotary.mean}} and {{bipartite.learned.mean}}. Every run is within"
    f" {page.recorded('miss', worst_miss, '.1%')} of its prediction, relatively, and the"
    " proposition {{blind}} to rounding error.",
)
page.verdict(
    "language-models",
    "not tested",
    "Rotary positions cap the first pass of today's diffusion language models",
    "Inferred from the graphs.",
    "Such a model usually has a prompt or a start token, and then the proposition does not apply.",
)

# %% [markdown]
# ## Molecules as 45 tokens
#
# QM9 lists molecules of up to nine atoms other than hydrogen ([data and
# credit](../book/reference/data.md)). We write each as 45 tokens, in fixed *slots*. Nine slots hold
# the atoms, and 36 hold the bond, if any, between each pair. Aromatic rings are written with
# alternating bonds. A sample is *valid* if the chemistry library RDKit accepts it, which above all
# means that no atom has too many bonds.

# %% tags=["remove-input"]
page.source(molecules.to_smiles)

# %% tags=["hide-input"]
trade = {test: trained("graph", "mdlm")[0].outcomes(test) for test in experiment.trade(scale)}
ORDER = {"rotary": "confidence", "learned": "confidence", "graph": "random"}
curves = {name: [stored(name, K, order) for K in PASSES] for name, order in ORDER.items()}


def valid_by_frequencies(count=4000):
    """Each slot is copied from a molecule of its own, as a perfect denoiser's one pass would be."""
    real = molecules.load(10_000)  # (molecules, 45)
    donors = np.random.default_rng(0).integers(len(real), size=(count, 45))
    return np.mean([bool(to_smiles(x)) for x in np.take_along_axis(real, donors, 0)])


def on_qm9():
    rows, kept = molecules.rows(), molecules.census()
    known, first = (
        set(kept["identity"].tolist()),
        data.path("qm9/qm9.csv").read_text().split()[1:20_001],
    )
    return {
        "rows": len(rows),
        "kept": len(kept["identity"]),
        "returned": kept["returns"].sum(),
        "frequencies": valid_by_frequencies(),
        "nine": kept["has_nine_atoms"].mean(),
        "nine_first": np.mean([sum(map(s.count, "CNOF")) == 9 for s in first]),
        "trade": [novelty(found, known) for found in trade.values()],
    } | {
        name: [[novelty(each, known) for each in found] for found in curve]
        for name, curve in curves.items()
    }


qm9, from_qm9 = page.from_data("molecules", "qm9", on_qm9)
best = {name: best_rate(jobs) for name, jobs in experiment.search().items()}

# %% tags=["remove-input"]
made_with = trained("graph", "mdlm")[0].about(next(iter(trade)))["versions"].get("rdkit")
if made_with != version("rdkit"):
    page.notice(
        f"These samples were named by RDKit {made_with or 'of an unknown version'}, and this is"
        f" {version('rdkit')}. Each has its own canonical SMILES, so novelty may be too high."
    )
for name in ("rows", "kept", "returned"):
    from_qm9(f"qm9.{name}", qm9[name])
from_qm9("qm9.frequencies", qm9["frequencies"], ".0%")
from_qm9("qm9.share", qm9["kept"] / qm9["rows"], ".1%")
from_qm9("qm9.nine", qm9["nine"], ".0%")
from_qm9("qm9.nine_first", qm9["nine_first"], ".2%")
for name in ORDER:
    first = trained(name, "mdlm")[0]
    page.recorded(f"{name}.parameters", first.record["parameters"])
    page.timing(f"{name}.minutes", first.record["cost"]["cpu_seconds"] / 60)
    page.setting(f"{name}.steps", first.run.steps, ",")
page.best_rates(best, experiment.RATE)

# %% jupyter={"source_hidden": true}
page.prose("""
Of {{qm9.rows}} molecules, {{qm9.kept}} have no charged atom. We train on those. As a check we turn
each into tokens and back, and {{qm9.returned}} are unchanged.

## Rotary against absolute

We train a transformer of {{learned.parameters}} parameters with each kind of position, and
{{seeds}} seeds. As in the study, it samples at temperature 1, commits the surest slots first, and
is kept from putting an atom in a bond's slot.

{{figure.passes}} scores {{size}} samples a seed in four ways. Besides being valid, a molecule
should be *connected*, in one piece. *Unique* is the share of valid samples that are distinct, and
*novel* the share of the distinct connected ones that are not in QM9. The figure's third curve is
the model of the next section, which is larger and trained longer.
""")


# %% tags=["hide-input"]
def validity(model, K, objective="mdlm", order="confidence", **how):
    """An arm: its settings, and for each seed and sample whether it is valid."""
    test = experiment.test(scale, K, order, **how)
    return arm(trained(model, objective), test, "valid", experiment.RATES)


def panels_of(name):
    """(passes, seeds) for each of valid, connected, unique and novel."""
    curve = curves[name]
    has_enough = np.array([[each["valid"].sum() >= 20 for each in found] for found in curve])
    return (
        np.array([valid(found) for found in curve]),
        np.array([[each["connected"].mean() for each in found] for found in curve]),
        np.where(has_enough, [unique(found) for found in curve], np.nan),
        np.where(has_enough, qm9[name], np.nan),
    )


POSITIONS = "recipe.model.encoding"
panels = {name: panels_of(name) for name in curves}
in_one_pass = compare(validity("learned", 1), validity("rotary", 1), POSITIONS)

# %% tags=["remove-input"]
fig, axes = plt.subplots(2, 2, figsize=(7, 4.6), sharex=True)
labels = {"rotary": "rotary", "learned": "learned positions", "graph": "told the graph"}
for name, marker, style in zip(curves, "xo+", "--:", strict=True):
    for ax, values in zip(axes.flat, panels[name], strict=True):
        figures.curve(ax, PASSES, values, labels[name], marker, linestyle=style)
    for K, found in zip(PASSES, curves[name], strict=True):
        page.recorded(f"{name}.{K}.valid", valid(found).mean(), ".1%")
        page.recorded(f"{name}.{K}.unique", unique(found).mean(), ".1%")
    page.recorded(f"{name}.whole", panels[name][1][-1].mean(), ".1%")
for ax, label in zip(axes.flat, ("valid", "valid and connected", "unique", "novel"), strict=True):
    figures.percent(ax, label)
    figures.log_axis(ax, PASSES, "passes" if ax in axes[1] else "")
figures.legend(fig, axes[0, 0])
page.figure(
    fig,
    "In one pass the rotary model is {{rotary.1.valid}} valid, and the one with learned"
    " positions {{learned.1.valid}}. Drawing each slot by its frequencies in QM9, with no learning,"
    " gives {{qm9.frequencies}}. Small dots are seeds. Shares of fewer than 20 molecules are left"
    " out.",
    "Four panels against passes from 1 to 45: valid, valid and connected, unique, and novel.",
    name="passes",
)

page.verdict(
    "qm9-one-pass",
    evidence.gain(in_one_pass, 0.299),
    "On QM9, absolute positions lift one-pass validity",
    f"From {page.quoted('rotary.1.reported', '0.01%')} to"
    f" {page.quoted('learned.1.reported', '29.9%')}.",
    "From {{rotary.1.valid}} to {{learned.1.valid}}: " + evidence.gap("gap.1", in_one_pass) + "."
    " Our rotary model is weak, but by the proposition more training could not tell its"
    " slots apart.",
)

# %% [markdown]
# ## Tell the model about the graph
#
# To give an atom the right number of bonds, a model has to count them. A plain transformer must
# first discover which eight slots belong to that atom.
#
# We tell it, in two ways. A bond slot's embedding includes those of its two atoms. And for the bond
# between atoms $i$ and $j$, one attention head reads only the slots that involve $i$, and another
# only those that involve $j$. It is not told how many bonds an atom may have.

# %% tags=["remove-input"]
page.source(molecules.MoleculeRecipe.build)

# %% jupyter={"source_hidden": true}
page.prose("""
It has absolute positions, four layers and {{graph.parameters}} parameters. It trains for
{{graph.minutes}} minutes of one core, and commits in random order. With a perfect denoiser and one
token a pass, that order would sample the data exactly.

{{figure.samples}} shows what it draws, and {{figure.decode}} one molecule
on its way. {{table.qm9}} sets it beside the study's model, and DiGress {cite:p}`vignac2023`, a
diffusion model made for graphs.
""")

# %% tags=["remove-input"]
fig, axes = plt.subplots(2, 5, figsize=(7, 3))
for ax in axes.flat:
    ax.axis("off")
for ax, x, found in zip(axes.flat, drawn, smiles, strict=False):
    chemistry.draw(ax, x)
    ax.set_title("" if found else "invalid", color=figures.RED)
page.figure(
    fig,
    "The first few of {{live.size}} samples that were drawn as this page was built, none left"
    " out. Of them all, {{live.valid}} are valid. Hydrogens are implied.",
    "Structural formulas of ten small molecules of carbon, nitrogen and oxygen.",
    name="samples",
)

# %% tags=["hide-input"]
example = next((i for i, s in enumerate(smiles) if s and "." not in s), 0)
start = torch.full((1, 45), MASK)
seen = list(frames(molecules.by_slot(model), start, decoding.policy(), live.seed, [example]))
with torch.device("meta"):
    large = experiment.train("learned", "mdlm", "paper", 0).recipe.build()

# %% tags=["remove-input"]
fig, axes = plt.subplots(1, 5, figsize=(7, 1.8))
for ax, k in zip(axes, np.ceil(np.arange(1, 6) * len(seen) / 5).astype(int) - 1, strict=True):
    chemistry.draw(ax, seen[k].x[0].numpy(), seen[-1].x[0].numpy())
    ax.set_title(f"pass {k + 1}")
page.figure(
    fig,
    "Open circles and faint lines are still masked. Most commits say that there is no bond.",
    "Five stages of one molecule: masked atoms and bonds give way to letters and lines.",
    name="decode",
)

found = curves["graph"][-1]
page.computed("study.millions", sum(w.numel() for w in large.parameters()) / 1e6, ".0f")
page.recorded("graph.valid", valid(found).mean(), ".1%")
page.recorded("graph.unique", unique(found).mean(), ".1%")
rows = [
    (
        "ours, told the graph",
        "{{graph.parameters}}",
        45,
        page.recorded("graph.valid.seeds", valid(found), ".1%"),
        page.recorded("graph.unique.seeds", unique(found), ".1%"),
        from_qm9("graph.novel", np.mean(qm9["graph"][-1]), ".0%"),
    ),
    (
        "the study, absolute",
        "about {{study.millions}} million",
        45,
        page.quoted("study.valid", "99.7%"),
        page.quoted("study.unique", "98.1%"),
        "",
    ),
    (
        "DiGress",
        "",
        500,
        page.quoted("digress.valid", "99.0%"),
        page.quoted("digress.unique", "96.2% to 96.3%"),
        page.quoted("digress.novel", "33% to 35%"),
    ),
]
page.table(
    ("Model", "Parameters", "Passes", "Valid", "Unique", "Novel"),
    rows,
    "Our small model that is told the graph makes more invalid molecules than the two"
    " published ones. Its validity and uniqueness are by seed.",
    name="qm9",
)

# %% jupyter={"source_hidden": true}
page.prose("""
A molecule in several pieces counts as valid above; {{graph.whole}} of samples are valid and in one
piece. The rows are not like for like. Uniqueness falls as more are drawn, and the study draws
4,096. We estimate its model's size from the defaults in its code. DiGress is given the atom count,
and we know its figures only at second hand.

## Validity can be bought

A lower temperature makes the sampler prefer common tokens, and so gives more valid molecules but
fewer novel ones ({{figure.trade}}). *Ranking by the drawn token* does the same less visibly. It
draws every slot, keeps the likeliest draws, and masks the rest again.
""")

# %% tags=["hide-input"]
cooled, (surest, likeliest) = len(experiment.TEMPERATURES), list(trade.values())[-2:]
valid_shares, unique_shares = valid(trade.values()), unique(trade.values())

# %% tags=["remove-input"]
fig, axes = plt.subplots(1, 2, figsize=(7, 2.9), sharey=True)
for ax, share, label in zip(axes, (unique_shares, qm9["trade"]), ("unique", "novel"), strict=True):
    ax.plot(share[:cooled], valid_shares[:cooled], "o-", label="random order, by temperature")
    ax.plot(share[-2], valid_shares[-2], "s", label="surest first")
    ax.plot(share[-1], valid_shares[-1], "D", label="by the drawn token")
    ax.set(xlabel=label, xlim=(-0.03, 1.08))
    ax.xaxis.set_major_formatter("{x:.0%}")
for T, *at in zip(experiment.TEMPERATURES, qm9["trade"], valid_shares, strict=False):
    axes[1].annotate(f"T = {T}", at, (5, 0), textcoords="offset points", va="center")
axes[0].set_ylabel("valid")
axes[0].yaxis.set_major_formatter("{x:.1%}")
axes[0].locator_params("y", steps=[1, 2, 5])
figures.legend(fig, ax)
page.recorded("drawn.valid", likeliest["valid"].mean(), ".1%")
page.recorded("drawn.unique", uniqueness(likeliest), ".0%")
page.recorded("surest.valid", surest["valid"].mean(), ".1%")
page.recorded("cool.valid", valid_shares[1], ".1%")
from_qm9("cool.novel", qm9["trade"][1], ".0%")
from_qm9("warm.novel", qm9["trade"][cooled - 1], ".0%")
page.figure(
    fig,
    "Higher validity costs variety. All points are one model in 45 passes. Ranking by the"
    " drawn token gives {{drawn.valid}} valid samples, of which only {{drawn.unique}} are"
    " unique.",
    "Validity against uniqueness, and against novelty, for six ways of sampling.",
    name="trade",
)

# %% [markdown]
# So a validity means little without the temperature, the order and the uniqueness beside it.
#
# ## Further checks

# %% jupyter={"source_hidden": true}
page.prose("""
### Later passes

The proposition says nothing about later passes, where the input is no longer all masks. There the
study finds that absolute positions still lead, even when the unused slots are emptied in advance,
which gives away the number of atoms.

Our runs cannot test that. Our rotary model never learned to make molecules: most of its samples are
invalid at any number of passes, where the study's are mostly valid in 45 ({{table.later}}). A lead
over it might show only that it needs more training.
""")

# %% tags=["hide-input"]
CONTROLS = {"as": {}, "atom": {"counted": True}, "random": {"order": "random"}}
matching = {
    K: compare(validity("learned", K, "matched"), validity("learned", K), "recipe.objective")
    for K in (8, 45)
}

# %% tags=["remove-input"]
rows = []
for name, label, reported in (
    ("as", "surest first", "77.5% and 99.7%"),
    ("atom", "atom count given", "89.1% and 99.8%"),
    ("random", "random order", ""),
):
    cells = []
    for encoding in ("rotary", "learned"):
        found = stored(encoding, 45, **CONTROLS[name])
        shown = page.recorded(f"{name}.{encoding}.valid", valid(found), ".0%")
        distinct = page.recorded(f"{name}.{encoding}.unique", unique(found).mean(), ".0%")
        cells.append(f"{shown} ({distinct})")
    rows.append((label, *cells, reported and page.quoted(f"{name}.reported", reported)))
header = "Rotary: valid by seed (unique)", "Learned", "The study: rotary and learned"
page.table(
    ("At 45 passes", *header),
    rows,
    "Valid samples in 45 passes. Our rotary model is far weaker than the study's.",
    name="later",
)
page.verdict(
    "qm9-many-passes",
    "not tested",
    "Absolute positions still lead at 45 passes, with the atom count given",
    f"By {page.quoted('atom.gap.reported', '10.7')} points, and by"
    f" {page.quoted('as.gap.reported', '22.2')} without the count.",
    "Our rotary model's seeds are {{atom.rotary.valid}} valid, and a model that failed to learn is"
    " no baseline.",
)
page.verdict(
    "collapse",
    "not tested",
    "The rotary model collapses onto a few molecules",
    f"{page.quoted('collapse.reported', '4.9% unique at 8 passes, against 99.2%')}.",
    "Ours does so too, with {{rotary.8.unique}} against {{learned.8.unique}}, but it is too weak"
    " to stand for the study's.",
)
page.verdict(
    "qm9-rotary-curve",
    "not tested",
    "The rotary model's validity rises unevenly with passes, and never reaches 80%",
    f"{page.quoted('curve.reported', '72.2%, 69.3%, 67.7% and 77.5%')} at 8, 16, 32 and 45 passes.",
    "Ours is uneven too, with {{rotary.8.valid}} at 8 passes and {{rotary.45.valid}} at 45, but it"
    " is too weak to stand for the study's.",
)
page.verdict(
    "qm9-matching-rotary",
    "not tested",
    "On QM9, training only on the masks that decoding visits harms a rotary model",
    f"{page.quoted('matched.rotary.reported', '44.9% valid against 77.5%')}.",
    "Our rotary model does not have that much to lose.",
)

# %% [markdown]
# ### Training on the masks that decoding visits
#
# We also train the model with learned positions on [the schedule that is matched to 8
# passes](method.ipynb), as the study does.

# %% tags=["remove-input"]
page.verdict(
    "qm9-matching",
    evidence.no_gain(matching[45], 0.05),
    "On QM9, the matched schedule buys little or nothing at 45 passes",
    f"{page.quoted('matched.45.reported', '−0.04')} points.",
    f"{evidence.gap('matched.45', matching[45])}. We count it as reproduced if the"
    " interval rules out"
    f" a gain of 5 points. At 8 passes: {evidence.gap('matched.8', matching[8])}.",
)

# %% [markdown]
# ### The encoding
#
# The study checks that its tokens lose nothing, and gives one slot as an example of a position that
# differs from the others.

# %% tags=["remove-input"]
page.verdict(
    "round-trip",
    "reproduced" if qm9["returned"] == qm9["kept"] else "not reproduced",
    "Uncharged molecules come back unchanged from their tokens",
    f"All of them, which are {page.quoted('kept.reported', '99.1%')} of QM9.",
    "{{qm9.returned}} of {{qm9.kept}} do. They are {{qm9.share}} of our copy of QM9, and we do not"
    " know why that share differs.",
)
page.verdict(
    "last-slot",
    "corrected" if qm9["nine"] > 0 else "reproduced",
    "QM9's last atom slot is never occupied",
    "Given as an example of marginals that differ by position.",
    "It is occupied in {{qm9.nine}} of the set, though in {{qm9.nine_first}} of the first 20,000"
    " rows, which are the smallest molecules.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Limits

- The proposition needs every token to be a mask. A single start token escapes it, and we did not
  try one here.
- By the defaults in its code, the study's model has 8 layers of width 384, and sees 15 million
  examples. Our plain transformers have 3 layers of width 64, and take {{learned.steps}} steps of 64
  examples. The proposition holds at any size, but the measured gaps need not.
- We did not work out beforehand how many seeds these comparisons need. The margin of 5 points for
  the matched schedule is our own choice.
- No control separates what the graph's structure gives from the larger model and budget.
- Valid is not the same as stable, or like the data. We compute no distance between distributions.
- QM9 is nearly a complete list of the small molecules that pass its filters, so a novel sample is
  more likely to break a filter than to be a discovery.
- At the rotary model's first pass all slots of a kind tie, and rounding decides their order.
- Each architecture's learning rate is {{rates}} of the same four, by training loss. The graph
  model's design was chosen in pilot runs, on other samples than those reported.

## Try this

```bash
recdiff run molecules -p passes 4 -p seed 5
recdiff run molecules -p temperature 0.6 -p samples 500
recdiff run molecules -p scale quick
```
""")
