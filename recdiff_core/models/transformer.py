"""A transformer block, and the denoiser that stacks or loops it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recdiff_core.errors import InputError, require, require_known
from recdiff_core.models.attention import attend, rotate, waves

ENCODINGS = ("learned", "sinusoidal", "rotary", "learned and rotary")


@dataclass(frozen=True)
class Architecture:
    """The shape of a `Transformer`. With `loops` over 1 and `shared`, it is a looped one."""

    width: int = 64
    heads: int = 4
    layers: int = 1  # blocks in one loop
    loops: int = 1  # R
    shared: bool = True  # one set of blocks for every loop, or a set for each
    inject: bool = True  # add the embedded input again before each later loop
    causal: bool = False  # the logits at a position depend only on the tokens before it
    budgets: int = 0  # if any, the model is told its passes: 1, 2, 4, ..., this many values
    step_embedding: bool = False  # add a learned vector before each loop, to say which it is
    encoding: str = "learned"  # of positions: one of ENCODINGS. "rotary" alone is only relative.
    spread: float = 0.1  # of the embeddings at the start of training
    step_spread: float = 0.0  # the same for the step embedding. From zero it stays very small.

    def __post_init__(self) -> None:
        require_known("encoding", self.encoding, ENCODINGS)
        require(min(self.width, self.heads, self.layers, self.loops) >= 1, f"too small: {self}")
        uneven = f"{self.heads} heads do not divide a width of {self.width}"
        require(self.width % self.heads == 0, uneven)
        odd = self.width // self.heads % 2
        require(self.encoding == "learned" or not odd, f"{self.encoding} heads need an even width")


class Block(nn.Module):
    def __init__(self, width: int, heads: int, causal: bool = False) -> None:
        super().__init__()
        self.heads, self.causal = heads, causal
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.mix = nn.Linear(width, width, bias=False)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, h: Tensor, turns: Tensor | None = None, sees: Tensor | None = None) -> Tensor:
        B, n, d = h.shape
        q, k, v = self.qkv(self.norm1(h)).view(B, n, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        if turns is not None:
            q, k = rotate(q, turns), rotate(k, turns)
        read = attend(q, k, v, self.causal, sees)  # (B, heads, n, d / heads)
        h = h + self.mix(read.transpose(1, 2).reshape(B, n, d))
        return h + self.mlp(self.norm2(h))


class Transformer(nn.Module):
    """A denoiser for n tokens from 0 .. V-1, with -1 for a mask.

    `coordinates`: (n, axes) places each position; an embedding is learned for each value on each
    axis, and they are summed. `np.arange(n)[:, None]` gives plain learned positions. The other
    encodings use the order of the tokens alone. `sees`: (heads, n, n) limits what each head reads.
    """

    coordinates: Tensor
    turns: Tensor | None
    sees: Tensor | None
    waves: Tensor

    def __init__(
        self,
        architecture: Architecture,
        V: int,
        coordinates: np.ndarray,
        sees: np.ndarray | None = None,
    ) -> None:
        super().__init__()
        self.architecture = a = architecture
        require(sees is None or not a.causal, "a causal model takes no `sees`")
        n, sizes = len(coordinates), coordinates.max(0) + 1
        fixed = {
            "coordinates": torch.tensor(coordinates + sizes.cumsum() - sizes, dtype=torch.int64),
            "sees": None if sees is None else torch.tensor(sees),
            "turns": waves(n, a.width // a.heads) if "rotary" in a.encoding else None,
            "waves": 0.1 * waves(n, a.width) if a.encoding == "sinusoidal" else torch.zeros(()),
        }
        for name, value in fixed.items():
            self.register_buffer(name, value, persistent=False)
        self.token = nn.Embedding(V + 1, a.width)
        self.position = nn.Embedding(int(sizes.sum()) * ("learned" in a.encoding), a.width)
        for table in (self.token, self.position):
            nn.init.normal_(table.weight, std=a.spread)
        self.stacks = nn.ModuleList(
            nn.ModuleList(Block(a.width, a.heads, a.causal) for _ in range(a.layers))
            for _ in range(1 if a.shared else a.loops)
        )
        self.head = nn.Sequential(nn.LayerNorm(a.width), nn.Linear(a.width, V))
        if a.budgets:  # zeros, so that the other weights start as they do without it
            self.budget = nn.Parameter(torch.zeros(a.budgets, a.width))
        if a.step_embedding:
            self.step = nn.Parameter(torch.zeros(a.loops, a.width))
            if a.step_spread:
                nn.init.normal_(self.step, std=a.step_spread)

    def embed(self, x: Tensor, K: Tensor | None = None) -> Tensor:
        """K: (B,) or (1,) is the decode's passes, which only a model with `budgets` reads."""
        if self.architecture.causal:
            x = F.pad(x[:, :-1], (1, 0), value=-1)  # so each position predicts its own token
        learned = "learned" in self.architecture.encoding
        e = self.token(x + 1) + (self.position(self.coordinates).sum(1) if learned else self.waves)
        if not self.architecture.budgets:
            return e
        if K is None:
            raise InputError("this model must be told its passes, K")
        return (
            e + self.budget[K.float().log2().round().long().clamp(max=len(self.budget) - 1), None]
        )

    def states(
        self, x: Tensor, loops: int | None = None, K: Tensor | None = None
    ) -> Iterator[Tensor]:
        """The hidden state h: (B, n, width) after each loop."""
        a = self.architecture
        R = a.loops if loops is None else loops
        require(R >= 1 and (a.shared or a.loops >= R), f"this model cannot run {R} loops")
        h = e = self.embed(x, K)
        for r in range(R):
            if a.inject and r:
                h = h + e
            if a.step_embedding:
                h = h + self.step[min(r, a.loops - 1)]
            for block in self.stacks[0 if a.shared else r].children():
                h = block(h, self.turns, self.sees)
            yield h

    def unroll(self, x: Tensor, loops: int | None = None, K: Tensor | None = None) -> Tensor:
        """The logits (R, B, n, V) after each loop."""
        return self.head(torch.stack(list(self.states(x, loops, K))))

    def forward(
        self, x: Tensor, h: None = None, loops: int | None = None, K: Tensor | None = None
    ) -> tuple[Tensor, None]:
        """The last loop's logits (B, n, V). Each pass starts afresh, so no state is carried."""
        (last,) = deque(self.states(x, loops, K), maxlen=1)
        return self.head(last), None
