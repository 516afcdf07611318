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
# # A model that is trained for one pass learns to add sooner

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**Should a model be trained on the masks that it will meet when it decodes?** The usual training
hides a random share of the answer. But a model that must answer in one pass only ever meets one
state, in which everything is hidden. Training on that state alone is called *matched* training. The
study {cite:p}`study2026` found that at 20 digits this decides whether a model learns to add at all.

On shorter sums, we find that it changes *when* a model learns. To get
{{race.digits}} digits right in one pass, the usual training needs {{sooner.by}} the steps of
matched training ({{figure.race}}). {{why}}

There is a price. At one digit a pass, the matched model scores {{worse}} points less than it does
in one pass.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (one seed, shorter sums); paper, for a GPU
seed = 0  # evaluates: draws the fresh sums; also retrains at the scales quick and paper
samples = 200  # evaluates: fresh sums decoded as the page is built
full = False  # evaluates: decode 10,000 instead
passes = 4  # evaluates: for those sums, and in the stepper (1 to 10,000)
chains = False  # evaluates: give those sums a long carry chain
digits = 0  # retrains: the length of the sums in the race, unless it is 0 (0 to 64)

# %% tags=["hide-input"]
from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np

from recdiff_book.experiments import by_seed
from recdiff_book.experiments import schedules as experiment
from recdiff_book.paper import evidence, figures
from recdiff_book.steppers.tokens import TokenStepper
from recdiff_core.api import FixedPasses, arm, compare, compare_steps, decode, gather, like
from recdiff_core.diffusion import masking
from recdiff_core.progress import in_batches
from recdiff_core.runs.rates import best_rate
from recdiff_core.tasks.addition import question, sums

page.begin(scale, full, seed, samples)
page.require_limits("schedules", globals())
decoding = FixedPasses(passes)
results = gather(experiment.jobs(scale, seed, digits))
seeds, n = experiment.seeds(scale, seed, experiment.SEEDS), experiment.edge(scale)
ONE, SEQUENTIAL = experiment.ONE_PASS, FixedPasses(n + 1)
OBJECTIVE, DECODING = "recipe.objective", "evaluation.decoding"
KINDS, LEARNED = {False: "random sums", True: "long carry chains"}, 0.9
trained = by_seed(results, experiment.train, scale, seeds)

racers = by_seed(results, experiment.racer, scale, experiment.race_seeds(scale, seed, digits))
race = {name: racers(name, digits=digits) for name in experiment.RACERS}
answer_length, most_steps = (digits or n) + 1, race["matched"][0].run.steps
learned_at = {
    name: [run.steps if run.has_reached_target else np.inf for run in runs]
    for name, runs in race.items()
}

models = {name: trained(name)[0].model() for name in ("uniform", "matched")}
x_0 = sums(np.random.default_rng(seed), 10_000 if full else samples, n, "test", chains)
live = dict.fromkeys(models, 0)  # sums that are right
for name, model in models.items():
    for rows in in_batches(len(x_0), 1000, "adding"):
        found = decode(model, like(model, question(x_0[rows])), decoding.policy()).x.numpy()
        live[name] += (found == x_0[rows]).all(1).sum()

# %% tags=["remove-input"]
page.setting("seeds", len(seeds))
page.setting("digits", n)
page.setting("enough", LEARNED, ".0%")
page.setting("race.digits", answer_length - 1)
page.setting("race.seeds", len(race["matched"]))
page.setting("race.most", most_steps, ",")
LABELS = {name: name for name in race} | {"mass 0": "never", "mass 0.5": "half"}
STYLES = {
    "matched": {"color": figures.BLUE, "linewidth": 2.2},
    "uniform": {"color": figures.ORANGE, "linewidth": 2.2},
    "mass 0.5": {"color": figures.SKY, "linestyle": "--"},
    "any budget": {"color": figures.GREEN, "linestyle": "-."},
    "mass 0": {"color": figures.RED, "linestyle": ":"},
}
fig, ax = plt.subplots()
for name, style in STYLES.items():
    figures.arrivals(ax, learned_at[name], most_steps, label=LABELS[name], **style)
ax.set_xlabel(f"training steps, on sums of {answer_length - 1} digits")
figures.percent(ax, "seeds that have learned")
figures.legend(fig, ax, columns=5)
medians = {name: np.median(steps) for name, steps in learned_at.items()}
page.says(
    "sooner",
    min(medians, key=medians.get) == "matched",
    "Matched training learns soonest.",
    "In these runs matched training is not the first to learn.",
)
page.figure(
    fig,
    "{{sooner}} Each line is the share of {{race.seeds}} seeds that get {{enough}} of sums right in"
    " one pass. Uniform is the usual training, and the three broken lines are explained below.",
    "Five rising staircases, one for each objective: seeds that have learned, against steps.",
    name="race",
)

