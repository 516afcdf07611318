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
# # Masked diffusion and the looped denoiser

# %% jupyter={"source_hidden": true}
from recdiff_book.paper import page

page.prose("""
**How does a network that only fills in blanks become a solver?** Such a network is called a
*denoiser*. It becomes a solver by being repeated, in the two ways that {{figure.denoiser}} shows.
Inside one call it applies the same block again and again: those are *loops*. Between calls it
*commits* the cells that it is surest of, and looks at the board afresh: those are *passes*. The
rest of the book asks what each kind of repetition buys.

This chapter builds both from the code of our Python module, and trains a small model as the page is
built. With one loop and one pass that model solves {{solved.least}} of unseen {{side}}×{{side}}
Sudoku puzzles. With {{loops}} loops and {{passes}} passes the same weights solve
{{solved.trained}}.
""")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
scale = "book"  # retrains: book and quick train here; paper is the report's model, for a GPU
seed = 0  # retrains
samples = 400  # evaluates: test puzzles
full = False  # evaluates: the whole test split instead
side = 6  # retrains (one of: 4, 6, 9)
loops = 6  # retrains (1 to 512)
steps = 900  # retrains (1 to 1,000,000)
objective = "mdlm"  # retrains (one of: mdlm, matched, t1, full)
passes = 8  # evaluates (1 to 10,000)

# %% tags=["hide-input"]
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import torch

from recdiff_book.experiments import method
from recdiff_book.paper import diagrams, figures
from recdiff_book.steppers.tokens import SudokuStepper
from recdiff_core.api import (
    MASK,
    Architecture,
    FixedPasses,
    Run,
    Transformer,
    evaluate,
    fit,
    gather,
    rules,
)
from recdiff_core.diffusion import decode, masking, objectives
from recdiff_core.errors import require
from recdiff_core.models.transformer import Block
from recdiff_core.puzzles.board import to_lines
from recdiff_core.puzzles.sets import PuzzleSet
from recdiff_core.runs.cost import training_seconds
from recdiff_core.runs.grid import PATIENCE
from recdiff_core.runs.result import untrained
from recdiff_core.tasks.sudoku.denoiser import Boards, SudokuRecipe, digits, tokens

page.begin(scale, full, seed, samples)
page.require_limits("method", globals())
stored = list(gather(method.jobs(scale, seed)).values())
if stored:
    side, loops = stored[0].run.recipe.puzzles.side, stored[0].run.recipe.model.loops
for name, value in {"side": side, "loops": loops, "passes": passes}.items():
    page.setting(name, value)
decoding, test_set = FixedPasses(passes), PuzzleSet(side=side)
test = test_set.load(None if full else samples)
x_0, free = torch.tensor(tokens(test.solutions[:1])), torch.tensor(test.puzzles[:1] == 0)
rng = np.random.default_rng(seed)

# %% tags=["remove-input"]
page.figure(
    diagrams.looped_denoiser(),
    "A looped denoiser repeats in two ways. Loops refine a hidden state, and passes turn"
    " predictions into cells of the board.",
    "A chain from a masked board through embed, block, predict and commit. One arrow leads"
    " back round the block, and another from commit to the board.",
    name="denoiser",
)

# %% jupyter={"source_hidden": true}
page.prose(r"""
## Hiding tokens

Masked diffusion {cite:p}`sahoo2024` destroys a sequence $x_0$ in the simplest way there is. Choose
a ratio $t$, and replace each token by a mask with probability $t$, independently:

$$\Pr(x_t^i = \text{mask} \mid x_0) = t .$$

For a puzzle, $x_0$ is the solved board. The clues are context and are never hidden; the other cells
are *free*. So $t = 1$ is the puzzle and $t = 0$ its solution ({{figure.masking}}).
""")

# %% tags=["remove-input"]
page.source(masking.corrupt)

# %% tags=["remove-input"]
fig, axes = plt.subplots(1, 4, figsize=(7, 1.95))
for ax, t, label in zip(axes, (0, 1 / 3, 2 / 3, 1), ("0", "1/3", "2/3", "1"), strict=True):
    x_t = masking.corrupt(x_0, free, np.array([t]), np.random.default_rng(seed))
    figures.board(ax, test.puzzles[0], digits(x_t)[0], test.solutions[0])
    ax.set_title(f"$t$ = {label}")
