"""The forward process: choose a mask ratio t, and hide each free token with probability t."""

import numpy as np
import torch
from torch import Tensor

MASK = -1  # tokens are 0 .. V-1 and a denoiser has V logits, so it can never predict a mask


def uniform_ratios(rng: np.random.Generator, count: int) -> np.ndarray:
    """t uniform on (0, 1]."""
    return 1 - rng.random(count)


def matched_ratios(rng: np.random.Generator, count: int, K: int | np.ndarray) -> np.ndarray:
    """t uniform on {1/K, ..., 1}, the ratios that a decode in K passes visits."""
    return rng.integers(1, K + 1, count) / K


def corrupt(x_0: Tensor, free: Tensor, t: np.ndarray, rng: np.random.Generator) -> Tensor:
    """x_t, from x_0: (B, n) and t: (B,). Only `free` positions are ever masked."""
    hidden = torch.from_numpy(rng.random(x_0.shape) < t[:, None]).to(x_0.device)
    return x_0.masked_fill(free & hidden, MASK)


def corrupt_with_mass(x_0: Tensor, free: Tensor, mass: float, rng: np.random.Generator) -> Tensor:
    """Like uniform t, except that everything is masked with probability `mass` exactly.

    Uniform t masks a count that is uniform on 0 .. N, so its own mass there is 1 / (N + 1).
    """
    N = free.sum(1).cpu().numpy()
    count = np.where(rng.random(len(N)) < mass, N, rng.integers(N.clip(1)))
    rank = (rng.random(x_0.shape) - free.cpu().numpy()).argsort(1).argsort(1)  # free ones first
    return x_0.masked_fill(torch.from_numpy(rank < count[:, None]).to(x_0.device), MASK)
