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
# # On real text, tokens that lie apart cost less to decode together

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**What does parallel decoding cost a real language model, and how much of that can a decoding rule
avoid?** We mask {{masks}} consecutive tokens of ordinary prose, a *gap*, and let {{first}} fill
them in {{K}} passes. The usual rule commits the tokens that the model is surest of. The true text
is then less likely by {{headline.confidence}} bits a token than if it were decoded one token a
pass. Committing tokens that lie far apart loses only {{headline.dilated}} ({{figure.price}}). That
saving is the largest that we find, over two models and two kinds of masking. It is a saving in
likelihood, and not in the quality of a best answer.

Spacing works because a token depends most on its neighbours. We also design a rule that plans all
its passes ahead. {{summary}}
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (DistilBERT alone, a few windows); paper (800 windows each)
seed = 0  # evaluates: draws the sampled check; also retrains at the scales quick and paper
samples = 2000  # evaluates: decodes in the sampled check
full = False  # evaluates: make 100,000 instead
model = ""  # retrains: a masked language model, by name or folder, to measure in place of our two
text = "The ship left the harbour at dawn, and ... before the storm."  # retrains: for the stepper

# %% tags=["hide-input"]
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import torch

from recdiff_book.experiments import pretrained as experiment
from recdiff_book.paper import figures
from recdiff_book.steppers.tokens import FillingStepper
from recdiff_core.api import MASK, committing, decode, exact, gather, likelihood, rule_named, rules
from recdiff_core.diffusion import planning
from recdiff_core.progress import in_batches
from recdiff_core.runs.compare import mean_interval
from recdiff_core.tasks.listed import named

page.begin(scale, full, seed, samples)
page.require_limits("pretrained", globals())
results = gather(experiment.jobs(scale, seed, model, text))
encoders = {title: results[run] for title, run in experiment.encoders(scale, seed, model).items()}
first, last = next(iter(encoders)), list(encoders)[-1]
GAPS, MASKS, sizes = experiment.GAPS, experiment.MASKS, experiment.BY_SCALE[scale]
K = MASKS // experiment.A_PASS
settings = list(product(encoders, GAPS))

# %% tags=["remove-input"]
page.setting("masks", MASKS)
page.setting("K", K)
page.setting("a.pass", experiment.A_PASS)
page.setting("first", first)
page.setting("last", last)
page.setting("models", " and ".join(encoders))
page.setting("context", GAPS["one gap"].context)
page.setting("window", GAPS["one gap"].n)
for name, size in vars(sizes).items():
    page.setting(f"size.{name}", size, ",")

# %% jupyter={"source_hidden": true}
page.prose("""
## The price of each rule

We measure two pretrained models that fill in masks, DistilBERT {cite:p}`sanh2019` and ModernBERT
{cite:p}`warner2024`, as they are published. The text is English of many genres, from the test split
of the GUM corpus {cite:p}`zeldes2017`. We cut it into windows of {{window}} tokens and mask
{{masks}} of each, either as *one gap* in the middle or *scattered* at random.

We score a rule by the negative log-probability that its sampler gives to the true text, in bits a
token. Its *loss* is how much worse that is than committing only the surest token at each pass. The
bits are exact, as [the next section](#scoring-a-sampler-without-sampling) explains.
""")


# %%
def bits(title, test):
    """(windows,): bits a masked token. Every measurement starts with the same windows."""
    return encoders[title].outcomes(test)["bits"].astype(float)


def loss(title, test, windows):
    one_a_pass = experiment.reference(scale, test.gaps)
    return bits(title, test)[:windows] - bits(title, one_a_pass)[:windows]


def in_K_passes(kind, rule):
    return experiment.bits(scale, GAPS[kind], rule, K)


# %% tags=["hide-input"]
price = {}  # for each setting and rule, its points: mean passes, and mean loss
for title, kind in settings:
    for rule, tests in experiment.curves(scale, GAPS[kind]).items():
        passes = [encoders[title].outcomes(test)["calls"][: sizes.curves].mean() for test in tests]
        price[title, kind, rule] = passes, [loss(title, t, sizes.curves).mean() for t in tests]