page.figure(
    fig,
    "Masking leads from the solution to the puzzle. The clues, on grey, always stay.",
    "Four Sudoku boards, from full on the left to only the clues on the right.",
    name="masking",
)

# %% [markdown]
# Every decode starts from the right-hand board, so it matters how often training shows that state.
# With $t$ uniform and $n$ free cells, all of them are masked with probability
#
# $$\int_0^1 t^n \, dt = \frac{1}{n + 1} .$$
#
# Here is our first disagreement with *the study* {cite:p}`study2026`, the report on looped
# diffusion models that much of this book tests. The study puts that probability at zero. We can
# count. Each claim that we test gets a box like the one below, with our verdict.

# %%
n, draws = 20, 100_000
blank = torch.zeros(draws, n, dtype=torch.int64)
x_t = masking.corrupt(blank, blank == 0, masking.uniform_ratios(rng, draws), rng)
all_masked = (x_t == MASK).all(1).double().mean().item()

expected = 1 / (n + 1)
standard_error = (expected * (1 - expected) / draws) ** 0.5
agrees = abs(all_masked - expected) < 4 * standard_error

# %% tags=["remove-input"]
page.verdict(
    "fully-masked",
    "corrected" if agrees else "inconclusive at this scale",
    "Uniform t never trains the fully masked state",
    page.quoted("all_masked.reported", "probability zero"),
    f"Only the value t = 1 has probability zero. With {n} free cells the state comes up in"
    f" {page.computed('all_masked', all_masked, '.2%')} of draws; 1/(n + 1) is"
    f" {page.computed('all_masked.exact', expected, '.2%')}.",
)

# %% [markdown]
# The study still has a point: that is a small share. It compares four training *objectives*, which
# differ only in the masks that they show the model. The first is the usual one, of masked diffusion
# language models (MDLM), and this chapter trains with it. The others spend more of training on the
# boards that decoding will meet.
#
# | Name | Ratios $t$ | Calls of the model in a training step |
# |---|---|---|
# | `mdlm` | uniform on $(0, 1]$ | 1 |
# | `matched` | uniform on $\{1/K, \dots, 1\}$, those that $K$ passes visit; $K = 8$ | 1 |
# | `t1` | as `mdlm`, plus a second loss at $t = 1$ | 2 |
# | `full` | as `matched`, plus that second loss | 2 |
#
# ## One block, looped
#
# A *denoiser* reads $x_t$ and gives a distribution over the tokens at every position. It has no
# output for the mask, so it can never predict one. Ours embeds the board as $e$, and applies one
# ordinary transformer block $R$ times, as in the recursive masked diffusion model, R-MDM
# {cite:p}`rmdm2026`:
#
# $$\begin{aligned} h_1 &= \mathrm{Block}(e), \\ h_r &= \mathrm{Block}(h_{r-1} + e), \\
# p_r &= \mathrm{softmax}(\mathrm{Head}(h_r)) . \end{aligned}$$
#
# Adding $e$ again at each loop is called *input injection*. It is the study's addition to R-MDM. In
# the code, you can ignore the arguments `K`, `step_embedding`, `turns` and `sees`: they are off
# until later chapters.

# %% tags=["remove-input"]
page.source(Block.forward, Transformer.states)

# %% [markdown]
# With `shared=False` each loop gets a block of its own, and the model is an ordinary deep
# transformer. So a looped model is a deep one whose layers are tied. Copy the one block into every
# layer, and the two must agree.

# %%
recipe = SudokuRecipe(
    batch=16,
    model=Architecture(width=48, loops=loops),
    objective=objectives.OBJECTIVES[objective],
    puzzles=PuzzleSet(split="train", side=side),
    count=20_000,
)
looped = untrained(Run(recipe, steps, seed))
stacked = replace(recipe, model=replace(recipe.model, shared=False)).build()
for name in ("token", "position", "head"):
    getattr(stacked, name).load_state_dict(getattr(looped, name).state_dict())
