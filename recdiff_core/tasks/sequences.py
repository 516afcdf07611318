"""A reader's own task: a text file of token sequences, to be completed by a model of theirs."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from recdiff_core.diffusion.decode import Decoding, decode
from recdiff_core.diffusion.masking import MASK
from recdiff_core.diffusion.objectives import Objective, diffusion_loss
from recdiff_core.disk import digest
from recdiff_core.errors import require
from recdiff_core.runs.spec import Carry, Evaluation, Outcomes, Recipe, like
from recdiff_core.text import at_line, numbered_lines

MOST_TOKENS = 100_000_000
PAD = ""  # fills a short prompt on the left, and a short answer on the right


@dataclass(frozen=True, eq=False)
class Table:
    symbols: tuple[str, ...]  # token v is symbols[v]
    prompt: int  # positions that are never masked
    train: np.ndarray  # (M, n)
    test: np.ndarray  # (M / 10, n), with no row of `train`

    @property
    def V(self) -> int:
        return len(self.symbols)

    @property
    def n(self) -> int:
        return self.train.shape[1]

    def masked(self, x_0: np.ndarray) -> np.ndarray:
        return np.where(np.arange(self.n) < self.prompt, x_0, MASK)


@dataclass(frozen=True)
class Sequences:
    """A file as a setting. A run's key has its digest and not its name: only an edit retrains."""

    file: str = field(compare=False)
    sha256: str

    def load(self) -> Table:
        return _load(self)


def sequences(file: str | Path) -> Sequences:
    """A sequence a line, its tokens parted by spaces. What comes before a `|` is the prompt."""
    return Sequences(str(file), digest(Path(file)))


@cache
def _load(source: Sequences) -> Table:
    file = source.file
    require(sequences(file) == source, f"{file} has changed since it was named")
    rows: dict[tuple[tuple[str, ...], tuple[str, ...]], None] = {}
    prompt = answer = 0
    for number, line in numbered_lines(file):
        if not line.strip():
            continue
        before, _, after = line.rpartition("|")
        left, right = tuple(before.split()), tuple(after.split())
        if "|" in before or not right:
            raise at_line(file, number, "expected tokens, or a prompt, one | and tokens")
        if not left and "\t" in line.strip() and " " in line:
            raise at_line(file, number, "tabs among spaces: if one ends a prompt, write | there")
        if rows and bool(left) != bool(prompt):
            raise at_line(file, number, "either every line has a prompt or none has")
        rows[left, right] = None
        prompt, answer = max(prompt, len(left)), max(answer, len(right))
        if len(rows) * (prompt + answer) > MOST_TOKENS:
            raise at_line(file, number, f"over {MOST_TOKENS:,} tokens, with padding")
    require(len(rows) >= 10, f"{file} needs 10 distinct sequences, and has {len(rows)}")
    padded = [(PAD,) * (prompt - len(a)) + a + b + (PAD,) * (answer - len(b)) for a, b in rows]
    index = {symbol: v for v, symbol in enumerate(sorted({s for row in padded for s in row}))}
    x = np.random.default_rng(0).permutation([[index[s] for s in row] for row in padded])
    return Table(tuple(index), prompt, x[len(x) // 10 :], x[: len(x) // 10])


@dataclass(frozen=True, kw_only=True)
class SequenceRecipe(Recipe):
    """Subclass it with a `build` whose model is a denoiser: `model(x, h) -> (logits, h)`."""

    data: Sequences
    objective: Objective = Objective()

    def step(
        self, model: Any, carry: Carry, rng: np.random.Generator, i: int
    ) -> tuple[Tensor, Carry]:
        table = self.data.load()
        x_0 = rng.choice(table.train, self.batch)
        free = like(model, table.masked(x_0) == MASK)

        def unroll(x_t: Tensor) -> Tensor:
            found, wanted = model(x_t, None), (*x_t.shape, table.V)
            sound = isinstance(found, tuple) and found[0].shape == wanted
            require(sound, f"the model must return (logits, h), with logits of shape {wanted}")
            return found[0][None]

        return diffusion_loss(unroll, like(model, x_0), free, self.objective, rng), carry


@dataclass(frozen=True, kw_only=True)
class Completions(Evaluation):
    """Exact match on the first `size` of the held-out tenth."""

    data: Sequences
    decoding: Decoding

    def outcomes(self, model: nn.Module, examples: range) -> Outcomes:
        table = self.data.load()
        held = len(table.test)
        require(self.size <= held, f"{self.data.file} holds out {held} sequences, not {self.size}")
        x_0 = table.test[examples]
        last = decode(model, like(model, table.masked(x_0)), self.decoding.policy(), 0, examples)
        wrong = (last.x.cpu().numpy() != x_0).sum(1)
        return {"right": wrong == 0, "wrong_tokens": wrong, "passes": last.passes.cpu().numpy()}
