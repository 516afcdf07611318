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
# # Two simple rules solve the standard Sudoku benchmark

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**What does a high score on a Sudoku benchmark show?** Sudoku is a favourite test of whether a
network can reason, and the standard puzzles are those of SATNet {cite:p}`satnet2019`. A high score
on them is no evidence of deep reasoning. The two simplest rules of pencil-and-paper Sudoku, called
*singles*, solve {{satnet.singles}} of them, with no guess and no learning ({{figure.benchmarks}}).

The study that we test {cite:p}`study2026` found this, and made a harder benchmark. It says that
singles solve {{hard.singles.reported}} of that one. The figure comes from a bug: they solve
{{hard.singles}}. We reproduce the bug, and publish the puzzles that are left.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book, quick (a few minutes) or paper (the report's model, for a GPU)
seed = 0  # evaluates: draws the fresh puzzles; also retrains at the scales quick and paper
samples = 2000  # evaluates: fresh puzzles for each point; the model decodes a twentieth as many
full = False  # evaluates: the model decodes whole test sets instead
clues = 30  # evaluates: clues left in the puzzles that the model is tried on here (0 to 81)
passes = 16  # evaluates (1 to 10,000)
loops = 8  # evaluates (1 to 512)

# %% tags=["hide-input"]
import hashlib

import matplotlib.pyplot as plt
import numpy as np

from recdiff_book.experiments import saturation
from recdiff_book.paper import evidence, figures
from recdiff_core.api import FixedPasses, evaluate, gather
from recdiff_core.puzzles import board, techniques
from recdiff_core.puzzles.audit import audit, overlap
from recdiff_core.puzzles.board import completes, homes, units
from recdiff_core.puzzles.generators import generate, orbit
from recdiff_core.puzzles.sets import PUBLIC, PuzzleSet, beyond_singles
from recdiff_core.puzzles.solvers import search, solve
from recdiff_core.runs.compare import share_interval
from recdiff_core.runs.rates import final_loss
from recdiff_core.tasks.cover.evaluations import ByLocalSearch
from recdiff_core.tasks.cover.sets import Sudokus
from recdiff_core.tasks.sudoku.denoiser import Boards

page.begin(scale, full, seed, samples)
page.require_limits("saturation", globals())
hard, easy = PuzzleSet().load(), generate(samples, seed, style="easy")
live_set = Boards(
    size=1000 if full else max(samples // 20, 1),
    puzzles=PuzzleSet(floor=clues),
    decoding=FixedPasses(passes),
    loops=loops,
)


def solved_by(method, puzzles):
    return completes(puzzles, solve(puzzles, method))


def summary(found, training=None):
    report = audit(found.puzzles, found.solutions, training, every_symmetry=False)
    counts, singles = board.clues(found.puzzles), solved_by("singles", found.puzzles)
    return {
        "count": report.count,
        "solved": report.solved,
        "faults": {name: len(rows) for name, rows in report.faults.items()},
        "nodes": report.mean_nodes,
        "clues": counts.mean(),
        "by_clues": [[k, n, singles[counts == k].sum()] for k, n in report.clues.items()],
    }


def public_audits():
    training = {"satnet": PuzzleSet("satnet", "train").load().puzzles}
    return {name: summary(PuzzleSet(name).load(), training.get(name)) for name in PUBLIC}


def extreme_audit():
    test, training = PuzzleSet("extreme").load(), PuzzleSet("extreme", "train").load().puzzles
    walks = evaluate(None, ByLocalSearch(size=WALKS, puzzles=Sudokus("extreme"), most=10**6))
    by_walking = {"walked": walks["solved"].mean(), "moves": walks["work"].mean()}
    return summary(test, training) | by_walking


WALKS = 500
public, from_public = page.from_data("saturation", "sudoku", public_audits)
extreme, from_extreme = page.from_data("saturation", "sudoku-extreme", extreme_audit)

stuck = beyond_singles(hard)
training = PuzzleSet(split="train").load()
ours = summary(hard, training.puzzles)
audits = {"minimal": ours} | public | {"extreme": extreme}
SETS = {
    "satnet": "SATNet",
    "rrn": "RRN",
    "minimal": "the study's, remade",
    "extreme": "Sudoku-Extreme",
    "top1465": "top1465",
    "forum-hardest": "the forum's hardest",
}

# %% tags=["remove-input"]
fig, ax = plt.subplots(figsize=(7, 2.4))
by_singles = [audits[name]["solved"]["singles"] / audits[name]["count"] for name in SETS]
bars = ax.barh(list(SETS.values()), by_singles)
ax.bar_label(bars, fmt="{:.1%}", padding=3)
ax.set(xlim=(0, 1.1), xlabel="test puzzles that singles solve")
ax.xaxis.set_major_formatter("{x:.0%}")
ax.invert_yaxis()
page.figure(
    fig,
    "Two rules that need no learning solve all of SATNet's puzzles, and much of two sets that"
    " are meant to be hard: RRN's and the study's. The sets are described below.",
    "A bar for each of six Sudoku test sets, from all of SATNet's to almost none of the hardest.",
    name="benchmarks",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Two rules

A digit is a *candidate* for an empty cell if it is not yet in that cell's row, column or box; those
are the cell's three *units*. A **naked single** is a cell with one candidate. A **hidden single**
is a digit with one place left in some unit. Either can be written in at once, and that may reveal
further singles ({{figure.singles}}).
""")

# %% tags=["remove-input"]
fig, axes = plt.subplots(1, 2, figsize=(7, 3.2))
for ax, found, title in zip(axes, (easy, stuck), ("made like SATNet's", "minimal"), strict=True):
    figures.board(ax, found.puzzles[0], solve(found.puzzles[:1], "singles")[0], found.solutions[0])
    ax.set_title(f"{title}: {board.clues(found.puzzles)[0]} clues")
page.figure(
    fig,
    "What singles fill in, in blue. They finish every puzzle that is made like SATNet's. They"
    " stall on many minimal puzzles, which have no clue to spare.",
    "Two Sudoku boards. The left is complete; the right is mostly empty.",
    name="singles",
)

# %% tags=["remove-input"]
page.source(techniques.naked_singles, techniques.hidden_singles)

# %% [markdown]
# Both rules are sound: they may stall, but a digit that they write is the solution's.

# %%
filled = solve(hard.puzzles, "singles")
wrong_digits = ((filled != 0) & (filled != hard.solutions)).sum()

# %% tags=["remove-input"]
page.computed("singles.wrong", wrong_digits)
page.computed("singles.written", ((filled != 0) & (hard.puzzles == 0)).sum())

# %% jupyter={"source_hidden": true}
page.prose("""
Of the {{singles.written}} digits that they write into the hard puzzles below, {{singles.wrong}} are
wrong.

## SATNet's test split

SATNet {cite:p}`satnet2019` is a network that learns Sudoku's rules from 9,000 puzzles, and is
tested on {{satnet.count}} more. {{table.satnet}} sets its score beside those of singles, on the
same puzzles. A benchmark that a trivial method solves is *saturated*.
""")

# %% tags=["hide-input"]
satnet = public["satnet"]
share_solved = {method: count / satnet["count"] for method, count in satnet["solved"].items()}

# %% tags=["remove-input"]
from_public("satnet.count", satnet["count"])
rows = [("SATNet, as published", page.quoted("satnet.published", "98.3%"))]
labels = {"naked": "naked singles alone", "hidden": "hidden singles alone", "singles": "both"}
for method, label in labels.items():
    rows.append((label, from_public(f"satnet.{method}", share_solved[method], ".1%")))
page.table(
    ("Method", "Boards solved"),
    rows,
    "Either rule alone does better than the published network.",
    name="satnet",
)
page.verdict(
    "saturated",
    "reproduced" if share_solved["singles"] == 1 else "not reproduced",
    "SATNet's split is saturated",
    f"Singles solve {page.quoted('satnet.reported', '1000/1000')}.",
    "Singles solve {{satnet.singles}}, and naked singles alone {{satnet.naked}}.",
)

# %% [markdown]
# ### The likely reason
#
# SATNet's paper does not say how its puzzles were made. They behave like puzzles from the generator
# of {cite:t}`park2016`, whose network it uses as a baseline. That generator starts from a full
# grid, visits the cells in a random order, and empties a cell only if a hidden single could put its
# digit straight back.
#
# > **Claim.** Hidden singles solve every puzzle that is made this way, in whatever order they are
# > applied.
# >
# > *Proof.* Suppose that they stall, and among the cells still empty take the one that the
# > generator emptied last. Every cell emptied after it has been filled again, so the board holds
# > all the digits that it held at that moment, and perhaps more. The cell's digit had no other
# > place in some unit then, and more correct digits cannot give it one. So it is a hidden single
# > now, and the rule has not stalled. ∎

# %%
hidden_solves = solved_by("hidden", easy.puzzles).mean()

# %% tags=["remove-input"]
page.computed("easy.hidden", hidden_solves, ".1%")
page.computed("easy.clues", board.clues(easy.puzzles).mean(), ".1f")
page.setting("samples", samples, ",")
from_public("satnet.clues", satnet["clues"], ".1f")

# %% jupyter={"source_hidden": true}
page.prose("""
On {{samples}} puzzles from our version of that generator, hidden singles solve {{easy.hidden}}.
Ours have {{easy.clues}} clues on average and the real ones {{satnet.clues}}: a close imitation, not
the same program.

## A harder benchmark

The study's replacement keeps a clue only if the puzzle would have a second solution without it.
Such a puzzle is *minimal*. We follow that recipe for 100,000 training, 1,000 validation and 1,000
test puzzles. They are not stored: a seed gives the same bytes on any machine.

Besides singles there are two baselines. *Greedy* gives the cell with the fewest candidates its
lowest one, and never goes back. *Search* is here greedy with backtracking, as in the study.
{{table.minimal}} has their scores.
""")

# %%
METHODS = ("naked", "hidden", "singles", "greedy", "search")
is_solved = {method: completes(hard.puzzles, solve(hard.puzzles, method)) for method in METHODS}
intervals = {method: share_interval(outcomes) for method, outcomes in is_solved.items()}
nodes = search(hard.puzzles, plain=True).nodes  # the boards that it visits for each puzzle

# %% tags=["hide-input"]
splits = (training, PuzzleSet(split="validation").load(), hard)
digest = hashlib.sha256("".join(board.to_lines(s.puzzles) for s in splits).encode()).hexdigest()

greedy_as_reported = intervals["greedy"][0] <= 0.059 <= intervals["greedy"][1]
nodes_as_reported = abs(nodes.mean() - 423) < 3 * nodes.std() / len(nodes) ** 0.5

# %% tags=["remove-input"]
page.computed("hard.sha256", digest[:16], "s")
reported = {"singles": "3.0%", "greedy": "5.9%", "search": "100%"}
rows = []
for method, (low, high) in intervals.items():
    ends = (
        page.computed(f"hard.{method}.low", low, ".1%"),
        page.computed(f"hard.{method}.high", high, ".1%"),
    )
    share = page.computed(f"hard.{method}", is_solved[method].mean(), ".1%")
    theirs = page.quoted(f"hard.{method}.reported", reported[method]) if method in reported else ""
    rows.append((labels.get(method, method), share, " to ".join(ends), theirs))
page.table(
    ("Method", "Boards solved", "95% interval", "The study"),
    rows,
    "On minimal puzzles we match the study's baselines, except for singles.",
    name="minimal",
)

page.computed("hard.nodes", nodes.mean(), ".0f")
page.computed("hard.clues", ours["clues"], ".1f")
page.quoted("hard.nodes.reported", "423")
page.quoted("hard.clues.reported", "24.4")
page.verdict(
    "classical",
    "reproduced" if greedy_as_reported and nodes_as_reported else "not reproduced",
    "Greedy fails on minimal puzzles, and search is cheap",
    "Greedy solves {{hard.greedy.reported}}; search visits {{hard.nodes.reported}} boards a puzzle;"
    " {{hard.clues.reported}} clues.",
    "Greedy solves {{hard.greedy}}; search visits {{hard.nodes}} boards; {{hard.clues}} clues.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
So these are the study's kind of puzzle, and only the figure for singles is far off.

### The bug

The study's code for hidden singles
([`propagate`](https://github.com/GIND123/MSML612/blob/bafba53/src/sudoku_validate.py)) works out
the candidates once, and then writes many digits without updating them. Once a digit has been
written in one place, its other candidates in that unit are out of date. If just one of those cells
is still empty, it looks like the digit's only place, and the digit is written again
({{figure.bug}}). Here is a rule with that flaw.
""")


# %%
def flawed_singles(puzzle):
    cells = puzzle.copy()
    while True:
        held = (cells[units(9), None] == np.arange(1, 10)).any(1)  # (27 units, 9 digits)
        allowed = ~held[homes(9)].any(1) & (cells == 0)[:, None]  # (81, 9), once a round
        before, naked = cells.copy(), allowed.sum(1) == 1
        cells[naked] = allowed[naked].argmax(1) + 1
        for unit in units(9) if not naked.any() else ():
            for digit in np.flatnonzero(allowed[unit].any(0)):
                places = unit[allowed[unit, digit] & (cells[unit] == 0)]  # `allowed` is stale
                if len(places) == 1:
                    cells[places] = digit + 1
        if (cells == before).all() or board.clashes(cells[None])[0]:
            return cells


flawed = np.array([flawed_singles(puzzle) for puzzle in hard.puzzles])

# %% tags=["hide-input"]
works = completes(hard.puzzles, flawed)
miswritten = ((flawed != 0) & (flawed != hard.solutions)).any(1)
low, high = share_interval(works)
bug_explains_it = low <= 0.03 <= high and intervals["singles"][0] > 0.03
shown = np.flatnonzero(miswritten & is_solved["singles"])[0]

# %% tags=["remove-input"]
page.computed("flawed.solved", works.mean(), ".1%")
page.computed("flawed.wrong", miswritten.mean(), ".0%")
fig, axes = plt.subplots(1, 2, figsize=(7, 3.2))
for ax, cells, title in zip(
    axes, (flawed, filled), ("stale candidates", "fresh ones"), strict=True
):
    figures.board(ax, hard.puzzles[shown], cells[shown], hard.solutions[shown])
    ax.set_title(title)
page.figure(
    fig,
    "With stale candidates, digits are written twice (orange). This puzzle is then counted as"
    " too hard for singles, which in fact solve it.",
    "The same Sudoku twice: on the left partly filled with some wrong digits, on the right solved.",
    name="bug",
)
page.verdict(
    "three-percent",
    "corrected" if bug_explains_it else "not reproduced",
    "Singles solve few minimal puzzles",
    "{{hard.singles.reported}}",
    "{{hard.singles}}. With the study's stale candidates they solve {{flawed.solved}}, and write a"
    " wrong digit in {{flawed.wrong}} of the puzzles.",
)
page.computed("margin", 0.997 / ours["solved"]["singles"] * ours["count"], ".1f")
page.quoted("margin.reported", "33")
page.computed("beyond.count", len(stuck))

# %% jupyter={"source_hidden": true}
page.prose("""
The bug does not touch the study's model, which solves nearly all of these puzzles. But that is
{{margin}} times as many as singles solve, and not {{margin.reported}} times.

### The puzzles that are left

{{beyond.count}} of the test puzzles are *beyond singles*: the two rules stall on them. A solver
that claims to reason should report on those too.
""")

# %% tags=["remove-input"]
lines = (board.to_lines(boards).split() for boards in (stuck.puzzles, stuck.solutions))
page.download(
    "beyond-singles.csv",
    "".join(map("{},{}\n".format, *lines)),
    "Download the {{beyond.count}} puzzles with their solutions",
)

# %% jupyter={"source_hidden": true}
page.prose("""
```bash
recdiff sudoku benchmark test --beyond-singles --solutions   # the same file
```

The SHA-256 of the three whole splits, printed one after another, begins {{hard.sha256}}.

## Few clues is not the same as hard

Papers often grade puzzles by their number of clues. {{figure.clues}} shows that the count says
little unless you know how the puzzles were made.

One curve is for our generator, stopped early so that more clues are left. Another is for the test
set of Recurrent Relational Networks (RRN) {cite:p}`palm2018`, which takes 17-clue puzzles and adds
cells of the solution at random. At every count that both cover, singles solve more of RRN's. The
third curve, for naked singles alone, shows how much the study's figures fall short: they are about
what one rule of the two achieves.
""")

# %% tags=["hide-input"]
floors = [22, 24, 26, 28, 30, 32, 34, 36, 38, 40]
by_floor = {floor: generate(samples, seed, floor=floor).puzzles for floor in floors}
mean_clues = [board.clues(puzzles).mean() for puzzles in by_floor.values()]
curves = {
    method: [solved_by(method, puzzles).mean() for puzzles in by_floor.values()]
    for method in ("singles", "naked")
}
true, stale = [], []  # at the study's three targets
for floor in (30, 26, 22):
    true.append(curves["singles"][floors.index(floor)])
    puzzles = by_floor[floor][:300]
    stale.append(completes(puzzles, np.array([flawed_singles(p) for p in puzzles])).mean())

# %% tags=["remove-input"]
fig, ax = plt.subplots()
for method, marker, label in (("singles", "o", "singles"), ("naked", "s", "naked singles alone")):
    page.computed(f"curve.{method}", curves[method])
    ax.plot(mean_clues, curves[method], marker=marker, label=f"{label}, our generator")
k, n, right = np.transpose(public["rrn"]["by_clues"])
ax.plot(k, right / n, marker="^", label="singles, RRN's test set")
ax.plot(
    [30, 26, 22], [0.275, 0.042, 0.033], "x", ms=9, color=figures.INK, label="singles, as reported"
)
ax.set(xlabel="clues", xticks=range(16, 42, 2))
figures.percent(ax, "boards solved")
fig.legend(loc="outside upper center", ncols=2)
from_public("rrn.17", right[0] / n[0], ".0%")
page.figure(
    fig,
    "Singles solve {{rrn.17}} of RRN's 17-clue puzzles, though no puzzle can have fewer"
    " clues. Crosses are the study's results, at the numbers of clues that it aimed for.",
    "Boards solved against the number of clues, rising towards 100% at 40 clues.",
    name="clues",
)
page.verdict(
    "fewer-clues",
    "corrected" if min(np.subtract(true, stale)) > 0.2 else "inconclusive at this scale",
    "Singles collapse at 30, 26 and 22 clues",
    page.quoted("floors.reported", "27.5%, 4.2%, 3.3%"),
    f"{page.computed('floors.singles', true, '.0%')} at those targets, of which the last averages"
    f" {page.computed('floors.clues', mean_clues[0], '.1f')} clues. With stale candidates,"
    f" {page.computed('floors.flawed', stale, '.0%')}.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## The same audit of other sets

{{table.audit}} audits six test sets. RRN's has 1,000 puzzles for each clue count from 17 to 34,
made from Gordon Royle's list. top1465 (magictour.free.fr) and the hardest puzzles of the Enjoy
Sudoku Players' Forum were collected to be difficult.

*Nodes* counts the boards that a smarter search than the one above visits. Between guesses it
applies singles and one more rule, *locked candidates*: a digit that is confined to where a box
meets a line can be ruled out in their other cells. So a count of 1 means that it never guessed.
""")

# %% tags=["remove-input"]
rows = []
for name, label in SETS.items():
    found = audits[name]
    show = {"minimal": page.computed, "extreme": from_extreme}.get(name, from_public)
    faults = found["faults"]
    unsound = faults["no_solution"] + faults["several_solutions"] + faults["wrong_label"]
    cells = {
        "count": (found["count"], ","),
        "clues": (found["clues"], ".1f"),
        **{m: (found["solved"][m] / found["count"], ".1%") for m in ("naked", "singles", "greedy")},
        "nodes": (found["nodes"], ".1f"),
        "unsound": (unsound, ","),
        "repeats": (faults["duplicate"] + faults["duplicate_relabelled"], ","),
    }
    rows.append((label, *(show(f"audit.{name}.{key}", *cell) for key, cell in cells.items())))
header = ("Set", "Puzzles", "Clues", "Naked", "Singles", "Greedy", "Nodes", "Faulty", "Repeats")
page.table(
    header,
    rows,
    "Each set, with the share that naked singles, both singles and greedy solve. Clues and"
    " nodes are means. A faulty puzzle has no solution, several, or a wrong label. A repeat is"
    " an earlier puzzle with its digits renamed.",
    name="audit",
)
page.setting("extreme.walks", WALKS)
from_extreme("extreme.walked", extreme["walked"], ".1%")
from_extreme("extreme.moves", extreme["moves"], ",.0f")
from_extreme("extreme.seen", extreme["faults"]["puzzle_in_training"])

# %% jupyter={"source_hidden": true}
page.prose("""
RRN's set is the usual "hard" benchmark, and singles solve {{audit.rrn.singles}} of it.

### On Sudoku-Extreme, cost matters more than accuracy

Tiny recursive models are now compared on Sudoku-Extreme {cite:p}`wang2025hrm`. We have only its
makers' small edition, whose `test_hard` split has {{audit.extreme.count}} puzzles. Singles solve
{{audit.extreme.singles}}. Of those puzzles, {{extreme.seen}} are among that edition's 1,000
training puzzles.

Yet it needs neither learning nor deep reasoning. {cite:t}`hoover2026` report that a simple random
search, with nothing learned, solves all of it. We find the same with a *local search*, which writes
a missing digit and rubs out whatever is in the way. It solves {{extreme.walked}} of the first
{{extreme.walks}}, in {{extreme.moves}} such moves on average. So accuracy on this set says little
without its cost. [The chapter on transfer](transfer.ipynb) gives both.

## What a small model makes of it

How misleading is a saturated benchmark? We train the looped denoiser of [the previous
chapter](method.ipynb) on {{model.data}}, and test it on harder puzzles too ({{table.model}}). It
has {{model.parameters}} parameters and trains for {{model.minutes}} minutes of one core.
""")

# %% tags=["hide-input"]
results = gather(saturation.jobs(scale, seed))
result = results[saturation.solver(scale, seed)]
tests, model = saturation.tests(scale), result.model()
outcomes = {name: result.outcomes(test)["solved"] for name, test in tests.items()}
is_beyond_singles = ~is_solved["singles"][: len(outcomes["minimal"])]
outcomes["beyond"] = outcomes["minimal"][is_beyond_singles]

live = evaluate(model, live_set)["solved"]
again = {name: evaluate(model, test)["solved"] for name, test in tests.items()} if full else {}

# %% tags=["remove-input"]
page.setting(
    "model.data", "the hard benchmark" if scale == "paper" else "our imitation of SATNet's puzzles"
)
page.recorded("model.parameters", result.record["parameters"])
page.timing("model.minutes", result.record["cost"]["cpu_seconds"] / 60)

names = {
    "easy": "made like SATNet's",
    "satnet": "SATNet's test split",
    "minimal": "minimal",
    "beyond": "minimal, beyond singles",
}
rows = []
for name in (name for name in names if name in outcomes):
    low, high = share_interval(outcomes[name])
    ends = (
        page.recorded(f"model.{name}.low", low, ".1%"),
        page.recorded(f"model.{name}.high", high, ".1%"),
    )
    share = page.recorded(f"model.{name}", outcomes[name].mean(), ".1%")
    rows.append((names[name], share, " to ".join(ends)))
cost = f"{saturation.DECODING.K} passes × {result.run.recipe.model.loops} loops"
page.table(
    ("Test set", f"Boards solved in {cost}", "95% interval"),
    rows,
    "One model, on easy and hard puzzles.",
    name="model",
)
page.says(
    "model.gap",
    outcomes["easy"].mean() > 0.95 and outcomes["minimal"].mean() < 0.5,
    "A score near the ceiling on the easy puzzles goes with failing most minimal ones.",
    "This model does not show a wide gap between the easy puzzles and the minimal ones.",
)
page.computed("live.solved", live.mean(), ".0%", tolerance=0.03)
page.setting(
    "live.setting", f"{len(live):,} puzzles of {clues} clues, in {passes} passes × {loops} loops"
)
if again:
    rows = [(names[n], page.computed(f"full.{n}", s.mean(), ".1%", 0.01)) for n, s in again.items()]
    page.table(("Test set", "Decoded again now"), rows)

# %% jupyter={"source_hidden": true}
page.prose("""
{{model.gap}} Run just now on {{live.setting}}, the same weights solve {{live.solved}}.

## Further checks

### Training on SATNet's own split

The study began by training on SATNet's 9,000 puzzles, and beat SATNet's score in two passes. We
tried four times to tell whether our models do too, and {{table.trained}} has every try. The seeds
of the model above varied too much. So did those of one that is built like the next chapter's, with
12 loops and the objective `full`. One of its seeds stalled, even with three times the steps.

A stall shows in the training loss. So last we trained that model for its usual steps on nine new
seeds, in groups of three, and kept from each group the one with the lowest training loss. (The
other scales make only the first two tries.) All our models see the puzzles with their digits
renamed, which the study left out here.
""")

# %% tags=["hide-input"]
tried, groups = saturation.on_satnet(scale, seed), saturation.tries(scale)
judged = "the next chapter's"
if groups:
    judged = "new seeds, kept"
    tried[judged] = [min(group, key=lambda j: final_loss(j, results[j.run])) for group in groups]
    tried["new seeds, the rest"] = [j for group in groups for j in group if j not in tried[judged]]
on_satnet = {  # (passes, seeds)
    name: np.transpose(
        [[results[j.run].outcomes(test)["solved"].mean() for test in j.evaluations] for j in jobs]
    )
    for name, jobs in tried.items()
}

# %% tags=["remove-input"]
rows = []
for number, (name, shares) in enumerate(on_satnet.items(), 1):
    by_passes = zip(saturation.FEW_PASSES, shares, strict=True)
    rows.append((name, *(page.recorded(f"trained.{number}.{K}", s, ".1%") for K, s in by_passes)))
page.table(
    ("Model", *(figures.plural(K, "pass") for K in saturation.FEW_PASSES)),
    rows,
    "SATNet's test puzzles that are solved after training on its split, by seed. The rows of new"
    " seeds are one try.",
    name="trained",
)
if on_satnet:
    in_two = on_satnet[judged][saturation.FEW_PASSES.index(2)]
    kept = "at our fourth try, each the lowest in training loss of three seeds"
    how = f"{kept if groups else 'by seed'}. Unlike the study, we rename the digits in training"
    page.verdict(
        "satnet-trained",
        evidence.mean_exceeds(in_two, 0.983),
        "A denoiser trained on SATNet's split can beat SATNet in two passes",
        page.quoted("satnet.two.reported", "98.65%") + " against {{satnet.published}}. The study"
        " withdraws it as uninformative, and we agree.",
        f"{page.recorded('trained.judged', in_two, '.1%')}, {how}.",
    )
else:
    page.notice("That needs the public data: recdiff data fetch sudoku")

# %% jupyter={"source_hidden": true}
page.prose(r"""
### Leakage

Training renames the digits at random, so a test solution has been seen if any renaming of it is in
the training set. To check, rename the digits of each grid in order of first appearance, and look
for equal grids.

The study's first generator failed that check ({{table.leakage}}). It made every grid by shuffling
the rows, columns and digits of one starting grid, the regular pattern below. Leaving the digits
aside, a grid has at most $2 \cdot 6^8$ such shuffles and transpositions, about 3.4 million, so even
an irregular one leaks a few percent. Many shuffles map the regular pattern onto itself, which
leaves far fewer distinct grids, and so more leakage.
""")

# %%
row, column = np.divmod(np.arange(81), 9)
pattern = ((3 * row + row // 3 + column) % 9 + 1).astype(np.uint8)
leaked = {}
for name, grid in {"pattern": pattern, "random": easy.solutions[0]}.items():
    grids = orbit(grid, 101_000, np.random.default_rng(seed))
    leaked[name] = overlap(grids[100_000:], grids[:100_000]).sum()

# %% tags=["hide-input"]
seen = {
    "satnet": satnet["faults"]["solution_in_training"],
    "hard": ours["faults"]["solution_in_training"],
}
standard_error = (2 * 1000 * 0.767 * 0.233) ** 0.5  # of the difference between two such counts
leaks_as_reported = abs(leaked["pattern"] - 767) < 3 * standard_error

# %% tags=["remove-input"]
page.table(
    ("Full grids from", "Training grids", "Test solutions seen, of 1,000"),
    [
        ("SATNet", "9,000", from_public("leaked.satnet", seen["satnet"])),
        (
            "shuffles of the regular pattern",
            "100,000",
            page.computed("leaked.pattern", leaked["pattern"]),
        ),
        (
            "shuffles of one random grid",
            "100,000",
            page.computed("leaked.random", leaked["random"]),
        ),
        (
            "a random fill, as in our benchmark",
            "100,000",
            page.computed("leaked.hard", seen["hard"]),
        ),
    ],
    "Shuffles of one grid leak into the test set. Grids that are filled at random do not.",
    name="leakage",
)
page.verdict(
    "leakage",
    "reproduced" if leaks_as_reported and not any(seen.values()) else "not reproduced",
    "Shuffling one grid leaks test solutions, and a random fill does not",
    f"{page.quoted('leaked.reported', '767')} of 1,000 test solutions seen, and then none.",
    "{{leaked.pattern}} from shuffles of one grid, and {{leaked.hard}} from random fills.",
)

# %% jupyter={"source_hidden": true}
page.prose("""
## Limits

- Saturation is a fault of the benchmark, not of SATNet, which had to learn the rules that singles
  are given.
- The SATNet file is a CSV conversion of the original. Its clue statistics match; its row order was
  compared only at the first row.
- We could not check that Sudoku-Extreme's small edition is drawn from its full test set.
- A random fill does not draw uniformly from all grids, nor this recipe from all minimal puzzles.
- The overlap check covers relabelling, which is what training uses. `recdiff sudoku audit` also
  covers swaps of rows and columns, and transposing.
- The model of {{table.model}} is one seed. It illustrates the benchmarks, and is compared with
  nothing.
- We chose each try in {{table.trained}} after seeing the test scores of the one before, so the
  result may be optimistic. The last try had new seeds, but there are no other such test puzzles.

## Try this

Can more loops make up for fewer clues?

```bash
recdiff run saturation -p clues 26 -p loops 16
```

Audit a saturated set and a harder one. Then audit your own.

```bash
recdiff sudoku generate -n 1000 --style easy | recdiff sudoku audit -
recdiff sudoku benchmark test --beyond-singles | recdiff sudoku audit -
```
""")