for layer in stacked.stacks:
    layer.load_state_dict(looped.stacks[0].state_dict())

x_1 = torch.tensor(tokens(test.puzzles[:8]))
tied = torch.allclose(looped(x_1)[0], stacked(x_1)[0], atol=1e-5)

# %% tags=["remove-input"]
page.says("tied", tied, "They do", "They do not")
for name, net in {"looped": looped, "stacked": stacked}.items():
    page.computed(f"parameters.{name}", sum(p.numel() for p in net.parameters()))

# %% jupyter={"source_hidden": true}
page.prose(r"""
{{tied}}. Both do the same arithmetic, one with {{parameters.looped}} parameters and the other with
{{parameters.stacked}}.

## The loss

Training asks for the hidden tokens, and asks at *every* loop, the later ones counting for more.
With $M$ the masked cells of a batch, and weights $w_r \propto r$ that sum to one,

$$\mathcal{L} = -\sum_{r=1}^{R} \frac{w_r}{|M|} \sum_{i \in M} \log p_r(x_0^i \mid x_t) .$$

That encourages each loop to refine the one before, and lets us stop after any of them. Below, the
branches for `mass`, `budgets` and `elbo` belong to later chapters.
""")

# %% tags=["remove-input"]
page.source(objectives.masked_loss, objectives.diffusion_loss)

# %% jupyter={"source_hidden": true}
page.prose(r"""
A model that knows nothing pays $\log {{side}}$ nats a cell. Now train one, on generated puzzles
with one solution each. Ours has {{parameters}} parameters and {{origin}}. {{figure.loss}} shows it
learn.
""")

# %% tags=["remove-input"]
run = stored[0].run if stored else Run(recipe, steps, seed, lr=1e-2)
if not stored:
    long = training_seconds(run) > PATIENCE
    require(not long, "that is over ten minutes of training: use `recdiff train` on a .py file")

# %%
if stored:
    model, loss = stored[0].model(), stored[0].record["loss"]
else:
    model, history = fit(run)
    loss = history.loss

# %% tags=["remove-input"]
page.computed("parameters", sum(p.numel() for p in model.parameters()))
if stored:
    page.setting("origin", "is read from its record")
else:
    seconds = page.timing("seconds", history.seconds)
    page.setting("origin", f"was trained while this page was built, in {seconds} seconds")

at, values = np.transpose(loss)
fig, ax = plt.subplots(figsize=(7, 2.3))
ax.axhline(np.log(side), color=figures.GREY, linestyle=":")
ax.text(at[-1], np.log(side) * 0.97, "a uniform guess", ha="right", va="top", color=figures.GREY)
ax.plot(at, values)
ax.set(xlabel="training step", ylabel="loss (nats a cell)", ylim=(0, None))
learned = values[-3:].mean() < np.log(side) / 3
page.figure(
    fig,
    "The loss starts at a uniform guess and "
    + page.says("learned", learned, "ends under a third of it.", "does not fall far below it."),
    "Training loss against step, starting at a dotted line that marks a uniform guess.",
    name="loss",
)

# %% [markdown]
# ## Decoding
#
# A decode begins with every free cell masked. Each pass calls the denoiser once, and a *rule*
# chooses which cells to commit. Each of them gets its likeliest digit, or in later chapters a
# sampled one. The rule is a pure function. This one finishes in $K$ passes and takes the most
# confident cells first:

# %% tags=["remove-input"]
page.source(rules.fixed, rules.best)

# %% jupyter={"source_hidden": true}
page.prose("""
All diffusion decoding in the book goes through one function, which yields a frame after each pass.
Nothing in it knows the rules of Sudoku. {{figure.passes}} shows one decode.
""")

# %%
policy = decode.committing(rules.fixed(K=4, score=rules.confidence))
frames = list(decode.frames(model, x_1[:1], policy))