# %% jupyter={"source_hidden": true}
page.prose("""
Addition makes a clean test. A sum has one answer, so parallel decoding need lose nothing, and every
error is the model's. Step through two of our models below. The rows are the two numbers and their
sum, each with its units first. Bold digits are committed, and the rest are guesses.
""")

# %% tags=["remove-input"]
page.setting("live.how", f"{len(x_0):,} fresh sums right in {figures.plural(passes, 'pass')}")
for name, count in live.items():
    page.computed(f"live.{name}", count / len(x_0), ".0%", tolerance=0.02)
page.recorded(
    "first.once", trained("matched")[0].outcomes(experiment.test(scale, n))["right"].mean(), ".0%"
)
TokenStepper(models, question(x_0)[0], decoding.policy(), "0123456789", x_0[0], (n, 2 * n))

# %% jupyter={"source_hidden": true}
page.prose(r"""
The uniform model has just got {{live.uniform}} of {{live.how}}. The matched one got
{{live.matched}}, since it was not trained for several passes. In one pass it gets {{first.once}} of
the test sums.

## The state that every decode starts from

Let $t$ be the share of the answer that is masked. The usual objective, MDLM, draws $t$ uniformly,
so here we call it *uniform*. A decode in $K$ passes visits only $t = 1, (K-1)/K, \dots, 1/K$, and
matched training draws from those. Other chapters match several passes, and here $K = 1$.
""")

# %% tags=["remove-input"]
page.source(masking.uniform_ratios, masking.matched_ratios)

# %% [markdown]
# The study's explanation is that uniform training never shows the fully masked state. In fact it
# does, [for one example in $N + 1$](method.ipynb) if the answer has $N$ tokens. To test whether
# that share is what matters, we also set it directly:

# %% tags=["remove-input"]
page.source(masking.corrupt_with_mass)
first = trained("matched")[0]
page.recorded("parameters", first.record["parameters"])
page.setting("layers", first.run.recipe.model.layers)
page.setting("steps", first.run.steps, ",")
page.setting("size", experiment.test(scale, n).size, ",")
page.timing("seconds", first.record["cost"]["cpu_seconds"])
page.best_rates(best_rate(experiment.search()), experiment.RATE)

# %% jupyter={"source_hidden": true}
page.prose("""
## A race to learn

Each model has {{layers}} layers and {{parameters}} parameters. We say that it has *learned* once it
gets {{enough}} of random sums right in one pass.

Accuracy stays near zero and then jumps, at a step that depends on the seed. So accuracy after a
fixed number of steps mostly says which side of its jump a seed is on. It is better to compare
*when* it jumps. Each run stops once it has learned, or after {{race.most}} steps.

Three more objectives join the race, and all cost the same a step:

- **Never:** at least one digit of the answer is always visible.
- **Half:** the whole answer is masked in half of the examples.
- **Any budget:** it picks a number of passes from 1, 2, 4, …, {{most.K}} for each example. It
  trains as matched for that number, and tells the model what it is.
""")


# %%
def slower(name, than="matched"):
    """How many times as many steps an objective needs, with a 95% interval over paired seeds."""
    told_its_budget = ["recipe.model.budgets"] if name == "any budget" else []
    return compare_steps(race[name], race[than], [OBJECTIVE, *told_its_budget])


print(slower("uniform"))

# %% tags=["hide-input"]
Ks = 2 ** np.arange(experiment.BUDGETS)
diluted = np.mean([np.mean((np.arange(1, K + 1) / K) ** answer_length) for K in Ks])
fully_masked = {  # the share of training examples
    "mass 0": 0,
    "uniform": 1 / (answer_length + 1),
    "any budget": diluted,
    "mass 0.5": 0.5,
    "matched": 1,
}
TWICE, far = experiment.TWICE, experiment.beyond(scale)


def seeds_that_learn(name):
    """In a fixed number of steps, outside the race."""
    runs, test = trained(name, digits=n), experiment.test(scale, n)
    return sum(run.outcomes(test)["right"].mean() >= LEARNED for run in runs)


