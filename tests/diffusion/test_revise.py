from dataclasses import replace

import torch

from recdiff_core.diffusion.decode import decode, frames
from recdiff_core.diffusion.masking import MASK
from recdiff_core.diffusion.revise import Revising

PLAIN = Revising(passes=40, life=100, guesses=1, wait=0, keep=0.5, forget=0)
START = torch.tensor([[1, MASK, MASK, MASK]] * 16)


def stubborn(x, h):
    """The answer is all ones. It sees that only once a one is guessed, and rejects a guessed 0."""
    knows = (x[:, 1:] == 1).any(1, keepdim=True) | (x == 0)
    return torch.stack([0 * x, 9 * knows], -1).float(), h


def test_wrong_guesses_are_withdrawn_until_the_denoiser_is_sure():
    seen = list(frames(stubborn, START, PLAIN.policy()))
    assert (seen[0].x == 0).any() and (seen[-1].x == 1).all() and seen[-1].passes.max() < 40


def test_irrevocable_guesses_stay_wrong():
    assert (decode(stubborn, START, replace(PLAIN, keep=0).policy()).x == 0).any()


def test_without_guesses_it_runs_out_of_passes_and_still_fills_the_row():
    seen = list(frames(stubborn, START, replace(PLAIN, guesses=0).policy()))
    assert len(seen) == 40 and torch.equal(seen[-2].x, START) and (seen[-1].x != MASK).all()


def test_each_life_starts_from_the_clues_and_no_state_and_waits():
    calls = []

    def unsure(x, h):
        calls.append((int((x != MASK).sum()) - 1, h is None))
        return torch.zeros(*x.shape, 2), x

    brief = replace(PLAIN, passes=6, life=4, wait=1)
    decode(brief.restarting(unsure), START[:1], brief.policy())
    assert calls == [(0, True), (0, False), (1, False), (2, False), (0, True), (0, False)]
