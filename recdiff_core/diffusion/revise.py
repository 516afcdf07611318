"""A policy whose commits are guesses: it withdraws those that the denoiser comes to doubt."""

import itertools
from dataclasses import dataclass

import torch
from torch import Tensor

from recdiff_core.diffusion.decode import Denoiser, Policy, draw
from recdiff_core.diffusion.masking import MASK
from recdiff_core.diffusion.noise import Noise
from recdiff_core.diffusion.rules import best
from recdiff_core.errors import require


@dataclass(frozen=True)
class Revising:
    """It reads the denoiser's probabilities and nothing else."""

    passes: int = 976  # at most
    life: int = 24  # passes, after which every guess is withdrawn and the decode starts afresh
    guesses: int = 4  # a pass
    wait: int = 1  # passes of each life before its first guess
    sure: float = 0.97  # a position this sure needs no guess
    jitter: float = 1.0  # on the ranking of the others, the surest first
    temperature: float = 1.2
    keep: float = 0.7  # a guess is withdrawn under this probability,
    forget: float = 0.1  # and with this chance at each pass in any case
    halt: float = 0.99  # when every position is this sure

    def __post_init__(self) -> None:
        require(self.passes >= 1, f"passes must be at least 1, not {self.passes}")
        require(self.life >= 1, f"life must be at least 1, not {self.life}")
        require(self.guesses >= 0, f"guesses must not be negative: {self.guesses}")

    def step(
        self, x: Tensor, probs: Tensor, free: Tensor, k: int | Tensor, noise: Noise
    ) -> tuple[Tensor, Tensor]:
        top, likeliest = probs.float().max(-1)
        halt = ((top > self.halt) | ~free).all(1) | (k + 1 >= self.passes)
        guessed, belief = free & (x != MASK), probs.gather(2, x.clamp(min=0)[..., None])[..., 0]
        luck, rank = noise.uniform("revise", 2, x.shape[1]).unbind(1)
        withdrawn = guessed & ((belief < self.keep) | (luck < self.forget))
        age = x.new_ones(len(x), 1) * torch.as_tensor(k, device=x.device).view(-1, 1) % self.life
        unsure = (x == MASK) & (top < self.sure) & (age >= self.wait) & (self.guesses > 0)
        chosen = best(top + self.jitter * rank, unsure, x.new_full(halt.shape, self.guesses))
        x = x.masked_fill(withdrawn, MASK)
        last = torch.where(x == MASK, likeliest, x)
        guess = torch.where(chosen, draw(probs, self.temperature, noise), x)
        guess = guess.masked_fill(free & (age == self.life - 1), MASK)
        return torch.where(halt[:, None], last, guess), halt

    def restarting(self, denoiser: Denoiser) -> Denoiser:
        """For one decode: the denoiser, with its state dropped at the start of each life."""
        passes = itertools.count()
        return lambda x, h: denoiser(x, h if next(passes) % self.life else None)

    def policy(self) -> Policy:
        return self.step