# %% tags=["remove-input"]
page.setting("most.K", Ks[-1])
rows = []
for name, share in fully_masked.items():
    key = name.replace(" ", "-")
    count = page.recorded(f"race.{key}.learned", np.isfinite(learned_at[name]).sum())
    median = np.median(learned_at[name])
    median = page.recorded(f"race.{key}.median", median, ",.0f") if median < np.inf else "none"
    against = "" if name == "matched" else evidence.times(f"slower.{key}", slower(name))
    rows.append((LABELS[name], f"{share:.0%}", count, median, against))
page.table(
    (
        "Objective",
        "Examples fully masked",
        "Seeds that learn",
        "Median steps",
        "Steps, against matched",
    ),
    rows,
    "The race, over {{race.seeds}} seeds. The last column is a geometric mean over paired seeds. A"
    " run that never learns counts as {{race.most}} steps, which flatters its objective.",
    name="race",
)
over_half = slower("mass 0", than="mass 0.5")
page.says(
    "why",
    over_half.low > 1,
    "The reason seems to be how often it sees the fully masked state.",
    "We do not know why: showing the fully masked state half of the time is no clear help.",
)
page.says(
    "alike",
    all(slower(a, b).low < 1 for a, b in permutations(set(race) - {"matched", "any budget"}, 2)),
    "We cannot tell uniform, never and half from each other.",
    "",
)
page.setting("smallest", experiment.SMALLEST_RATIO)
unseen = [race[name][experiment.SEEDS :] for name in ("uniform", "matched")]
on_unseen = evidence.times("unseen", compare_steps(*unseen, OBJECTIVE)) if unseen[0] else "nothing"
page.setting("on.unseen", on_unseen)
page.setting("sooner.by", evidence.times("slower.uniform", slower("uniform")))

# %% jupyter={"source_hidden": true}
page.prose("""
{{table.race}} has the outcome. {{alike}} We fixed the number of seeds after a pilot, so as to find
a ratio of {{smallest}}, the smallest that we think would matter.
""")

# %% tags=["remove-input"]
SMALLEST = experiment.SMALLEST_RATIO
for key, name in {"twice": TWICE, "uniform": "uniform", "matched": "matched"}.items():
    page.recorded(f"{key}.learned", seeds_that_learn(name))