# %% tags=["remove-input"]
STYLES = {
    "left-to-right": {"color": figures.PURPLE, "marker": "v"},
    "confidence": {"color": figures.ORANGE, "marker": "s", "linewidth": 2},
    "margin": {"color": figures.ORANGE, "linestyle": "--", "linewidth": 1},
    "entropy": {"color": figures.ORANGE, "linestyle": ":", "linewidth": 1.2},
    "threshold": {"color": figures.RED, "marker": "x", "linestyle": "none", "markersize": 6},
    "eb-sampler": {"color": figures.INK, "marker": "+", "linestyle": "none", "markersize": 7},
    "random": {"color": figures.GREY, "marker": "."},
    "dilated": {"color": figures.GREEN, "marker": "^"},
    "planned": {"color": figures.BLUE, "marker": "o", "linewidth": 2},
}
LABELS = {rule: rule.replace("-", " ") for rule in STYLES} | {"eb-sampler": "EB-Sampler"}


def key(title, kind):
    """For the names of numbers, which must not depend on a reader's model."""
    return f"model{list(encoders).index(title) + 1}.{kind.replace(' ', '-')}"


def with_interval(name, values, style="z.2f"):
    low, high = mean_interval(values)
    mean = page.recorded(name, np.mean(values), style)
    half = page.recorded(f"{name}.half", (high - low) / 2, style.lstrip("+"))
    return f"{mean} ± {half}".replace(" ", "\N{NO-BREAK SPACE}")


shape = len(encoders), len(GAPS)
fig, axes = plt.subplots(*shape, figsize=(7, 0.9 + 2.4 * shape[0]), sharex=True, squeeze=False)
for ax, (title, kind) in zip(axes.flat, settings, strict=True):
    for rule, style in STYLES.items():
        ax.plot(*price[title, kind, rule], label=LABELS[rule], **style)
    ax.axhline(0, color=figures.GREY, linewidth=0.6)
    ax.set_title(f"{title}, {kind}")
for ax in axes[-1]:
    figures.log_axis(ax, (1, *experiment.PASSES, MASKS), "passes")
for ax in axes[:, 0]:
    ax.set_ylabel("loss, bits a token")
figures.legend(fig, axes[0, 0], 5)
by_spacing = {
    at: loss(at[0], in_K_passes(at[1], "dilated"), sizes.curves)
    - loss(at[0], in_K_passes(at[1], "confidence"), sizes.curves)
    for at in settings
}
has_dilated_won = all(mean_interval(gap)[1] < 0 for gap in by_spacing.values())
page.concludes(
    "spacing",
    has_dilated_won,
    "In few passes, rules that space their tokens lose far less than those that take the surest.",
)
page.figure(
    fig,
    "{{spacing}} Each point is the mean of the same {{size.curves}} windows. The threshold and"
    " EB-Sampler set their own pace, so they are drawn at the mean passes that they took, for"
    " three settings each.",
    "Loss against passes for nine rules, in a panel for each model and kind of masking.",
    name="price",
)

# %% jupyter={"source_hidden": true}
page.prose("""
These are the rules.

| Rule | Each pass commits |
|---|---|
| confidence, margin, entropy | The surest tokens: by top probability, its lead, or entropy |
| threshold {cite:p}`wu2025` | Every token whose top probability reaches a set value |
| EB-Sampler {cite:p}`benhamu2025` | The surest tokens, up to a set sum of their entropies |
| left to right, random | The next tokens in that order |
| dilated | Evenly spaced masks: in three passes 1, 4, 7, …, then 2, 5, 8, …, then the rest |
| planned | Ours, which is [described below](#a-rule-that-plans) |

The dilated rule is a simple form of the Dilated Unmasking Scheduler, DUS {cite:p}`luxembourg2025`.
{{table.price}} gives the losses at {{K}} passes, which is {{a.pass}} tokens a pass.
""")

# %% tags=["remove-input"]
rows = []
for rule in experiment.IN_K_PASSES:
    cells = [
        with_interval(f"{key(*at)}.{rule}", loss(at[0], in_K_passes(at[1], rule), sizes.curves))
        for at in settings
    ]
    rows.append((LABELS[rule], *cells))
