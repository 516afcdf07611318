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
# # Matched masks help words in one pass, and a random order helps text in a few

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**Does the choice of training masks matter on real language?** A model that will be decoded in a few
passes sees mostly masks, so it might pay to train it on mostly masks. [The chapter on
addition](schedules.ipynb) tested that idea on a made-up task. Here we repeat the two natural tasks
of the study that proposed it {cite:p}`study2026`.

The first is to inflect a word, which has one right answer. In one pass the usual objective gets
{{even.mdlm.1}} of words right. A *matched* one, which trains on the heavier masks that a decode in
few passes meets, gets {{even.matched.1}} at the same compute ({{table.objectives}}).
{{second-loss}}

The second is to write text, which has many right answers. For our small models in {{matched.K}}
passes, the order of decoding matters more than the masks. Committing characters at random, and not
the surest first, takes about {{ppl.saved}} off the perplexity of their samples. Matched training
takes off about {{ppl.matched}} more. {{reverses}} {{matched.singly}}

{{larger.agrees}}
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (one seed, a thirtieth of the steps); paper, for a GPU
seed = 0  # evaluates: draws the fresh text; also retrains at the scales quick and paper
samples = 32  # evaluates: fresh texts drawn as the page is built
full = False  # evaluates: draw 1,000 instead
passes = 16  # evaluates: for those texts, and in the stepper (1 to 10,000)
order = "random"  # evaluates: in which they are committed; or confidence, as in the study
lemma = "verblinzeln"  # evaluates: a word to inflect, real or not; needs the public data
tags = "german;V;IND;PST;2;PL"  # evaluates: its language, and the UniMorph tags of the form

# %% tags=["hide-input"]
from dataclasses import replace
from functools import cache, partial

import matplotlib.pyplot as plt
import numpy as np
import torch

from recdiff_book.experiments import by_seed
from recdiff_book.experiments import language as experiment
from recdiff_book.paper import evidence, figures
from recdiff_book.steppers.tokens import TokenStepper
from recdiff_core.api import MASK, FixedPasses, Job, arm, compare, evaluate, frames, gather
from recdiff_core.runs.rates import best_rate
from recdiff_core.tasks import inflection, text8

page.begin(scale, full, seed, samples)
page.require_limits("language", globals())
decoding = FixedPasses(passes, order, temperature=1.0)
results, seeds = gather(experiment.jobs(scale, seed)), experiment.seeds(scale, seed)
n, OBJECTIVE, DECODING = experiment.window(scale), "recipe.objective", "evaluation.decoding"
LABELS = {"mdlm": "MDLM", "matched": "matched", "t1": "t = 1 term", "full": "full"}
LABELS["any budget"] = "any budget"
inflectors = by_seed(results, experiment.inflector, scale, seeds)
at_equal_compute = by_seed(results, experiment.at_equal_compute, scale, seeds)
writers = by_seed(results, experiment.writer, scale, seeds)

PASSES = experiment.FORM_PASSES
tests = [experiment.forms(scale, K) for K in PASSES]
ONE, MANY, shared = tests[0], tests[-1], min(test.size for test in tests)
by_passes = {  # (passes, seeds): the share right, of the words that every test has
    name: [
        [run.outcomes(test)["right"][:shared].mean() for run in at_equal_compute(name)]
        for test in tests
    ]
    for name in experiment.INFLECTION
}

judging = results[experiment.judge(scale, seeds[0])]
judge = judging.model()
models = {LABELS[name]: writers(name)[0].model() for name in ("mdlm", "matched")}
fresh = text8.Samples(size=1000 if full else samples, n=n, decoding=decoding, seed=seed + 1)
perplexities = {
    label: 2 ** text8.judged(judge, evaluate(model, fresh)["text"]).mean()
    for label, model in models.items()
}

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 2.8))
for (name, shares), marker in zip(by_passes.items(), "osx+", strict=True):
    figures.curve(ax, PASSES, shares, LABELS[name], marker)