page.verdict(
    "matched",
    evidence.exceeds(slower("uniform"), claimed=SMALLEST),
    "On addition, training for one pass buys one-pass accuracy",
    f"By {page.quoted('gain.reported', '23 points at 12 digits, and 99.9 at 20')}.",
    f"Uniform training needs {evidence.times('slower.uniform', slower('uniform'))} the steps to"
    " reach {{enough}}.",
)
page.verdict(
    "compute",
    evidence.exceeds(slower("uniform"), least=2),
    "Matched training still wins if the usual training gets twice the compute",
    "Its summary claims this at 20 digits, where the control had not finished. At 16 digits, one of"
    " two such baselines learns.",
    "That would need the ratio of steps to be over 2. At {{race.digits}} digits it is"
    f" {evidence.times('slower.uniform', slower('uniform'))}. A direct test on {len(seeds)} seeds"
    " is no support: {{twice.learned}} uniform ones learn in twice the steps, and"
    " {{matched.learned}} matched ones in the usual number. The study's matched steps cost double,"
    " so its control is like our race at equal steps.",
)
page.verdict(
    "mass",
    evidence.both(
        evidence.exceeds(slower("mass 0"), claimed=SMALLEST),
        evidence.exceeds(over_half, claimed=SMALLEST),
    ),
    "Matched training wins because it shows the fully masked state",
    "Given as the cause, and not varied.",
    f"Never showing it takes {evidence.times('never-over-half', over_half)} the steps of showing it"
    f" half of the time, and {evidence.times('slower.mass-0', slower('mass 0'))} those of matched"
    " training.",
)
is_only_slower = slower("any budget").low > 1 and medians["any budget"] < np.inf
page.verdict(
    "any-budget",
    "corrected" if is_only_slower else evidence.exceeds(slower("any budget"), claimed=SMALLEST),
    "Training for any number of passes destroys the ability to add",
    f"{page.quoted('any.reported', '0.0% against 99.9%')}, after a fixed number of steps.",
    f"It needs {evidence.times('slower.any-budget', slower('any budget'))} the steps of matched"
    " training, and {{race.any-budget.learned}} of {{race.seeds}} seeds learn. A fixed number of"
    " steps can turn such a delay into a failure.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
Matched training differs from the others in two ways: it always shows the fully masked state, and it
never shows a partial answer. *Never* and *half* both show partial answers, so comparing them
isolates the first. We credit the fully masked state only if half beats never. We added that
condition after seeing the results.

## Can decoding make up for it?

Perhaps the uniform model can add, and only fails to do so in parallel. Then one digit a pass would
rescue it, in some order or other. To find out we train {{seeds}} seeds of each objective for a
fixed {{steps}} steps, which takes {{seconds}} seconds each.

We test on {{size}} random sums, and on as many with a *long carry chain*. In those, at least half
of the places in a row add up to 9, so one carry must travel through them all. {{figure.orders}} has
both kinds.
""")


# %%
def right(runs, how=ONE, chained=False):
    """An arm: its settings, and for each seed and sum whether the whole answer was right.

    For a model of your own, `evaluate(model, test)["right"]` gives one seed's row.
    """
    test = experiment.test(scale, runs[0].run.recipe.digits, how, chained)
    return arm(runs, test, "right")


matched, uniform = right(trained("matched")), right(trained("uniform"))
gain = compare(matched, uniform, OBJECTIVE, paired=True)


# %% tags=["hide-input"]
def accuracy(runs, how=ONE, chained=False):
    return right(runs, how, chained).outcomes.mean(1)  # (seeds,)


orderings = {name.replace("_", " "): how for name, how in experiment.orderings(n).items()}
orderings["units first"] = orderings.pop("left to right")
baseline = trained("uniform")
best_name = max(orderings, key=lambda name: accuracy(baseline, orderings[name]).mean())
best = orderings[best_name]
# The same models, decoded in two ways, are paired.
on_random = compare(right(baseline, best), uniform, DECODING, paired=True)
on_chains = compare(right(baseline, best, True), right(baseline, ONE, True), DECODING, paired=True)
at_random = right(baseline, orderings["random"], True)
over_random = compare(right(baseline, best, True), at_random, DECODING, paired=True)
worse = compare(matched, right(trained("matched"), SEQUENTIAL), DECODING, paired=True)

failed = rescued = 0
for length in experiment.lengths(scale):
    runs = trained("uniform", digits=length)
    fails = accuracy(runs) < LEARNED
    failed += fails.sum()
    rescued += (fails & (accuracy(runs, FixedPasses(length + 1)) >= LEARNED)).sum()


# %% tags=["remove-input"]
def dots(name, rows, caption, alt):
    """A row for each arm, given as its runs and its decoding, on both kinds of sum."""
    fig, axes = plt.subplots(1, 2, figsize=(7, 0.8 + 0.27 * len(rows)), sharey=True, sharex=True)
    for ax, (chained, title) in zip(axes, KINDS.items(), strict=True):
        figures.seeds(ax, list(rows), [100 * accuracy(*row, chained) for row in rows.values()])
        ax.set(title=title, xlabel="right, %", xlim=(-3, 103))
    page.figure(fig, f"{caption} Dots are seeds, and ticks their means.", alt, name)


rows = {"one pass": (baseline, ONE)} | {name: (baseline, how) for name, how in orderings.items()}
dots(
    "orders",
    rows,
    "The uniform model under each decoding rule, with up to one pass a digit. On random sums the"
    " seed matters far more than the rule.",
    "Exact match of each seed, for each way of decoding.",
)
page.verdict(
    "orderings",
    evidence.no_gain(on_random, 0.233),
    "On random sums, no order of decoding makes up for uniform training",
    "Every rule stays within a point of one pass. Units first was not tried.",
    f"The best of {len(orderings)} rules, {best_name}, gains"
    f" {evidence.gap('ordered.random.gap', on_random)} on random sums. Closing the gap would take"
    f" the {page.quoted('gap.reported', '23')} that the study reports at 12 digits. On long chains"
    f" it gains {evidence.gap('ordered.chains.gap', on_chains)}, and leads a random order by"
    f" {evidence.gap('ordered.chains.over.random', over_random)}.",
)
page.verdict(
    "parallelism-gap",
    evidence.gain(on_random, 0.233),
    "At 12 digits the uniform model can add, and fails only to do so in one pass",
    "Said of a gap of {{gap.reported}} points, though its own table shows no gain from more"
    " passes.",
    f"On random sums, even the best rule gains {evidence.gap('ordered.random.gap', on_random)} over"
    " one pass. Most seeds get nearly all of them or nearly none, and so cannot gain.",
)
total = len(seeds) * len(experiment.lengths(scale))
page.verdict(
    "learning",
    "reproduced" if 2 * rescued < failed else "not reproduced",
    "When the uniform model fails on random sums, it has not learned: more passes do not rescue it",
    "Beyond 16 digits it scores nothing, even at one digit a pass.",
    f"After {first.run.steps:,} steps, on {min(experiment.lengths(scale))} to"
    f" {max(experiment.lengths(scale))} digits, {page.recorded('failed', failed)} of its {total}"
    " runs fail in one pass. One"
    f" digit a pass, by confidence, rescues {page.recorded('rescued', rescued)}. Long chains"
    " differ: there a seed that has learned can fail in one pass and succeed in many.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## The price of matching

A model that has only seen fully masked answers does not know what to do with a partial one. So more
passes make it worse ({{figure.passes}}).
""")