at_once, one_a_pass = [], []
for title, kind in settings:
    everything = loss(title, experiment.at_once(scale, GAPS[kind]), sizes.curves)
    at_once.append(with_interval(f"{key(title, kind)}.at-once", everything))
    whole = bits(title, experiment.reference(scale, GAPS[kind]))[: sizes.curves].mean()
    one_a_pass.append(page.recorded(f"{key(title, kind)}.bits", whole, ".2f"))
rows += [("all in one pass", *at_once), ("bits at one token a pass", *one_a_pass)]
page.table(
    ("Rule", *(", ".join(at) for at in settings)),
    rows,
    "Loss in bits a token, with 95% intervals over {{size.curves}} windows. Random order's is"
    " a mean over orders, which overstates the loss of a sampler that mixes them. The last two"
    " rows are for scale.",
    name="price",
)
for rule in ("confidence", "dilated"):
    lost = loss(first, in_K_passes("one gap", rule), sizes.curves)
    page.recorded(f"headline.{rule}", lost.mean(), ".2f")
saved = [-gap.mean() for gap in by_spacing.values()]
page.recorded("saved.least", min(saved), ".2f")
page.recorded("saved.most", max(saved), ".2f")
page.verdict(
    "dilated",
    "not tested",
    "At equal passes, a dilated schedule beats committing the surest tokens",
    "By the Dilated Unmasking Scheduler (DUS), for diffusion language models, in accuracy on"
    " mathematics and code.",
    "Our rule, models and measure all differ from those. In likelihood, on encoders, a simpler"
    " spacing saves {{saved.least}} to {{saved.most}} bits a token in {{K}} passes.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
Step through {{last}} filling a gap under three rules, and watch where each puts its tokens. The
tokens of one pass are committed without sight of each other.
""")

# %% tags=["remove-input"]
fillings = experiment.fillings(text)
FillingStepper({rule: encoders[last].outcomes(test) for rule, test in fillings.items()})

# %% jupyter={"source_hidden": true}
page.prose(r"""
## Scoring a sampler without sampling

Samples are slow to judge, and a rule can look good by writing dull text. There is a better way. A
deterministic rule can reach a given text $x$ by only one path. So let the rule choose the positions
$S_k$ of each pass, reveal the true tokens there, and go on. The chance that the sampler would have
written exactly this text is the product of the probabilities on the way:

$$q(x) = \prod_k \prod_{i \in S_k} p_\text{model}\big(x_i \mid x_{S_0}, \dots, x_{S_{k-1}}\big).$$

We report $-\log_2 q(x)$ over the number of masks, in bits a token. In the code, `reveal` takes the
place of drawing tokens in the ordinary decode loop.
""")

# %% tags=["remove-input"]
page.source(likelihood)

# %% [markdown]
# We can check that on the 15 ways to pair up six nodes. The chance of each must be the one that
# [the last chapter](total_correlation.ipynb) calculates. Together they must add up to the share of
# generated samples that are such a pairing.

# %%
matchings, select = named("matching", 6), rules.dilated(4)
perfect, members = exact.oracle(matchings), torch.tensor(matchings.members)
scored = likelihood(perfect, members, masked=members >= 0, select=select)
chances = 2 ** -scored.bits.sum(1).numpy()
agrees = np.allclose(chances, exact.outcome(matchings, select).q, rtol=1e-4)

is_valid = []
for rows in in_batches(100_000 if full else samples, 2000, "sampling"):
    drawn = decode(perfect, torch.full((len(rows), 15), MASK), committing(select, 1), seed, rows).x
    is_valid += (drawn[:, None] == members).all(2).any(1).tolist()

# %% tags=["remove-input"]
page.says("agrees", agrees, "agree", "disagree")
page.computed("check.scored", chances.sum(), ".1%", tolerance=1e-5)
page.computed("check.sampled", np.mean(is_valid), ".1%")
page.setting("check.size", len(is_valid), ",")

# %% jupyter={"source_hidden": true}
page.prose("""
The two calculations {{agrees}}, and predict that {{check.scored}} of samples are valid. Of
{{check.size}} generated samples, {{check.sampled}} were.
""")

# %% jupyter={"source_hidden": true}
page.prose("""
## Where the loss comes from

Two tokens in one pass lose what each would have told the model about the other. We can measure
that. Mask a window, reveal one token alone, and see how many bits that saves on each of the others
({{figure.distance}}).
""")


# %%
def dependence(title, kind):
    """For each ordered pair of masks: their distance, the bits saved, and those the other way."""
    found = encoders[title].outcomes(experiment.dependence(scale, GAPS[kind]))
    gain, places = found["gain"].astype(float), found["places"]  # (N, masks, masks), (N, masks)
    return np.abs(places[:, :, None] - places[:, None]), gain, gain.swapaxes(1, 2)


DISTANCES = range(1, 9)
by_distance = {}
for title, kind in settings:
    distance, gain, _ = dependence(title, kind)
    by_distance[title, kind] = [gain[distance == d].mean() for d in DISTANCES]

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 2.8))
COLOURS = dict(zip(encoders, (figures.BLUE, figures.ORANGE), strict=False))
for (title, kind), means in by_distance.items():
    line = "o-" if kind == "one gap" else "s--"
    ax.plot(DISTANCES, means, line, color=COLOURS[title], label=f"{title}, {kind}")
ax.set(xlabel="distance between the two tokens", ylabel="bits saved", ylim=0)
ax.legend()
for d in (1, 2, 3, 6):
    page.recorded(f"saved.at.{d}", by_distance[first, "one gap"][d - 1], ".1f")
page.concludes(
    "falls",
    all(means[0] > 2 * means[2] for means in by_distance.values()),
    "Dependence falls quickly with distance.",
)
page.figure(
    fig,
    "{{falls}} In a gap, a token saves {{first}} {{saved.at.1}} bits on its neighbour,"
    " {{saved.at.3}} three places away and {{saved.at.6}} six away. Means of {{size.dependence}}"
    " windows.",
    "Bits that revealing one token saves on another, against their distance. All curves fall.",
    name="distance",
)
distance, gain, reverse = dependence(first, "scattered")
page.recorded("order.matters", np.abs(gain - reverse)[distance == 1].mean(), ".1f")

# %% jupyter={"source_hidden": true}
page.prose("""
This fits the ranking. Left to right commits nothing but neighbours, and is worst. The rules that go
by confidence do worse than random order, probably because sure tokens lie side by side. In the
stepper they do commit neighbours. In a gap, dilated pays only for distances of {{K}} and more.

There is a second effect. If the model's predictions came from one joint distribution, revealing $a$
would save as many bits on $b$ as $b$ saves on $a$, in every window. They do not: for {{first}} on
scattered neighbours, those two savings differ by {{order.matters}} bits on average. So the order of
two tokens matters even when they have separate passes. In exploratory runs on validation text,
whose results we did not keep, it was better to commit the surer one first.

## A rule that plans

Our rule uses both effects. It gives every mask a pass, in the way that costs least, commits the
first pass of that plan, and plans again. Two masks that share a pass cost more the nearer they are,
and less if either is nearly certain. A mask that is surer than its neighbours costs more the longer
it waits. A beam search finds the plan, with no further call of the model.
""")

# %% tags=["remove-input"]
page.source(planning.costs)
page.setting("decay", planning.DECAY)
page.setting("haste", planning.HASTE)

# %% jupyter={"source_hidden": true}
page.prose("""
`DECAY` says how fast the first cost falls with distance, and `HASTE` how much the second counts. We
set them to {{decay}} and {{haste}} on the corpus's validation split.

Our goal was a quarter less loss than the dilated rule's, at {{a.pass}} tokens a pass. The
difference is small, so {{table.planning}} measures it on {{size.main}} test windows.
""")

# %%
gain_over_dilated, share = {}, {}
for title, kind in settings:
    ours, dilated = in_K_passes(kind, "planned"), in_K_passes(kind, "dilated")
    gain_over_dilated[title, kind] = bits(title, dilated) - bits(title, ours)
    share[title, kind] = (
        gain_over_dilated[title, kind].mean() / loss(title, dilated, sizes.reference).mean()
    )

# %% tags=["remove-input"]
rows = []
for title, kind in settings:
    name, lost = key(title, kind), loss(title, in_K_passes(kind, "dilated"), sizes.reference)
    rows.append(
        (
            f"{title}, {kind}",
            with_interval(f"{name}.to-beat", lost),
            with_interval(f"{name}.gain", gain_over_dilated[title, kind], "+z.3f"),
            with_interval(f"{name}.share", gain_over_dilated[title, kind] / lost.mean(), "z.0%"),
        )
    )
header = "Dilated's loss, on {{size.reference}} windows", "Planning saves", "Share saved"
page.table(
    ("", *header),
    rows,
    "What planning saves over the dilated rule, in bits a token, with 95% intervals."
    " Dilated's own loss needs the slow decode at one token a pass, and so has fewer windows."
    " The share's interval takes that loss as exact.",
    name="planning",
)
in_gaps = [mean_interval(gain_over_dilated[title, "one gap"]) for title in encoders]
scattered = [mean_interval(gain_over_dilated[title, "scattered"]) for title in encoders]
is_level = all(low < 0 < high for low, high in in_gaps)
saves_a_fifth = all(0.15 < share[title, "scattered"] < 0.25 for title in encoders)
page.concludes(
    "on.encoders",
    is_level and saves_a_fifth and [low > 0 for low, _ in scattered] == [True, False],
    "In one gap we missed that goal: the two rules tie. With scattered masks the estimate is a"
    " fifth, which these windows cannot tell from a quarter. But DistilBERT's interval only just"
    " excludes zero, and ModernBERT's includes it.",
)
in_four = [
    bits(first, experiment.bits(scale, GAPS["one gap"], rule, 4)) for rule in ("dilated", "planned")
]
page.setting("in.four", with_interval("gain.in.four", in_four[0] - in_four[1], "+z.2f"))

# %% jupyter={"source_hidden": true}
page.prose("""
{{on.encoders}}

We suspect that the first pass knows too little about a gap's inner masks to improve on equal
spacing. In the exploratory runs we also tried unequal passes, other orders of the groups, and a
small network that predicted each token's gain. None clearly beat dilated in a gap.

Planning can also be worse. In a gap at four passes, what it saves {{first}} over the dilated rule
is {{in.four}} bits a token.

## Further checks

### Where planning fails

The plan takes nearness in the sequence for dependence. That holds on average in text, and need not
hold elsewhere. {{table.graphs}} tries the same rules on the small graphs of the last chapter, with
a perfect denoiser and about {{a.pass}} tokens a pass. Its first row is a sequence of six pairs, in
each of which the two neighbours must be equal.
""")

# %% tags=["hide-input"]
FAMILIES = {
    "pairs of neighbours that agree": ("agreeing", 6),
    "perfect matchings": ("matching", 6),
    "two-regular graphs": ("two-regular", 6),
    "trees": ("tree", 6),
}
COMPARED = ("confidence", "left-to-right", "random", "dilated", "planned")
ORDERS = 100
kl = {}
for (label, family), rule in product(FAMILIES.items(), COMPARED):
    f = named(*family)
    count = -(-f.members.shape[1] // experiment.A_PASS)
    if rule == "random":
        kl[label, rule] = exact.random_order(f, count, ORDERS).kl_bits
    else:
        kl[label, rule] = exact.outcome(f, rule_named(rule).select(count)).kl_bits

# %% tags=["remove-input"]
rows = [
    (label, *(page.computed(f"{name}.{r}", round(kl[label, r], 8), "z.2f") for r in COMPARED))
    for label, (name, _) in FAMILIES.items()
]
page.setting("orders", ORDERS)
page.table(
    ("Family", *(LABELS[rule] for rule in COMPARED)),
    rows,
    "Loss for a whole sequence, in bits. Confidence breaks its ties by index, which is a poor"
    " way. All are exact but random's, which is the mean of {{orders}} orders.",
    name="graphs",
)
page.concludes(
    "on.graphs",
    all(kl[name, "planned"] > kl[name, "dilated"] for name in ("trees", "two-regular graphs")),
    "In a graph, edges that are listed far apart can depend on each other. On two-regular graphs"
    " and on trees, planning loses to the plain dilated rule.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{on.graphs}}

### On a model that was trained by diffusion

The two pretrained models never learned to fill long gaps. [Our own text model](language.ipynb), of
{{own.parameters}} parameters, did. Its tokens are characters. {{table.own}} has its losses at
{{a.pass}} characters a pass, on {{size.own_model}} windows of text8.
""")