# %% tags=["remove-input"]
fig, axes = plt.subplots(1, len(frames) + 1, figsize=(7, 1.7))
views = [("all at once", frames[0].probs.argmax(-1).where(free, x_1[:1]))]
views += [(f"pass {k} of 4", frame.x) for k, frame in enumerate(frames, 1)]
with plt.rc_context({"font.size": 48 / side}):
    for ax, (title, x) in zip(axes, views, strict=True):
        figures.board(ax, test.puzzles[0], digits(x)[0], test.solutions[0])
        ax.set_title(title)
page.figure(
    fig,
    "The first test puzzle, committed in one pass and then a quarter at a time. Later passes build"
    " on what is committed, and cannot repair it. A wrong digit is white on orange.",
    "Five Sudoku boards: one filled in a single pass, then four that fill up pass by pass.",
    name="passes",
)

# %% [markdown]
# Step through that decode, loop by loop. A pale digit is the model's best guess so far, and a bold
# one has been committed. In a notebook you can also type a puzzle of your own.

# %%
SudokuStepper({"Our model": model}, to_lines(test.puzzles[:1]).strip(), policy)

# %% jupyter={"source_hidden": true}
page.prose("""
## Loops against passes

A decode costs passes × loops applications of the block. We trained with {{loops}} loops, but either
number can be changed afterwards. {{figure.both}} varies both on the same weights.
""")

# %%
all_loops = sorted({1, 2, max(loops // 2, 1), loops, 2 * loops})
all_passes = sorted({1, max(passes // 2, 1), passes})
solved = {}
for K in all_passes:
    for R in all_loops:
        boards = Boards(size=len(test), puzzles=test_set, decoding=FixedPasses(K), loops=R)
        solved[K, R] = evaluate(model, boards)["solved"].mean()
needs_both = solved[passes, loops] > 0.15 + max(solved[1, loops], solved[passes, 1])

# %% tags=["remove-input"]
fig, ax = plt.subplots()
for K, marker in zip(all_passes, "os^", strict=False):
    label = figures.plural(K, "pass")
    ax.plot(all_loops, [solved[K, R] for R in all_loops], marker=marker, label=label)
ax.axvline(loops, color=figures.GREY, linestyle=":", label="loops in training")
ax.set(xlabel="loops a pass", xticks=all_loops)
figures.percent(ax, "boards solved")
fig.legend(loc="outside upper center", ncols=4)

# Training amplifies rounding, so another processor ends at other weights: hence the tolerances.
page.computed("solved.least", solved[1, 1], ".0%", tolerance=0.02)
together = page.computed("solved.trained", solved[passes, loops], ".0%", tolerance=0.1)
page.computed("solved.one_pass", solved[1, loops], ".0%", tolerance=0.1)
page.computed("solved.one_loop", solved[passes, 1], ".0%", tolerance=0.1)
page.says(
    "both",
    needs_both,
    "These weights need both kinds of repetition",
    "Here one kind of repetition is enough, or neither is",
)
page.figure(
    fig,
    "Loops alone solve {{solved.one_pass}}, passes alone {{solved.one_loop}}, and the two together"
    f" {together}, of {len(test):,} test puzzles.",
    "Boards solved against loops a pass, with a line for each number of passes.",
    name="both",
)

# %% jupyter={"source_hidden": true}
page.prose("""
{{both}}. A loop can still change its mind, since nothing has been committed. A pass cannot, but it
turns a belief into a clue that the next pass can build on.

## Limits

- This is one seed of a very small model. It shows a mechanism and compares nothing. Its settings
  differ in cost, and a model that was trained with one loop might do better with one loop.
- The model is told each cell's row, column and box, by three learned embeddings. The study's model
  has one embedding a cell and must find that structure.
- The hidden matrices are trained by the optimiser Muon {cite:p}`jordan2024`, where the study uses
  AdamW.
- The loss is a plain mean over masked cells, as in the study. With a weight of $1/t$ it would also
  bound the likelihood, which we need only [for text](language.ipynb).

## Try this

```bash
recdiff run method -p loops 1          # no recursion
recdiff run method -p objective full   # train on the fully masked state too
recdiff run method -p side 4 -p steps 300 -p passes 2
```
""")