# %% tags=["remove-input"]
rows = {}
for name in ("uniform", "any budget", "matched"):
    for K in experiment.passes(n):
        rows[f"{name}, {figures.plural(K, 'pass')}"] = trained(name), FixedPasses(K)
dots(
    "passes",
    rows,
    "More passes harm the matched model. They can help the two that were trained on partial"
    " answers, above all on long carry chains.",
    "Exact match of each seed, for three objectives and four numbers of passes.",
)
page.recorded("worse", 100 * worse.difference, ".0f")
page.verdict(
    "more-passes",
    evidence.gain(worse, 0.141),
    "A one-pass model gets worse with more passes",
    f"By {page.quoted('worse.reported', '14.1')} points at 20 digits, nearly all from one seed.",
    f"One pass leads one digit a pass by {evidence.gap('worse.gap', worse)}.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Further checks

### Accuracy after a fixed number of steps

The study compares accuracy after a fixed training, and {{figure.fixed}} does the same. At
{{digits}} digits, {{matched.learned}} of {{seeds}} matched seeds learn, and {{uniform.learned}}
uniform ones. With twice the steps, {{twice.learned}} uniform seeds learn.
""")

# %% tags=["remove-input"]
rows = {}
for length in experiment.lengths(scale):
    names = ["uniform", TWICE, "matched"] if length in (n, far) else ["uniform", "matched"]
    for name in names:
        rows[f"{length} digits, {name}"] = trained(name, digits=length), ONE
    if length == n:
        for mass in experiment.MASSES:
            rows[f"{n} digits, {mass:.0%} fully masked"] = trained(f"mass {mass}"), ONE
dots(
    "fixed",
    rows,
    "In one pass, most seeds get nearly all random sums or nearly none. Even those that have"
    " learned fail on most long chains, which training hardly ever shows them.",
    "Exact match of each seed, for each objective and length.",
)
leads = [
    accuracy(trained("matched", digits=length)) - accuracy(trained("uniform", digits=length))
    for length in experiment.lengths(scale)
]
page.recorded("leads", 100 * np.mean(leads, 1), ".0f")
page.setting("lengths", ", ".join(map(str, experiment.lengths(scale))))
page.setting("gain", evidence.gap("paired", gain))

# %% jupyter={"source_hidden": true}
page.prose(r"""
At {{digits}} digits and equal steps, matched training leads uniform training by {{gain}}. The width
of that interval is the reason for the race.

### How deep must it be?

A circuit that passes a carry along needs a layer for each of $n$ digits, and one that looks ahead
needs only $\log n$. Random sums cannot tell them apart, since their longest chain is itself about
$\log n$. So we train on a mix that is half long chains. A model has now learned only if it gets
{{enough}} of both kinds ({{table.depth}}).
""")

# %% tags=["hide-input"]
deep = {
    (length, depth): [results[experiment.deep(depth, length, scale, each)] for each in seeds]
    for length in experiment.SHORTER
    for depth in experiment.DEPTHS
}
able = {  # seeds that learn both kinds of sum
    at: (np.minimum(accuracy(runs), accuracy(runs, chained=True)) >= LEARNED).sum()
    for at, runs in deep.items()
}
stacks = {depth: layers for depth, (layers, loops) in experiment.DEPTHS.items() if loops == 1}
least_layers = []
for length in experiment.SHORTER:
    enough = [layers for depth, layers in stacks.items() if able[length, depth] > len(seeds) / 2]
    least_layers.append(min(enough, default=np.inf))
shortest, *_, longest = experiment.SHORTER
is_known = np.isfinite(least_layers).all()
grows_slowly = is_known and least_layers[-1] / least_layers[0] < longest / shortest

# %% tags=["remove-input"]
rows = []
for depth, (layers, loops) in experiment.DEPTHS.items():
    counts = [
        page.recorded(f"able.{d}.{layers}x{loops}", able[d, depth]) for d in experiment.SHORTER
    ]
    rows.append((depth, *counts))
page.table(
    ("Model", *(f"{length} digits" for length in experiment.SHORTER)),
    rows,
    "Seeds of {{seeds}} that learn, with matched training. Deeper models learn long sums more"
    " often.",
    name="depth",
)
page.verdict(
    "depth",
    "reproduced" if grows_slowly else evidence.INCONCLUSIVE,
    "The depth that addition needs grows more slowly than the number of digits",
    f"{page.quoted('depth.reported', '2, 2, 3')} layers at 4, 8 and 16 digits, read as log n.",
    f"{page.recorded('least', least_layers)} layers, for more than half of the seeds. But at"
    " 16 digits, two layers already learn with {{able.16.2x1}} seeds of {{seeds}}, so these lengths"
    " cannot tell log n from a constant."
    if is_known
    else "At some length, no depth learns with most seeds.",
)
is_sharp = able[longest, "2 layers"] == 0 and able[longest, "3 layers"] > len(seeds) / 2
page.verdict(
    "threshold",
    "reproduced" if is_sharp else "not reproduced",
    "At 16 digits, depth is a sharp threshold",
    f"{page.quoted('threshold.reported', '0% at two layers, and 100% at three')}.",
    "Of {{seeds}} seeds, {{able.16.2x1}} learn with two layers, and {{able.16.3x1}} with three.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
The study did not try loops here. Our looped rows keep the learning rate that we chose for two
distinct layers, so they do not show what a loop could do with a rate of its own.

### A learning rate can fake a failure

The study nearly reported that its method fails on long sums, and then found that its learning rate
was too high. {{figure.rate}} repeats that mistake, with three times our rate. It also tries the
study's remedy, a warm-up that is eight times as long.
""")

