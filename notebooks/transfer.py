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
# # Trained on 9×9 Sudoku, one solver carries over to other puzzles

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**Does a learned solver know anything beyond the board that it was trained on?** If it has learned
to reason about constraints, the size and shape of the board should not matter. Usually they do: the
*symmetric solver* of [the last chapter](symmetry.ipynb), which is nearly perfect on 9×9 boards,
gets no 16×16 board right.

This chapter's solver is a network that steers a backtracking search. The network is told only which
choices exclude each other, and trains for {{minutes}} minutes of one core, on 9×9 Sudoku alone. The
solver then gets {{16-45.mean}} of the public 16×16 boards, and jigsaws and Latin squares too
({{figure.transfer}}). It is unreliable on the hardest 25×25 boards, and fails on most tilings.

The weights never saw those puzzles, but we tried every kind while choosing the design. And our
claim is about learned solvers only. With a hand-written rule in place of the network, the same
search [solves every set](#methods-that-do-not-learn). What we show is that such a rule can be
learned, and that it carries over.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book; quick (one seed, a tenth of the steps); paper (eight times)
seed = 0  # evaluates: draws the fresh puzzles; also retrains at the scales quick and paper
samples = 20  # evaluates: fresh puzzles solved as the page is built
full = False  # evaluates: solve 500 instead
family = "latin"  # evaluates: of those puzzles (one of: sudoku, diagonal, latin, queens)
side = 15  # evaluates: of their board (4 to 25)
percent = 55  # evaluates: of a solution that is given (0 to 90)
loops = 2048  # evaluates: the most that one of them may take (4 to 1,000,000)

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import torch

from recdiff_book.experiments import transfer as experiment
from recdiff_book.experiments.transfer import MIXTURE, SUDOKU_ONLY
from recdiff_book.paper import diagrams, figures
from recdiff_book.steppers.cover import CoverStepper
from recdiff_core.api import evaluate, gather
from recdiff_core.cover import guessing, rules
from recdiff_core.cover.algorithm_x import algorithm_x
from recdiff_core.errors import require
from recdiff_core.fast import fused
from recdiff_core.models.cover import Layer
from recdiff_core.puzzles.sets import PuzzleSet
from recdiff_core.puzzles.symmetry import images_among
from recdiff_core.tasks.cover.evaluations import ByAlgorithmX, ByNetwork
from recdiff_core.tasks.cover.sets import Generated
from recdiff_core.tasks.cover.training import CoverRecipe
from recdiff_core.tasks.sudoku.denoiser import digits, tokens

page.begin(scale, full, seed, samples)
page.require_limits("transfer", globals())
sides = {"diagonal": (4, 6, 9), "sudoku": (4, 6, 9, 12, 16, 20, 25)}.get(family, [side])
require(side in sides, f"for {family}, side must be one of {sides}")
fresh = Generated(family, side, percent / 100, split=f"fresh {seed}")
results, seeds = gather(experiment.jobs(scale, seed)), experiment.seeds(scale, seed)
networks = [results[experiment.train(SUDOKU_ONLY, scale, each)] for each in seeds]
first, mixed = networks[0], results[experiment.train(MIXTURE, scale, seeds[0])]
model, whole, shorter = first.model(), experiment.tests(scale, True), experiment.tests(scale)

# For each test set: the outcomes of every seed. The first has the most puzzles.
found = {
    name: [first.outcomes(whole[name]), *(run.outcomes(test) for run in networks[1:])]
    for name, test in shorter.items()
}
baselines = {
    method: {name: first.outcomes(t) for name, t in experiment.baseline(method, scale).items()}
    for method in experiment.BASELINES
}
NAMES = {
    "extreme": "Sudoku-Extreme",
    "diagonal": "diagonal 9×9",
    "jigsaw": "jigsaw 9×9",
    "16-45": "16×16, 45% given",
    "16-minimal": "16×16, nearly minimal",
    "25-50": "25×25, 50% given",
    "25-45": "25×25, 45% given",
    "latin": "Latin 20, ours",
    "latin-public": "Latin 20, public",
    "queens": "32 queens, 12 given",
    "pentominoes": "pentominoes, 3 given",
}

# %% tags=["remove-input"]
page.quoted("nandwani", "27%")
page.recorded("parameters", first.record["parameters"])
page.timing("minutes", first.record["cost"]["cpu_seconds"] / 60)
page.setting("steps", first.run.steps, ",")
page.setting("seeds", len(seeds))
page.setting("most", whole["extreme"].most, ",")
page.setting("pass", whole["extreme"].loops)

# %% tags=["hide-input"]
budgets = np.unique(np.geomspace(4, whole["extreme"].most, 60).astype(int) // 4 * 4)


def within(outcomes, budget, column="work"):
    """The share of puzzles that are solved in so many loops."""
    return np.mean(outcomes["solved"] & (outcomes[column] <= budget))


# %% tags=["remove-input"]
fig, axes = plt.subplots(1, 2, figsize=(7, 3.6), sharey=True)
PANELS = {
    "Larger boards": ("extreme", "16-45", "16-minimal", "25-50", "25-45"),
    "Other rules": ("diagonal", "jigsaw", "latin", "queens", "pentominoes"),
}
for ax, (title, names) in zip(axes, PANELS.items(), strict=True):
    for name, style in zip(names, ("-", "--", "-", "-.", ":"), strict=True):
        ax.plot(budgets, [within(found[name][0], b) for b in budgets], style, label=NAMES[name])
    figures.log_axis(ax, [16, 128, 1024, 16384], "loops allowed")
    ax.set_title(title)
    ax.legend(loc="upper left", bbox_to_anchor=(0, -0.25))
figures.percent(axes[0], "puzzles solved")
page.figure(
    fig,
    "One set of weights, trained on 9×9 Sudoku, on every kind of puzzle. Most larger or"
    " stranger problems need only more loops. This is the first of {{seeds}} seeds.",
    "Two panels of puzzles solved against loops allowed, with a rising curve for each test set.",
    name="transfer",
)

# %% jupyter={"source_hidden": true}
page.prose("""
Here are those weights, {{parameters}} numbers in all, running in your browser. The network guesses
when it is stuck, and goes back when it comes to doubt a guess.
""")

# %% tags=["remove-input"]
CoverStepper(model)

# %% [markdown]
# ## A puzzle as exact cover
#
# An *exact-cover* problem has requirements, called *items*, and choices, called *options*. Each
# option meets, or *covers*, a few items. A solution is a choice of options that covers every item
# exactly once {cite:p}`knuth2000`.
#
# In Sudoku an option is a digit in a cell. It covers four items: the cell, and that digit in its
# row, its column and its box. A Latin square has no boxes, a jigsaw has irregular ones, and
# diagonal Sudoku adds the two diagonals. In a tiling an option is a piece in a place. An item that
# may also stay uncovered, like a diagonal among queens, gets a spare option of its own.
#
# Written this way, the rules have the numbers of solutions that they are known to have: 288 for 4×4
# Sudoku, 576 for Latin squares of order 4, and 92 for eight queens.

# %%
empty_boards = rules.sudoku(4), rules.latin(4), rules.queens(8)
counts = [algorithm_x(cover, limit=1000).solutions for cover in empty_boards]

# %% tags=["remove-input"]
page.computed("counts", counts)
page.recorded("extreme.options", found["extreme"][0]["options"].mean(), ".0f")

# %% jupyter={"source_hidden": true}
page.prose(r"""
We count {{counts}}.

Before the network starts, we drop the options that clash with a clue. That leaves about
{{extreme.options}} of a 9×9 puzzle's 729. **This uses the rules, once.** From then on nothing
checks a rule until the network has halted, and we score its answer.

## Options talk to their rivals

Options that share an item are *rivals* ({{figure.rivals}}). The network keeps a vector $h_o$ for
each option $o$, and knows who its rivals are. It has no notion of a row, a digit or a size. Its
input $e_o$ is only the option's *mark*. Every option starts open, and the search below may mark it
as guessed or as banned.

In a layer every option sends a message $m_o$. Through each of its items $i$ it hears the logarithm
of what its rivals send. It takes the mean, the most and the least of that over its items, however
many it has.

$$\begin{aligned} u_o &= h_o + e_o, \qquad m_o = \mathrm{relu}(W u_o), \\
r_{oi} &= \log\big(0.1 + \textstyle\sum_{o' \in i,\, o' \ne o} m_{o'}\big), \\
h_o &\leftarrow \mathrm{norm}\big(u_o + \mathrm{MLP}(u_o, \mathrm{mean}_i\, r_{oi}, \max_i r_{oi},
\min_i r_{oi})\big). \end{aligned}$$
""")

# %% tags=["remove-input"]
page.figure(
    diagrams.rivals(),
    "An option hears from its rivals, through the items that they share. Here the option that"
    " covers b and c hears from the other options that cover b or c. Every option does the"
    " same, with the same weights.",
    "Five options above five items, joined by lines. Arrows lead from two rivals down to the"
    " items b and c, and up to the option that covers both.",
    name="rivals",
)

# %% tags=["remove-input"]
page.source(Layer.forward)

# %% jupyter={"source_hidden": true}
page.prose("""
A loop is two such layers. After a loop the network predicts three things for each option, all as
logarithms:

- its **odds** of being in the solution. The option is *settled* when its chance is over 98% or
  under 2%.
- its **doubt**: the odds that some guess or ban on the board is wrong.
- its **reach**: how many other options would be decided if it were guessed, and how many if it were
  banned. An option is decided when it is the last one left for an item (a *single*), or a rival of
  such a one. A contradiction counts as deciding them all.

## Guess, doubt, go back

After every pass of {{pass}} loops the solver guesses one option. Unlike a commit, a guess can be
taken back. The solver prefers an option that is likely, and that would force many others whether it
is chosen or banned, since then even a wrong guess settles much. Look-ahead SAT solvers choose in
the same way {cite:p}`li1997`, but they count the reach, and our network estimates it.

Each guess leaves an alternative: the same state, with that option banned. When the doubt is high,
the solver takes up one of the alternatives. It prefers one whose ban is likely to be right, and one
from deep in a line of guesses. If none is left it starts again, slower to doubt.

It halts when every option has been settled for two passes and none has doubt. So this is a tree
search, steered by the network's outputs and five constants that we set. The search itself is not
even given the items.
""")

# %% tags=["remove-input"]
page.source(guessing.next_guess, guessing.search)

# %% [markdown]
# The network trains on its own searches: a batch is a pool of them, each a pass further on at every
# step. We make a fifth of the guesses and bans wrong on purpose, so that there is something to
# doubt. The targets come from the solution and from singles, so the rules do serve as a teacher.

# %% tags=["remove-input"]
page.source(CoverRecipe.loss)


# %% tags=["hide-input"]
def overlap_with_test():
    training = {s.puzzles.source: s.count for s in first.run.recipe.sources}
    boards = [PuzzleSet(name, "train").load(count).puzzles for name, count in training.items()]
    return images_among(PuzzleSet("extreme").load().puzzles, np.concatenate(boards)).sum()


overlap, from_public = page.from_data("transfer", "sudoku-extreme", overlap_with_test)
blind = first.outcomes(experiment.without_reach(scale))

# %% tags=["remove-input"]
from_public("overlap", overlap)
page.setting("training", sum(source.count for source in first.run.recipe.sources), ",")
page.recorded("reach.with", found["diagonal"][0]["work"].mean(), ",.0f")
page.recorded("reach.without", blind["work"].mean(), ",.0f")

# %% jupyter={"source_hidden": true}
page.prose("""
It takes {{steps}} steps on {{training}} puzzles. They are minimal puzzles, the harder ones that we
made for the last chapter, and Sudoku-Extreme's 1,000 training puzzles. Of that benchmark's test
puzzles, {{overlap}} are a training puzzle under any of Sudoku's symmetries.

Reach matters. With it a diagonal puzzle takes {{reach.with}} loops on average. If the same weights
simply guess the likeliest unsettled option, it takes {{reach.without}}.

## Results

{{table.results}} has every test set, with at most {{most}} loops a puzzle. The large boards that
are labelled by their share of given cells are those of {cite:t}`lloyd2018`, and the public Latin
squares are from the MiniZinc benchmarks. We generated the rest. Our jigsaws and diagonal puzzles
have one solution, hardly a clue to spare, and are beyond singles. Our Latin squares have 42% holes,
and the pentominoes fill a 6×10 box.

We also train a second network for as many steps on a *mixture* of small puzzles. Besides the same
Sudoku, that has jigsaw and diagonal 9×9, 12×12, Latin squares of order 12, 16 queens and a 5×12
box.
""")

# %% tags=["hide-input"]
public_squares = [*found["latin-public"], *(each["latin-public"] for each in baselines.values())]
can_be_completed = np.any([each["solved"] for each in public_squares], axis=0)
by_search = baselines["Algorithm X"]["latin-public"]
cannot = by_search["halted"] & ~by_search["solved"]


def counted(name, column, size=None):
    """A column's first entries, less the public Latin squares that no method completes."""
    return column[can_be_completed] if name == "latin-public" else column[:size]


def style_of(name):
    """With enough digits that one failure is not rounded away."""
    return ".2%" if shorter[name].size > 1000 else ".1%" if shorter[name].size > 100 else ".0%"


shares = {  # (seeds,), on the puzzles that every network has tried
    name: [counted(name, each["solved"], shorter[name].size).mean() for each in found[name]]
    for name in NAMES
}
of_mixed = {name: mixed.outcomes(test) for name, test in shorter.items()}
every = [each for outcomes in found.values() for each in outcomes]
halted, solved = (np.concatenate([each[c] for each in every]) for c in ("halted", "solved"))
tilings = found["pentominoes"]

# %% tags=["remove-input"]
rows = []
for name, label in NAMES.items():
    size, style = shorter[name].size, style_of(name)
    search = baselines["Algorithm X"][name]
    by_singles = counted(name, search["solved"] & (search["work"] == 0), size)
    page.recorded(f"{name}.mean", np.mean(shares[name]), style)
    rows.append(
        (
            f"{label} ({len(by_singles):,})",
            page.recorded(f"{name}.singles", by_singles.mean(), ".0%"),
            page.recorded(f"{name}.seeds", shares[name], style),
            page.recorded(f"{name}.mixed", counted(name, of_mixed[name]["solved"]).mean(), style),
        )
    )
page.table(
    ("Tested on", "Singles", "Trained on 9×9, by seed", "On a mixture"),
    rows,
    "The share of each test set that is solved, with its size in brackets. The first column"
    " shows how little singles alone can do.",
    name="results",
)
page.recorded("25-45.least", min(shares["25-45"]), ".0%")
page.recorded("25-45.most", max(shares["25-45"]), ".0%")
page.says(
    "mixture.helps",
    all(of_mixed[name]["solved"].mean() > max(shares[name]) for name in ("25-45", "pentominoes")),
    "The mixture is level with the best seed on those boards, though its largest Sudoku was 12×12."
    " It does better on the tilings, having trained on one.",
    "",
)
page.recorded("squares.can", can_be_completed.sum())
page.recorded("squares.cannot", cannot.sum())
page.setting("squares", len(cannot))
page.recorded("halts", halted.sum())
page.recorded("halts.wrong", (halted & ~solved).sum())
page.recorded("halts.tilings", sum((each["halted"] & ~each["solved"]).sum() for each in tilings))

# %% jupyter={"source_hidden": true}
page.prose("""
Transfer fails on two kinds of problem. On the hardest 25×25 boards the seeds range from
{{25-45.least}} to {{25-45.most}}. In a tiling an item has dozens of options, which never happens in
Sudoku. {{mixture.helps}}

Of the {{squares}} public Latin squares we count the {{squares.can}} that some method completes.
Search shows that {{squares.cannot}} have no completion.

A network that halts on its own confidence can be wrong. Of {{halts}} halts by the networks trained
on Sudoku, {{halts.wrong}} were wrong, and the pentominoes account for {{halts.tilings}}. They count
as failures. `recdiff sudoku solve` and `recdiff cover` check every answer, and run the network that
was trained on the mixture.

## Sudoku-Extreme, and what it costs

[Simple methods solve all of this benchmark](saturation.ipynb), so accuracy alone says little, and
{{figure.cost}} sets it against cost. The first seed solves {{extreme.whole}} of all
{{extreme.size}} puzzles. It takes {{extreme.saving}} times fewer FLOPs than the cheapest published
looped model that we know to pass 99%. That is no even contest: ours is given the puzzle's
structure, a search and more training puzzles.
""")

# %% tags=["hide-input"]
extreme = found["extreme"][0]
flops_a_loop = extreme["options"] * model.shape.flops()
ours = [
    ((np.minimum(extreme["work"], b) * flops_a_loop).mean(), within(extreme, b)) for b in budgets
]

(earlier,) = gather([experiment.symmetric()]).values()
symmetric, older = earlier.model(), earlier.outcomes(experiment.SYMMETRIC)
theirs = [
    (
        np.minimum(older["loops"], b).mean() * fused.flops(symmetric.shape, 9),
        within(older, b, "loops"),
    )
    for b in np.geomspace(16, 32_000, 40)
]
CHEAPEST_LOOPED = "energy-\nbased"  # of those that pass 99%
PUBLISHED = {  # FLOPs a puzzle and accuracy, from table 2 of Hoover et al.
    "TRM": (4.1e11, 0.8573),
    "flow reasoning": (3.9e12, 0.9913),
    CHEAPEST_LOOPED: (3.4e11, 0.9985),
    "TRMP": (4.6e12, 0.9987),
    "CRAM": (2e9, 0.99996),
}

# %% tags=["remove-input"]
page.recorded("extreme.whole", extreme["solved"].mean(), ".2%")
page.recorded("extreme.unsolved", (~extreme["solved"]).sum())
untouched = extreme["solved"][2000:]
page.recorded("extreme.untouched", untouched.mean() if len(untouched) else 0, ".2%")
page.setting("extreme.size", len(extreme["solved"]), ",")
page.recorded("extreme.flops", ours[-1][0] / 1e9, ".2g")
page.recorded("extreme.saving", float(f"{PUBLISHED[CHEAPEST_LOOPED][0] / ours[-1][0]:.2g}"), ",.0f")
page.recorded("symmetric.solved", older["solved"].mean(), ".1%")
page.recorded("symmetric.flops", theirs[-1][0] / 1e9, ".2g")
page.setting("symmetric.size", experiment.SYMMETRIC.size, ",")
page.quoted("rival", "99.85% with 340 GFLOP")
page.quoted("hand.set", "0.11 GFLOP")

fig, ax = plt.subplots(figsize=(7, 3.3))
FLOOR = 2e-5
for curve, label, style in ((ours, "this chapter's", "-"), (theirs, "the last chapter's", "--")):
    cost, share = np.transpose(curve)
    ax.plot(cost, np.maximum(1 - share, FLOOR), style, label=label)
for label, (cost, share) in PUBLISHED.items():
    ax.plot(cost, 1 - share, "*", color=figures.INK, markersize=8)
    ax.annotate(label, (cost, 1 - share), (7, 0), textcoords="offset points", va="center")
ax.set(xscale="log", yscale="log", xlim=(3e7, 1e14), xlabel="mean FLOPs a puzzle")
ax.set_yticks([1, 0.1, 0.01, 1e-3, 1e-4, FLOOR], ["0%", "90%", "99%", "99.9%", "99.99%", "all"])
ax.set(ylabel="puzzles solved", ylim=(1.3, FLOOR / 1.5))
ax.tick_params(axis="y", which="minor", left=False)
figures.legend(fig, ax)
page.figure(
    fig,
    "Our network reaches the accuracy of the published looped models at a small part of their cost."
    " Each curve follows a rising limit on loops. Stars are published results, on the full test"
    " set or on other samples of it.",
    "Accuracy against FLOPs, on log scales. Our curve lies far left of the looped models.",
    name="cost",
)

# %% jupyter={"source_hidden": true}
page.prose("""
The first seed leaves {{extreme.unsolved}} of all {{extreme.size}} puzzles unsolved, at a mean of
{{extreme.flops}} GFLOP. The last chapter's solver gets {{symmetric.solved}} of the first
{{symmetric.size}}, with {{symmetric.flops}} GFLOP. We count matrix products only.

The published points are as measured by {cite:t}`hoover2026`. The cheapest looped model among them
to pass 99% solves {{rival}}. TRM is the Tiny Recursive Model {cite:p}`jolicoeur2025`. TRMP
{cite:p}`salvatori2026` is our nearest relative: it too passes messages on a puzzle's graph. CRAM is
Hoover et al.'s own method, and no looped network: it is a random search, guided by a learned score
for each board. With a score set by hand they solve every puzzle in {{hand.set}}.

## Methods that do not learn

We give three of them the same problems.

- **Algorithm X** {cite:p}`knuth2000` takes the item with the fewest options, and tries each. Its
  work is counted in *branch points*: items at which it had a choice.
- **Belief propagation** takes the network's place in the search above. It estimates each option's
  odds by a fixed formula for the messages. It also applies singles and counts reach exactly, so it
  is much what the network is taught to imitate.
- **Local search** covers an uncovered item, and throws out whatever is in the way. An item counts
  for more each time that it is found uncovered.

We tuned the last two on validation puzzles, as we did the network. {{table.baselines}} has the
results.
""")

# %% tags=["hide-input"]
by_first_seed = {
    name: {column: values[: test.size] for column, values in found[name][0].items()}
    for name, test in shorter.items()
}
methods = {"The network": by_first_seed} | baselines
seconds = {
    method: {
        name: counted(name, outcomes["seconds"]).mean(dtype=float) for name, outcomes in of.items()
    }
    for method, of in methods.items()
}

# %% tags=["remove-input"]
rows = []
for name, label in NAMES.items():
    branch_points = counted(name, baselines["Algorithm X"][name]["work"])
    cells = [f"{label} ({len(branch_points):,})"]
    for method, of in methods.items():
        key = f"{name}.{method.lower().replace(' ', '-')}"
        share = counted(name, of[name]["solved"]).mean()
        milliseconds = float(f"{1000 * seconds[method][name]:.2g}")
        shown = page.timing(f"{key}.time", milliseconds, ",.0f" if milliseconds >= 10 else ".1f")
        cells.append(f"{page.recorded(key, share, style_of(name))} in {shown}\N{NO-BREAK SPACE}ms")
    rows.append((*cells, page.recorded(f"{name}.branches", np.median(branch_points), ",.0f")))
header = (method[0].upper() + method[1:] for method in methods)
page.table(
    ("Tested on", *header, "Median branch points"),
    rows,
    "The share solved, and the mean time a puzzle on one core, failures included. Local"
    " search is far faster than the network.",
    name="baselines",
)
for method in baselines:
    page.setting(
        f"most.{method.split()[0]}", experiment.baseline(method, scale)["extreme"].most, ","
    )

# %% jupyter={"source_hidden": true}
page.prose("""
The three give up after {{most.Algorithm}} branch points, {{most.belief}} passes and {{most.local}}
moves. If you need an answer, use one of them.

## Further checks

### One reason that the symmetric solver fails at 16×16

That solver adds up the messages of a whole row, column, box or cell, those of impossible digits
included. On a 16×16 board a sum has 16 terms where training had 9. That would not matter if the
impossible digits were silent, so we measure how much they say, on one puzzle of each size. All
puzzles in this section need only singles.
""")

# %% tags=["hide-input"]
easy = {n: [test.puzzles.puzzle(i) for i in range(4)] for n, test in experiment.EASY.items()}
boards = {n: np.array([rules.board_of(puzzle.clues, n) for puzzle in easy[n]]) for n in easy}
solutions = np.array([rules.board_of(puzzle.solution, 16) for puzzle in easy[16]])


def blanks_right(scale_of_messages):
    network = earlier.model()
    for layer in network.layers:
        layer.message.weight.data *= scale_of_messages
    logits, _ = fused.denoise(network, torch.tensor(tokens(boards[16])), None, loops=16)
    return (digits(logits.argmax(2)) == solutions)[boards[16] == 0].mean()


def ablations(shape):
    return [results[experiment.ablation(shape, scale, each).run] for each in seeds]


as_trained, rescaled = blanks_right(1), blanks_right(9 / 16)


# %%
@torch.no_grad()
def share_from_impossible(network, puzzle, *inputs):
    """Of all that is sent in the fourth loop, the share from options that clash with a clue."""
    sent = []
    for layer in network.layers:
        layer.message.register_forward_hook(lambda _, __, output: sent.append(output.relu()))
    network(*inputs, loops=4)
    loudness = sum(sent[-2:]).reshape(len(puzzle.rules), -1).sum(1)  # (options,)
    possible = [*puzzle.clues, *puzzle.problem().origins]
    return 1 - (loudness[possible].sum() / loudness.sum()).item()


# %% tags=["hide-input"]
chatter = {}
for n, (puzzle, *_) in easy.items():
    x, options = torch.tensor(tokens(boards[n][:1])), torch.tensor(puzzle.rules.options).long()
    marks = torch.isin(torch.arange(n**3), torch.tensor(puzzle.clues)).long()  # the clues, guessed
    chatter["symmetric", n] = share_from_impossible(earlier.model(), puzzle, x)
    stripped = ablations("neither")[0].model()
    chatter["ours", n] = share_from_impossible(stripped, puzzle, options, marks)
ablated = {
    (shape, n): [run.outcomes(test)["solved"].mean() for run in ablations(shape)]
    for shape in experiment.SHAPES
    for n, test in experiment.EASY.items()
}

# %% jupyter={"source_hidden": true}
page.prose("""
On a 9×9 board the impossible digits send {{chatter.symmetric.9}} of all its messages, and it has
learned to allow for that much. On 16×16 they send {{chatter.symmetric.16}}. On four such boards it
gets {{as.trained}} of the blanks right. If we scale every message by 9/16, with no training, it
gets {{rescaled}}. So the size of the sums explains many of its errors, though not all.

We gave our network two features against that. It never sees the options that clash with a clue. And
it hears a logarithm, on which a larger sum is only a small shift. We train it briefly with both and
with neither, and test on {{easy.size}} such puzzles, with no guesses ({{table.ablation}}).
""")

# %% tags=["remove-input"]
page.computed("as.trained", as_trained, ".0%", tolerance=0.05)
page.computed("rescaled", rescaled, ".0%", tolerance=0.05)
for (network, n), share in chatter.items():
    page.computed(f"chatter.{network}.{n}", share, ".1%" if share < 0.1 else ".0%", 0.005)
page.setting("easy.size", experiment.EASY[16].size)
rows = []
for name, shape in experiment.SHAPES.items():
    cells = [page.recorded(f"ablated.{name}.{n}", ablated[name, n], ".0%") for n in experiment.EASY]
    sees = "dropped" if shape.drops_clashes else "kept"
    rows.append((sees, "logarithms" if shape.logarithm else "plain sums", *cells))
page.table(
    ("Clashing options", "It hears", "9×9 solved, by seed", "16×16 solved"),
    rows,
    "Our network with both features, and with neither.",
    name="ablation",
)
page.concludes(
    "why",
    np.median(ablated["neither", 16]) > 0.9 and chatter["ours", 16] < 0.05,
    "We expected the second row to fail, and it does not. That network has silenced the impossible"
    " digits by itself, so its sums do not grow with the board.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{why}} On the 16×16 board they send {{chatter.ours.16}} of its messages. We do not know why one
network learns that silence and the other does not. Dropping the options makes sure of it, and saves
most of the work.

### On puzzles of your choice

The parameters `family`, `side` and `percent` make fresh puzzles, which the network that was trained
on Sudoku solves as this page is built.
""")

# %%
count = 500 if full else samples
by_network = evaluate(model, ByNetwork(size=count, puzzles=fresh, most=loops))
by_algorithm_x = evaluate(model, ByAlgorithmX(size=count, puzzles=fresh, most=100_000))

# %% tags=["remove-input"]
page.setting("live", f"{count:,} of the family {family}, of side {side}, with {percent}% given")
page.setting("live.most", loops, ",")
page.computed("live.solved", by_network["solved"].mean(), ".0%", tolerance=0.051)
page.computed("live.loops", np.median(by_network["work"]), ",.0f", tolerance=16)
page.computed("live.search", by_algorithm_x["solved"].mean(), ".0%")
page.computed("live.branches", np.median(by_algorithm_x["work"]), ",.0f")

# %% jupyter={"source_hidden": true}
page.prose("""
These are {{live}}. Within {{live.most}} loops it solves {{live.solved}}, in a median of
{{live.loops}}. Algorithm X solves {{live.search}}, with a median of {{live.branches}} branch
points.

## Limits

- The network is given the puzzle's graph, which is nearly all of its rules. Models such as TRM must
  find that too, and they do not go back on a guess. It also trains on 20,000 generated puzzles
  besides the benchmark's 1,000, with singles as a teacher. Our saving in FLOPs includes all of
  these advantages.
- The weights saw only 9×9 Sudoku, but we chose the design on validation puzzles of every kind here.
  An earlier design was also scored on samples of the public sets.
- A first test, on 2,000 puzzles of Sudoku-Extreme, showed some wrong halts. So we made the solver
  wait for a second settled pass, and checked that on the training split. On the puzzles that this
  test had not touched it solves {{extreme.untouched}}.
- The best figure that we know of for 16×16, after training on 9×9, is {{nandwani}}
  {cite:p}`nandwani2022`. It is on other boards and without search, so ours cannot be ranked against
  it. AnyCSP {cite:p}`toenshoff2022` also carries one small network to larger problems, as a local
  search that sees which constraints are broken.
- Our 20,000 test puzzles are the `test_hard` split of the benchmark's small edition. The published
  points use the full test set or samples of it.
- Some test sets have only 20 or 30 puzzles, and the mixture has one seed. Read small differences as
  ties. The figures and the table of times are of the first seed.
- The network cannot show that a problem has no solution. It only runs out of loops.

## Try this

Where does it stop working? Try more queens, or a board with few clues.

```bash
recdiff run transfer -p family queens -p side 25 -p percent 20
recdiff run transfer -p family sudoku -p side 20 -p percent 40 -p samples 5
recdiff sudoku generate --side 16 | recdiff sudoku solve -
```

[`recdiff cover`](../book/reference/commands.md#exact-cover) takes a problem of your own.
""")