# %% tags=["hide-input"]
own, own_gaps = results[experiment.own_run(scale, seed)], experiment.own_gaps(scale)
own_loss = {}
for (kind, gaps), rule in product(own_gaps.items(), experiment.IN_K_PASSES):
    tests = (
        experiment.own_bits(scale, gaps, rule),
        experiment.own_bits(scale, gaps, "confidence", 1),
    )
    parallel, sequential = (own.outcomes(test)["bits"].astype(float) for test in tests)
    own_loss[kind, rule] = parallel - sequential

# %% tags=["remove-input"]
rows = []
for rule in experiment.IN_K_PASSES:
    names = (f"own.{kind.replace(' ', '-')}.{rule}" for kind in own_gaps)
    rows.append((LABELS[rule], *map(with_interval, names, (own_loss[k, rule] for k in own_gaps))))
gains = {}
for objective in ("mdlm", "matched"):
    run = results[experiment.own_run(scale, seed, objective)]
    for kind, gaps in own_gaps.items():
        ours, dilated = (
            run.outcomes(experiment.own_bits(scale, gaps, r)) for r in experiment.RIVALS
        )
        gains[objective, kind] = dilated["bits"].astype(float) - ours["bits"]
for objective, label in (("mdlm", "planning saves"), ("matched", "on the second model")):
    cells = [
        with_interval(f"{objective}.{kind.replace(' ', '-')}.gain", gains[objective, kind], "+z.3f")
        for kind in own_gaps
    ]
    rows.append((label, *cells))