# %% tags=["hide-input"]
more_seeds = experiment.seeds(scale, seed, experiment.RATE_SEEDS)
chosen, hot, warmed = map(
    by_seed(results, experiment.train, scale, more_seeds),
    ("matched", experiment.HOT, experiment.WARMED),
)
cost = compare(right(chosen), right(hot), "lr", paired=True)
given_back = compare(right(warmed), right(hot), "warmup", paired=True)

# %% tags=["remove-input"]
page.setting("rate.seeds", len(more_seeds))
dots(
    "rate",
    {
        "the chosen rate": (chosen, ONE),
        "three times it": (hot, ONE),
        "and a longer warm-up": (warmed, ONE),
    },
    "Too high a learning rate can keep most seeds from learning. This is the matched model in one"
    " pass, over {{rate.seeds}} seeds.",
    "Exact match of each seed, for three schedules of the learning rate.",
)
page.verdict(
    "rate",
    evidence.gain(cost, 0.527),
    "Too high a learning rate can fake a method's failure",
    f"Three times the rate costs {page.quoted('hot.reported', '52.7')} points.",
    f"It costs {evidence.gap('hot.gap', cost)}.",
)
page.verdict(
    "warm-up",
    evidence.gain(given_back, 0.527),
    "A longer warm-up recovers accuracy that too high a rate has cost",
    "It restores all of those points.",
    f"It gives back {evidence.gap('warmed.gap', given_back)}.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Limits

- The race is at one length, the one at which uniform training sometimes learns in {{steps}} steps.
  We chose it on other seeds. It may show the effect at its largest: after a fixed training at
  {{lengths}} digits, matched leads by {{leads}} points. The study's gap widens with the length.
- We designed the race after seeing the wide intervals at a fixed number of steps. Its runs are new,
  but ten of them start from the same seeds. For uniform against matched, the other seeds alone give
  {{on.unseen}}.
- The race keeps the learning rate constant, and scores a running average of the weights on
  validation sums.
- Our models are far smaller than the study's. They stop learning reliably at 12 digits, and the
  study's at about 20. Ours are told each digit's place value, where the study's have rotary
  positions.
- Our matched training calls the model once a step. The study's calls it twice, so twice the steps
  is a fair control there, and a generous one here.
- Where each seed scores nearly nothing or nearly everything, an interval is rough, and may pass 100
  points.
- The learning rate is {{rates}} of three for uniform training, and every other objective and
  depth inherits it.
- A depth that fails in this many steps may succeed in more.

## Try this

```bash
recdiff run schedules -p chains true
recdiff run schedules -p digits 8
recdiff run schedules -p passes 13 -p seed 2
recdiff run schedules -p scale quick
```
""")
