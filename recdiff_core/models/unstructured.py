"""The control for the symmetric denoiser: a looped transformer block that carries its state too."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recdiff_core.models.symmetric import Carrying, Shape
from recdiff_core.models.transformer import Block


class Unstructured(Carrying):
    """A state for each cell, with learned embeddings of digits and of `coordinates`: (n², axes)."""

    places: Tensor

    def __init__(self, shape: Shape, n: int, coordinates: np.ndarray) -> None:
        super().__init__()
        self.shape, axes = shape, coordinates.shape[1]
        self.register_buffer("places", torch.tensor(coordinates + n * np.arange(axes)), False)
        self.token, self.position = (
            nn.Embedding(2 * n + 2, shape.width),
            nn.Embedding(axes * n, shape.width),
        )
        for table in (self.token, self.position):
            nn.init.normal_(table.weight, std=0.3)
        self.blocks = nn.ModuleList(Block(shape.width, heads=2) for _ in range(shape.layers))
        self.head = nn.Linear(shape.width, n)

    def start(self, x: Tensor) -> Tensor:
        return self.token.weight.new_zeros(*x.shape, self.shape.width)

    def unroll(self, x: Tensor, given: Tensor, h: Tensor, loops: int) -> tuple[Tensor, Tensor]:
        e, logits = self.token(2 * (x + 1) + given) + self.position(self.places).sum(1), []
        for _ in range(loops):
            for block in self.blocks:
                h = F.rms_norm(block(h + e), h.shape[-1:])
            logits.append(self.head(h))
        return torch.stack(logits), h