figures.log_axis(ax, PASSES, "passes")
ax.set(ylabel="words right")
ax.yaxis.set_major_formatter("{x:.0%}")
ax.locator_params("y", nbins=5, steps=[1, 2, 5])
figures.legend(fig, ax)
leader = max(by_passes, key=lambda name: np.mean(by_passes[name][0]))
in_many = {name: np.mean(shares[-1]) for name, shares in by_passes.items()}
page.says(
    "leads",
    leader == "matched" and abs(in_many["matched"] - in_many["mdlm"]) < 0.02,
    "At equal compute, matched training has the best mean in one pass. In many, it is hard to tell"
    " from MDLM.",
    "The four objectives, at equal compute.",
)
page.setting("seeds", len(seeds))
page.setting("words.fewer", shared, ",")
page.figure(
    fig,
    "{{leads}} MDLM is the usual objective, and the other three show the model more masks. The axis"
    " starts far from zero. Small dots are seeds, on {{words.fewer}} test words.",
    "Words right against passes, for four training objectives.",
    name="inflection",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Inflection

The task is to give a word's form from its dictionary form, or *lemma*, and its grammatical tags.
One model learns six languages of the SIGMORPHON 2017 data {cite:p}`sigmorphon2017`. Its answer
always has {{room}} more places than the lemma, and it must pad the rest, so it is not told the
answer's length. Each pass commits the surest places, with their likeliest letters.
""")

# %% tags=["hide-input"]
first = inflectors("mdlm")[0]


def on_words():
    tested = inflection.words("test")[: ONE.size]
    copied = np.reshape([word.form == word.lemma for word in tested], (-1, 6))
    asked = inflection.asked(lemma, tags)
    return {
        "copy": copied.mean(0),
        "asked": f"{lemma} ({tags.replace(';', ', ')})",
        "answer": inflection.inflect(first.model(), [asked], MANY.decoding)[0],
    }


words, from_words = page.from_data("language", "sigmorphon2017", on_words)

# %% tags=["remove-input"]
for name in ("asked", "answer"):
    page.setting(name, words[name])
page.setting("room", inflection.ROOM)
page.setting("many", PASSES[-1])
page.setting("words.size", ONE.size, ",")
page.recorded("words.parameters", first.record["parameters"])
page.timing("words.minutes", first.record["cost"]["cpu_seconds"] / 60)

# %% jupyter={"source_hidden": true}
page.prose(r"""
It has {{words.parameters}} parameters, and trains for {{words.minutes}} minutes. Asked for
{{asked}}, with the language and tags in brackets, it writes *{{answer}}*.

We train it with [the four objectives](method.ipynb), which differ in the share $t$ of the answer
that is masked:

- *MDLM*, the usual one, draws $t$ uniformly.
- *Matched* draws it from $\{1/4, 1/2, 3/4, 1\}$, the shares that a decode in four passes meets.
- The *$t = 1$ term* is MDLM with a second loss on the fully masked answer.
- *Full* is matched with that second loss.

In the study all four take the same number of steps, so the last two get twice the compute. We train
them that way, and also train the first two for twice the steps, as in {{figure.inflection}}. The
study measures the *gap*: the accuracy that {{many}} passes gain over one ({{table.objectives}}).
""")


# %%
def right(name, test, trained=inflectors):
    """An arm: its settings, and for each seed and word whether the form was right.

    For a model of your own, `evaluate(model, test)["right"]` gives one seed's row.
    """
    return arm(trained(name), test, "right")


def gap_of(name, trained=inflectors):
    return compare(right(name, MANY, trained), right(name, ONE, trained), DECODING, paired=True)


# %% tags=["hide-input"]
def gaps(name, trained=inflectors):
    """An arm whose outcome is what many passes gain on each word."""
    one, many = right(name, ONE, trained), right(name, MANY, trained)
    return replace(one, outcomes=many.outcomes.astype(int) - one.outcomes)


def by_language(outcomes):
    """(languages, seeds). The languages take turns in a test set."""
    return outcomes.reshape(len(seeds), -1, 6).mean(1).T


one, many = (by_language(right("mdlm", test).outcomes).mean(1) for test in (ONE, MANY))


def contrasts(trained, match):
    pairs = {
        "heavier": (right("matched", ONE, trained), right("mdlm", ONE, trained)),
        "heavier.many": (right("matched", MANY, trained), right("mdlm", MANY, trained)),
        "removed": (gaps("mdlm", trained), gaps("full", trained)),
        "lifted": (right("full", ONE, trained), right("mdlm", ONE, trained)),
        "lost": (right("mdlm", MANY, trained), right("full", MANY, trained)),
        "narrower": (gaps("matched", trained), gaps("t1", trained)),
    }
    # Words vary in length, so a quick run's FLOPs may miss by a little. Its figures then say so.
    return {
        name: compare(*pair, OBJECTIVE, despite=["compute"], match=match)
        for name, pair in pairs.items()
    }


as_reported, even = contrasts(inflectors, "steps"), contrasts(at_equal_compute, "compute")

# %% tags=["remove-input"]
ROWS = [(name, LABELS[name], name, inflectors) for name in experiment.INFLECTION]
ROWS += [
    (f"even.{name}", f"{LABELS[name]}, twice the steps", name, at_equal_compute)
    for name in experiment.ONE_LOSS
]
rows, gap_in = [], {key: gap_of(name, trained) for key, _, name, trained in ROWS}
for key, label, name, trained in ROWS:
    ends = [
        page.recorded(f"{key}.{test.decoding.K}", right(name, test, trained).outcomes.mean(), ".1%")
        for test in (ONE, MANY)
    ]
    tflop = page.recorded(f"{key}.tflop", right(name, ONE, trained).flops / 1e12, ".0f")
    rows.append((label, tflop, *ends, evidence.gap(f"{key}.gap", gap_in[key], "")))
copying = from_words("copy", np.mean(words["copy"]), ".1%")
header = "Objective", "TFLOP", "One pass", "{{many}} passes", "Gap, points"
page.table(
    header,
    [*rows, ("copy the lemma", "", copying, copying, "")],
    "Words right of {{words.size}}, as the mean of {{seeds}} seeds. Copying the lemma is the"
    " baseline that does not learn.",
    name="objectives",
)

page.verdict(
    "gap",
    evidence.gain(gap_in["mdlm"], 0.041),
    "On inflection, one pass costs a few points",
    f"{page.quoted('gap.reported', '4.1')} points, with MDLM.",
    evidence.gap("mdlm.gap", gap_in["mdlm"]) + ".",
)


def at_both(name, claimed):
    """A claim that holds as it was run, and fails at equal compute, is corrected."""
    as_run, controlled = (evidence.gain(found[name], claimed) for found in (as_reported, even))
    if as_run != "reproduced":
        return as_run
    return "corrected" if controlled == "not reproduced" else controlled


at_steps = {name: evidence.gap(name, found) for name, found in as_reported.items()}
at_compute = {name: evidence.gap(f"even.{name}", found) for name, found in even.items()}
page.verdict(
    "matched-words",
    at_both("heavier", 0.01),
    "On inflection, the matched schedule alone gets more words right in one pass",
    f"By {page.quoted('heavier.reported', '1.0')} point.",
    f"By {at_compute['heavier']} with twice the steps, and {at_steps['heavier']} without. In"
    f" {PASSES[-1]} passes those leads are {at_compute['heavier.many']} and"
    f" {at_steps['heavier.many']}.",
)
page.verdict(
    "gap-removed",
    at_both("removed", 0.024),
    "The full objective narrows the gap between one pass and many",
    f"By {page.quoted('removed.reported', '2.4')} points, and one pass gains"
    f" {page.quoted('lifted.reported', '1.0')}.",
    f"At equal compute by {at_compute['removed']}, and one pass gains {at_compute['lifted']}. At"
    f" equal steps, as in the study, those are {at_steps['removed']} and {at_steps['lifted']}.",
)
page.verdict(
    "ceiling",
    at_both("lost", 0.014),
    "At equal steps, the full objective loses accuracy at many passes",
    f"By {page.quoted('lost.reported', '1.4')} points.",
    f"MDLM's accuracy less the full objective's is {at_steps['lost']}. At equal compute it is"
    f" {at_compute['lost']}.",
)
page.verdict(
    "active",
    at_both("narrower", 0.013),
    "The t = 1 term narrows the gap more than the matched schedule does",
    f"It leaves a gap that is smaller by {page.quoted('active.reported', '1.3')} points.",
    f"Smaller by {at_compute['narrower']} at equal compute, and by {at_steps['narrower']} at equal"
    " steps. But a narrow gap is no merit. At equal compute that term gets {{t1.1}} in one pass and"
    " {{t1.32}} in many, and matched gets {{even.matched.1}} and {{even.matched.32}}.",
)
page.says(
    "second-loss",
    even["removed"].low > 0 and even["lost"].difference > even["lifted"].difference,
    "The study also adds a second loss, on the fully masked word. That makes one pass nearly as"
    " good as many, but at equal compute, where it gets half the steps, mostly by making many"
    " passes worse.",
    "",
)

# %% jupyter={"source_hidden": true}
page.prose(r"""
## Text

A text has many right continuations, so committing several characters at once [must lose
something](total_correlation.ipynb), however good the model. The order of decoding decides how much
is lost, and the objective how well the model has learned the rest. We ask which matters more.

Our data is text8, which is Wikipedia in 27 symbols. The models see {{n}} characters at a time, have
{{text.parameters}} parameters, and train for {{text.minutes}} minutes. There are three objectives.
*MDLM* draws the masked share $t$ uniformly, and *matched* now trains for {{matched.K}} passes. *Any
budget* trains for a number of passes that varies, and which the model is told. Unlike the
objectives above, all three weigh an example by $1/t$, as the bound on the likelihood does.

As in the study, their positions are rotary, so they [cannot tell the places of a row of masks
apart](molecules.ipynb). We therefore start every text from one given space (␣). Step through two of
the models as they write. Bold characters are committed, and the rest are guesses.
""")

# %% tags=["remove-input"]
page.setting("live.how", f"{fresh.size:,} fresh texts in {figures.plural(passes, 'pass')}")
page.setting("live.order", order)
for label, perplexity in perplexities.items():
    page.computed(f"live.{label.lower()}", perplexity, ".1f", tolerance=0.02 * perplexity)
TokenStepper(models, [0] + [MASK] * (n - 1), decoding.policy(), text8.SYMBOLS.replace(" ", "␣"))

# %% jupyter={"source_hidden": true}
page.prose("""
To score a sample we use an autoregressive model of the same size, which we call the *judge*. A
sample's *perplexity* is 2 to the power of the bits that the judge spends on each character, and
lower is better. As this page was built, one seed of each model drew {{live.how}}, in
{{live.order}} order. MDLM's had a perplexity of {{live.mdlm}}, and the matched model's
{{live.matched}}.

### In few passes, the order matters more than the objective

The study commits the most confident positions first. We also try a random order, which is how masks
fall in training. {{figure.samples}} has both, for each objective.
""")

# %% tags=["hide-input"]
ARMS, likelihood = list(experiment.text_objectives(scale)), experiment.likelihood(scale)
rules, first = experiment.rules(scale), writers("mdlm")[0]
drawn = experiment.drawn(scale, decoding).size


def on_text():
    tested = text8.windows("test", likelihood.size, n)
    return {
        "counted": text8.counted_bits(text8.corpus("train"), tested, 5),
        "variety": text8.variety(text8.after_spaces("test", drawn, n)),
    }


real, from_text = page.from_data("language", "text8", on_text)


def texts(name, how, many=False):
    return arm(writers(name), experiment.drawn(scale, how, many), "text")


def spent(name, how):
    return arm(writers(name), experiment.drawn(scale, how), "passes").outcomes.mean()


def with_bits(found):
    """An arm of texts, with the judge's bits on each text in their place."""
    return replace(found, outcomes=np.array([text8.judged(judge, x) for x in found.outcomes]))


@cache
def judged(name, how, many):
    return with_bits(texts(name, how, many))


def perplexity_by_seed(name, hows):
    """(rules, seeds)."""
    return [2 ** judged(name, how, False).outcomes.mean(1) for how in hows]


def beats(first, second, many=False):
    """By how many of the judge's bits one pair of a model and a rule beats another."""
    is_one_model = first[0] == second[0]
    factor = DECODING if is_one_model else OBJECTIVE
    return compare(judged(*second, many), judged(*first, many), factor, paired=is_one_model)


truth = 2 ** judging.outcomes(experiment.real(scale))["bits"].mean()
surest, scattered, one_at_a_time = experiment.contests(scale)
many_seeds = experiment.seeds(scale, seed, experiment.MANY_SEEDS)
many_writers = by_seed(results, experiment.writer, scale, many_seeds)
by_confidence = {
    name: with_bits(arm(many_writers(name), experiment.drawn(scale, surest), "text"))
    for name in ("mdlm", "matched")
}
own = compare(by_confidence["mdlm"], by_confidence["matched"], OBJECTIVE)
at_once = beats(("matched", rules["confidence"][0]), ("mdlm", rules["confidence"][0]))
shuffled = beats(("matched", scattered), ("mdlm", scattered), many=True)
last = beats(("matched", one_at_a_time), ("mdlm", one_at_a_time), many=True)
spread = beats(("mdlm", scattered), ("mdlm", surest), many=True)
slowly = beats(("mdlm", rules["confidence"][-1]), ("mdlm", rules["random"][-1]))

# %% tags=["remove-input"]
page.setting("n", n)
page.setting("matched.K", experiment.MATCHED)
page.setting("text.size", drawn)
page.setting("text.more", experiment.drawn(scale, decoding, many=True).size)
page.setting("many.seeds", len(many_seeds))
page.setting("text.steps", first.run.steps, ",")
page.setting("judge.steps", judging.run.steps, ",")
page.recorded("text.parameters", first.record["parameters"])
page.timing("text.minutes", first.record["cost"]["cpu_seconds"] / 60)


def bits(key, found):
    return evidence.gap(key, found, " bits", by=1, digits=2, live=True)


def finish(fig, axes, passes, columns):
    for ax in axes:
        ax.axhline(truth, color=figures.GREY, linestyle="--", linewidth=1, label="real text")
        figures.log_axis(ax, experiment.text_passes(scale), passes)
    axes[0].set_yscale("log", base=2)
    axes[0].set_ylabel("perplexity of samples")
    axes[0].yaxis.set_major_formatter("{x:.0f}")
    figures.legend(fig, axes[0], columns)


fig, axes = plt.subplots(1, 2, figsize=(7, 3), sharex=True, sharey=True)
for ax, rule in zip(axes, ("confidence", "random"), strict=True):
    for name, marker in zip(ARMS, "osx", strict=True):
        values = perplexity_by_seed(name, rules[rule])
        figures.curve(ax, [how.K for how in rules[rule]], values, LABELS[name], marker)
    ax.set_title(f"{rule} order")
finish(fig, axes, "passes", 4)
page.figure(
    fig,
    "The number of passes matters most, and the objective least. Small dots are seeds, with"
    " {{text.size}} samples each.",
    "Perplexity against passes, for three objectives in two orders. The three curves lie together.",
    name="samples",
)
for name, found in (("matched", shuffled), ("saved", spread)):
    page.computed(f"ppl.{name}", 1 - 2**-found.difference, ".0%", tolerance=0.001)
page.setting("spread", bits("over.confidence", spread))
page.setting("shuffled", bits(f"lead.random.{scattered.K}", shuffled))
page.setting("slowly", bits("over.random", slowly))
page.says("reverses", slowly.low > 0, "At one character a pass, the surest first is better.", "")

# %% jupyter={"source_hidden": true}
page.prose("""
At {{matched.K}} passes, MDLM's samples are better in random order, by {{spread}} a character. A
likely reason is that the surest positions lie together. By confidence, {{adjacent.confidence}} of
characters are drawn in the same pass as the next one, and at random only {{adjacent.random}}.
Neighbours depend on each other, and a pass loses that dependence.

At one character a pass there is no dependence to lose, and confidence leads by {{slowly}}.
{{table.samples}} shows what the text is like.
""")

# %% tags=["hide-input"]
blank = torch.tensor([[0] + [MASK] * (n - 1)] * drawn)
adjacent = {}  # the share of characters that are drawn in the same pass as the next
for how in (surest, scattered):
    when = sum(frame.x == MASK for frame in frames(models["MDLM"], blank, how.policy()))[:, 1:]
    adjacent[how.order] = (when.diff() == 0).double().mean().item()

# %% tags=["remove-input"]
for name, share in adjacent.items():
    page.computed(f"adjacent.{name}", share, ".0%", tolerance=0.01)
shown = [FixedPasses(K, rule, 1.0) for rule in ("confidence", "random") for K in (4, surest.K, n)]
page.table(
    ("Order", "Passes", "MDLM's first sample"),
    [(h.order, h.K, text8.spell(texts("mdlm", h).outcomes[0, 0])) for h in shown],
    "One sample for each order and number of passes.",
    name="samples",
)

# %% jupyter={"source_hidden": true}
page.prose("""
Matched training adds little to this: in random order it gains {{shuffled}}. But it is a small
change, since for {{matched.K}} passes it masks only a little more than MDLM does.

The study's claims are about confidence order. At {{matched.K}} passes in that order, seeds differ
so much that three could not settle them. So we fixed a total of {{many.seeds}} seeds of each model
there, with {{text.size}} samples each. At one character a pass we have {{seeds}} seeds, with
{{text.more}} samples each.
""")

# %% tags=["remove-input"]
own_gap, last_gap = bits(f"lead.confidence.{surest.K}", own), bits(f"lead.confidence.{n}", last)
page.verdict(
    "samples",
    evidence.gain(own, 0.18),
    "In few passes by confidence, the matched schedule gives better samples",
    f"By {page.quoted('samples.reported', '0.18 to 0.33')} of the judge's bits a character, from 4"
    " to 64 passes.",
    f"By {own_gap} at its own {surest.K} passes, over {len(many_seeds)} seeds. The study's model"
    " may also have had the t = 1 term, which ours has not.",
)
page.verdict(
    "samples-singly",
    evidence.gain(last, np.log2(9.22 / 8.40)),
    "At one character a pass, the matched schedule gives better samples",
    f"By {page.quoted('singly.reported', '0.13')} bits.",
    f"By {last_gap}, for the small models. Our one pair of large models differs far less.",
)
page.says("matched.singly", last.low > 0, "There matched training helps more.", "")
page.verdict(
    "crossover",
    evidence.both(evidence.gain(own, 0.18), evidence.no_gain(last, 0)),
    "The matched schedule wins near its own number of passes, and loses far from it",
    "Predicted. In the study's own results it wins at one character a pass too.",
    f"It leads by {last_gap} at one character a pass, and by {own_gap} at {surest.K} passes.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
### Does that hold for a better model?

These models predict text worse than a table of 5-gram counts does. So we also trained MDLM and
matched once each at a larger size: {{large.parameters}} parameters, for {{large.minutes}} minutes,
and without the weights $1/t$. MDLM's bound on the bits a character falls from {{small.mdlm.bound}}
to {{large.mdlm.bound}}. {{counted}}

Such a model may know things that the judge does not, so {{table.larger}} has a second score, which
needs no judge. It is the bits that the sampler itself spends on real text, [computed without
sampling](pretrained.ipynb).
""")

# %% tags=["hide-input"]
sized, hows = experiment.small_and_large(), experiment.in_both_orders()
by_size = gather([*sized.values(), Job(experiment.judge("book"), weights=True)])
book_judge = by_size[experiment.judge("book")].model()
compared = {model: by_size[job.run] for model, job in sized.items()}


def on_samples(result, how):
    written = result.outcomes(experiment.drawn("book", how, many=True))["text"]
    return text8.judged(book_judge, written).mean()


def on_real_text(result, how):
    return result.outcomes(experiment.exactly(how))["bits"].mean()


scores = {  # (measure, rule): the bits of each model
    (measure, how): {model: score(result, how) for model, result in compared.items()}
    for measure, score in (("samples", on_samples), ("real text", on_real_text))
    for how in hows
}
bounds = {
    model: result.outcomes(experiment.likelihood("book"))["bits"].mean()
    for model, result in compared.items()
}


def cost_of_confidence(measure, model):
    """In few passes, the bits that a random order saves."""
    by_confidence, at_random, _ = experiment.contests("book")
    return scores[measure, by_confidence][model] - scores[measure, at_random][model]


order_matters_more = all(
    cost_of_confidence(measure, ("large", name)) > cost_of_confidence(measure, ("small", name))
    for measure in ("samples", "real text")
    for name in experiment.ONE_LOSS
)
apart = max(  # the most by which the two large models differ on real text
    abs(scores["real text", how]["large", "mdlm"] - scores["real text", how]["large", "matched"])
    for how in hows
)

# %% tags=["remove-input"]
record = compared["large", "mdlm"].record
page.setting("larger.samples", experiment.drawn("book", hows[0], many=True).size)
page.setting("book.seeds", experiment.MANY_SEEDS)
page.setting("larger.windows", experiment.exactly(hows[0]).size)
page.recorded("large.parameters", record["parameters"])
page.timing("large.minutes", record["cost"]["cpu_seconds"] / 60)
five_gram = from_text("5-gram", real["counted"][4], ".3f")
if scale == "book":
    page.says(
        "counted",
        bounds["large", "mdlm"] < real["counted"][4],
        f"That beats the 5-gram model's {five_gram}.",
        f"That is still worse than the 5-gram model's {five_gram}.",
    )
else:  # the 5-gram model was scored on other windows
    page.setting("counted", "This section shows the book's own runs at every scale.")
cells = [page.recorded(f"{size}.{name}.bound", bounds[size, name], ".2f") for size, name in bounds]
rows = [("Likelihood bound", *cells)]
NUMBERS = {"samples": partial(page.computed, tolerance=0.01), "real text": page.recorded}
for (measure, how), by_model in scores.items():
    row = f"{measure.replace(' ', '-')}.{how.order}.{how.K}"
    cells = [
        NUMBERS[measure](f"{size}.{name}.{row}", value, ".2f")
        for (size, name), value in by_model.items()
    ]
    pace = f"{how.K} passes" if how.K == experiment.MATCHED else "singly"
    rows.append((f"{measure.capitalize()}, {how.order} order, {pace}", *cells))
page.table(
    ("Bits a character", *(f"{size.title()} {LABELS[name]}" for size, name in compared)),
    rows,
    "Small and large models, with one run in each column. Fewer bits are better, and singly means"
    " one character a pass. The judge scores {{larger.samples}} samples. Real text is"
    " {{larger.windows}} windows, each with its first and last characters given.",
    name="larger",
)
page.recorded("large.apart", apart, ".3f")
for size in ("small", "large"):
    page.recorded(f"{size}.order", cost_of_confidence("real text", (size, "mdlm")), ".2f")
page.says(
    "larger.agrees",
    order_matters_more and apart < 0.01,
    "In one pair of larger models, a random order gains still more in few passes, and matched"
    " training gains next to nothing on real text.",
    "",
)

# %% jupyter={"source_hidden": true}
page.prose("""
On real text in {{matched.K}} passes, a random order saves the small MDLM model {{small.order}} bits
a character, and the large one {{large.order}}. The two large models hardly differ on real text: the
widest gap in its four rows is {{large.apart}} bits. With one run of each, we give no verdict.

Those rows are given both ends of a window, so they cannot be set beside the 5-gram figure. And in
{{matched.K}} passes by confidence, one run's samples say little. The small matched model trails
here, though over the book's {{book.seeds}} seeds it does not.
""")

# %% jupyter={"source_hidden": true}
page.prose(r"""
## Further checks

### How good are the small text models?

They are weak. A denoiser's loss gives a bound on its likelihood {cite:p}`sahoo2024`:

$$\log p(x_0) \ge \mathbb{E}\, \frac1t \sum_{i \text{ masked}} \log p(x_0^i \mid x_t).$$

To estimate the bound, we mask from one character to all of them, each count equally often, and take
the mean loss on the masked ones:
""")

# %% tags=["remove-input"]
page.source(text8.Likelihood.outcomes)

# %% jupyter={"source_hidden": true}
page.prose("""
{{table.bits}} compares the bounds with n-gram models. They are {{counts}} than a 5-gram model's
exact figure. The judge's figure is exact too. It trains for {{judge.steps}} steps, and the
denoisers for {{text.steps}}.
""")

# %% tags=["hide-input"]
bound = {name: arm(writers(name), likelihood, "bits") for name in ARMS}
exact = judging.outcomes(likelihood)["bits"].mean()
better = compare(bound["mdlm"], bound["matched"], OBJECTIVE)
worse = compare(bound["any budget"], bound["mdlm"], [OBJECTIVE, "recipe.model.budgets"])

# %% tags=["remove-input"]
rows = [("3-gram counts", from_text("3-gram", real["counted"][2], ".3f"))]
rows.append(("5-gram counts", five_gram))
for name in ARMS:
    shown = page.recorded(f"bits.{name.replace(' ', '-')}", bound[name].outcomes.mean(1), ".3f")
    rows.append((f"{LABELS[name]}, at most", shown))
page.says("counts", bound["mdlm"].outcomes.mean() > real["counted"][4], "worse", "better")
rows.append(("the judge", page.recorded("bits.judge", exact, ".3f")))
page.table(
    ("Model", "Bits a character on the test split, by seed"),
    rows,
    "Likelihood of held-out text. Fewer bits are better.",
    name="bits",
)
page.verdict(
    "bits",
    evidence.gain(better, 0.028),
    "On text, the matched schedule improves the likelihood bound",
    f"By {page.quoted('bits.reported', '0.028')} bits a character.",
    f"By {evidence.gap('bits.gain', better, ' bits', by=1, digits=3)} for the small models. But our"
    " one pair of large models, trained differently, shows no gain: {{large.matched.bound}} with"
    " it, and {{large.mdlm.bound}} without.",
)
page.verdict(
    "any-budget",
    "not tested",
    "On text, any-budget training makes the likelihood bound far worse",
    f"By {page.quoted('any.reported', '0.843')} bits, at a budget that is not stated.",
    f"Told that it has a pass for each character, ours is worse by"
    f" {evidence.gap('bits.loss', worse, ' bits', by=1, digits=3)}. But the study may have told its"
    f" model another budget. It trains on 9 budgets, and we on {n.bit_length()}.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
### Does any objective help in one pass?

In one pass a model has only the first space for context, so it can do little but draw each
character by its frequency. Any objective should learn that.
""")

# %% tags=["remove-input"]
page.verdict(
    "text-one-pass",
    evidence.no_gain(at_once, 0.18),
    "On text, the matched schedule does not help in one pass",
    f"Perplexities of {page.quoted('once.reported', '652 and 650')}, with it and without.",
    f"It leads by {bits('lead.confidence.1', at_once)}. We count that as no help if the interval"
    " rules out 0.18 bits, the least that the study finds from 4 to 64 passes.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
### Is a low perplexity only repetition?

A sample that repeats one common word would please the judge. {{table.variety}} checks whether ours
do. We would call a model *collapsed* if it had a tenth fewer distinct 4-grams than real text.
""")

# %% tags=["remove-input"]
varied = {"real text": real["variety"]}
SAMPLERS = [("mdlm", how) for how in (surest, scattered, one_at_a_time, rules["random"][-1])]
by_sampler = {  # (seeds, 2): the entropy, and the share of distinct 4-grams
    (name, how): np.array([text8.variety(x) for x in texts(name, how).outcomes])
    for name, how in [*SAMPLERS, ("matched", one_at_a_time)]
}
for (name, how), found in by_sampler.items():
    varied[f"{LABELS[name]}, {how.order} order, {how.K} passes"] = found.mean(0)
rows = []
for i, (label, (entropy, distinct)) in enumerate(varied.items()):
    number = page.recorded if i else from_text
    rows.append(
        (label, number(f"entropy.{i}", entropy, ".2f"), number(f"distinct.{i}", distinct, ".0%"))
    )
page.table(
    ("Text", "Entropy of characters, bits", "4-grams that are distinct"),
    rows,
    "The variety of the samples, beside that of as much real text.",
    name="variety",
)
distinct = by_sampler["matched", one_at_a_time][:, 1]
page.verdict(
    "not-collapsed",
    evidence.mean_exceeds(distinct, 0.9 * real["variety"][1]),
    "The matched model's best samples are imperfect, and not collapsed",
    f"{page.quoted('distinct.reported', '23.8%')} of their 4-grams are distinct, against"
    f" {page.quoted('distinct.real.reported', '17.7%')} in as much real text.",
    f"{page.recorded('distinct.matched', distinct, '.0%')} by seed, against"
    " {{distinct.0}}. The share falls as a sample grows, so only the comparison carries over.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
### Rules that choose their own passes

An *entropy budget* commits as many characters as fit within a limit on their entropy. It is the
study's cautious form of EB-Sampler {cite:p}`benhamu2025`. A *threshold* commits every character
whose likeliest symbol passes some probability {cite:p}`wu2025`. {{figure.adaptive}} has both, each
at three settings. The verdict is on the matched model, at the middle setting.
""")


# %% tags=["hide-input"]
def against_fixed(rule):
    """The rule's middle setting, against the most fixed passes that cost no more."""
    how = rules[rule][len(rules[rule]) // 2]
    cost = spent("matched", how)
    fixed = max((h for h in rules["confidence"] if cost >= h.K), key=lambda h: h.K)
    return cost, fixed.K, beats(("matched", fixed), ("matched", how))


contests = {rule: against_fixed(rule) for rule in ("budget", "threshold")}
best = {task: best_rate(jobs) for task, jobs in experiment.search().items()}

# %% tags=["remove-input"]


def listed(settings):
    return ", ".join(f"{setting:g}" for setting in settings)


RULES = {"confidence": "fixed, by confidence", "random": "fixed, at random"}
RULES |= {"budget": "entropy budget", "threshold": "threshold"}
fig, axes = plt.subplots(1, 2, figsize=(7, 3.2), sharex=True, sharey=True)
for ax, name in zip(axes, ("mdlm", "matched"), strict=True):
    for (rule, label), marker in zip(RULES.items(), "oxs^", strict=True):
        cost = [spent(name, how) for how in rules[rule]]
        figures.curve(ax, cost, perplexity_by_seed(name, rules[rule]), label, marker)
    ax.set_title(LABELS[name])
finish(fig, axes, "mean passes", 3)
page.figure(
    fig,
    "Neither adaptive rule buys a better sample for its passes than a fixed number does. The"
    f" budgets are {listed(experiment.BUDGETS)} nats, and the thresholds"
    f" {listed(experiment.THRESHOLDS)}.",
    "Perplexity against mean passes, for four rules on two models.",
    name="adaptive",
)
sentences = [
    f"The {RULES[rule]} takes {page.recorded(f'{rule}.passes', cost, '.0f')} passes, and loses to"
    f" {K} passes by confidence by {bits(f'over.{rule}', found)}."
    for rule, (cost, K, found) in contests.items()
]
*_, fixed_over_budget = contests["budget"]
page.verdict(
    "entropy-budget",
    evidence.gain(fixed_over_budget, np.log2(95.01 / 72.68)),
    "On text, the entropy budget loses to a fixed number of passes",
    f"By {page.quoted('budget.reported', '0.39')} bits, with 99 passes against 64.",
    " ".join(sentences),
)
page.best_rates(best, experiment.RATE)

# %% jupyter={"source_hidden": true}
page.prose("""
### Inflection by language

{{table.languages}} splits MDLM's accuracy by language. Our model's input at each place of the
answer includes the lemma's letter at that place. That suits suffixes, and may be why it does badly
on Navajo, which has prefixes.
""")

# %% tags=["remove-input"]
languages = [language.title() for language in inflection.LANGUAGES]
THEIRS = "51.4%", "94.6%", "76.0%", "28.0%", "71.6%", "78.7%"
page.table(
    ("Language", "Copying", "One pass", "{{many}} passes", "The study, one pass"),
    [
        (
            languages[i],
            from_words(f"{language}.copy", words["copy"][i], ".1%"),
            page.recorded(f"{language}.one", one[i], ".1%"),
            page.recorded(f"{language}.many", many[i], ".1%"),
            page.quoted(f"{language}.reported", THEIRS[i]),
        )
        for i, language in enumerate(inflection.LANGUAGES)
    ],
    "Words right by language, for MDLM with the shorter training.",
    name="languages",
)

# %% [markdown]
# ### Claims that we leave open

# %% tags=["remove-input"]
page.verdict(
    "by-language",
    "not tested",
    "The languages with the widest gaps gain most from the full objective",
    "Read from six languages, with two seeds of a model for each.",
    "Our one model shares its training among the languages, so they are not separate trials.",
)
page.verdict(
    "additive",
    "not tested",
    "On inflection, the matched schedule and the t = 1 term are roughly additive",
    f"They remove {page.quoted('additive.reported', '17% and 49%')} of the gap, and together"
    f" {page.quoted('together.reported', '59%')}.",
    "The claim does not say how near counts as additive. {{table.objectives}} has our four gaps.",
)
page.verdict(
    "independent",
    "not tested",
    "On text, the gains of the matched schedule and of the entropy budget are independent",
    "Predicted, in a plan that the study set aside.",
    "The entropy budget has no gain to combine, either there or here.",
)
page.verdict(
    "t1-on-text",
    "not tested",
    "On text, the t = 1 term makes the worst samples",
    "Predicted, with no result.",
    "We train no text model with that term.",
)

# %% jupyter={"source_hidden": true}
page.prose(r"""
## Limits

- The study has an inflection model for each language, and reports on the development sets. We have
  one model, and report on the test sets.
- Our inflection models are far from the end of their learning. In many passes, doubling the steps
  gains more than any change of objective. At equal compute the two objectives with a second loss
  take half the steps, which may be why they lose there.
- The study's report does not say how it weighs examples, or whether its matched text model also has
  the $t = 1$ term. Its one example command for text suggests that it does. Ours has no such term.
- Every verdict on text rests on the small models, which are weak, as is their judge. Even the large
  ones' bound does not beat 5-gram counts. [An earlier chapter](pretrained.ipynb) tries the orders
  on pretrained models.
- The large models differ from the small ones in size, steps, batch, rate and the weights $1/t$. If
  the matched model's lead is gone, as one pair suggests, we cannot say which removed it. We chose
  their setting from five shorter runs of MDLM, on the validation split. We ship their outcomes, but
  not their weights.
- On text we tried no objective that masks much more than MDLM does. On words we tried no other
  order.
- We use the first 20 million characters of text8, with our own split. So our bits cannot be set
  beside the published benchmark's.
- Our windows are a quarter of the study's. At equal passes we commit a quarter as many characters
  at once.
- The setting `-p scale paper` has the study's sizes and steps, but keeps our data and our one model
  for inflection.
- Each task's learning rate is {{rates}} of three for MDLM. The other small models
  inherit it, however long they train.

## Try this

```bash
recdiff run language -p order confidence -p passes 63
recdiff run language -p lemma kitap -p tags "turkish;N;LOC;PL"
recdiff run language -p scale quick
```
""")