page.table(
    ("Rule", *(f"{kind}: {g.masks} of {g.n}" for kind, g in own_gaps.items())),
    rows,
    "Loss in bits a character on our own diffusion model. The last row is what planning saves"
    " on a second model, which was trained on the masks that a few passes visit.",
    name="own",
)
page.recorded("own.parameters", own.record["parameters"])
wins_on_own = all(mean_interval(gain)[0] > 0 for gain in gains.values())
page.concludes(
    "on.own",
    wins_on_own,
    "On both models planning beats dilated under all three kinds of masking, though dilated's"
    " loss was already small. We did not tune it on either model.",
)
page.says(
    "summary",
    is_level and saves_a_fifth and wins_on_own,
    "It adds little to even spacing: nothing in a gap, perhaps a little on scattered masks, and a"
    " little on our own small diffusion models.",
    "",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{on.own}}

## Limits

- **These encoders were not trained as diffusion models.** They learned to fill scattered masks, so
  a long gap was rare in their training. A diffusion language model may pay another price.
- **Their predictions need not agree with any one joint distribution** {cite:p}`hennigen2023`, and
  we saw that they do not. Each rule still defines a proper sampler, and we score that exactly. But
  a loss here is not pure total correlation, and could even be negative.
- The measurements take hours, so this page reads them from [records](../book/reference/records.md),
  and builds without the models.
- We measure likelihood, for sampling at temperature 1. A rule that loses here may still write the
  best single answer at temperature 0, as confidence is often used.
- DUS halves the spacing at each pass. Our dilated rule keeps one spacing, to finish in $K$ passes.
- The two encoders have different tokens, and DistilBERT ignores case. Compare rules within a model,
  and not the models.
- Our own text models are small, and each has one seed.
- Windows come from thirty documents, and the intervals treat them as independent. Either encoder
  may have seen some of this text in training.

## Try this

```bash
recdiff run pretrained -p text "She opened the letter, ... and sat down."
recdiff run pretrained -p model google-bert/bert-base-cased -p scale quick
```

The first needs [the two models](../book/reference/data.md#pretrained-models). To score a rule of
your own on a text of your own, use [`recdiff score`](../book/reference/your-own.md#score).
""")
