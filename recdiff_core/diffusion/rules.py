"""Decoding rules: pure functions that choose which masked positions to commit at pass k.

`select(probs, masked, k) -> positions` takes probs: (B, n, V) and masked: (B, n), and returns a
boolean (B, n). A rule with a further argument named `view` also gets a `View`. Passes count from
0. Ties go to the lowest index. Entropies are in nats.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from recdiff_core.diffusion.noise import Noise
from recdiff_core.errors import InputError, require

Select = Callable[..., Tensor]
Score = Callable[[Tensor], Tensor]  # (B, n, V) -> (B, n); the highest is committed first

MOST_EMPTY_PASSES = 1000  # in a row


@dataclass(frozen=True)
class View:
    """What a rule may see beside the probabilities, and a count of what it asks."""

    x: Tensor  # (B, n) the tokens so far
    asked: Tensor  # (B,) extra calls of the denoiser, which `ask` adds to
    predict: Callable[[Tensor, Tensor], Tensor] | None = None
    noise: Noise | None = None

    def ask(self, x: Tensor, rows: Tensor | None = None) -> Tensor:
        """The denoiser's probabilities for other tokens x: (M, n), at the price of a call a row.

        `rows`: (M,) says which example each row is for. By default there is one row for each.
        """
        if self.predict is None:
            raise InputError("this rule asks the denoiser: pass committing(rule, denoiser=model)")
        rows = torch.arange(len(self.x)) if rows is None else torch.as_tensor(rows)
        rows, wanted = rows.to(self.x.device), (len(rows), self.x.shape[1])
        require(x.shape == wanted, f"ask needs tokens of the shape {wanted}, not {tuple(x.shape)}")
        self.asked.index_add_(0, rows, torch.ones_like(rows))
        return self.predict(x, rows)


def takes_view(select: Select) -> bool:
    try:
        wanted = inspect.signature(select).parameters.get("view")
    except ValueError:  # a compiled function has no signature
        return False
    return wanted is not None and wanted.default is wanted.empty


def apply(
    select: Select, probs: Tensor, masked: Tensor, k: int, view: View | None = None
) -> Tensor:
    """The masked positions that a rule chooses. It may choose none, but not for ever."""
    chosen = _chosen(select, probs, masked, k, view)
    waiting, later = masked.any(1) & ~chosen.any(1), k
    while waiting.any():
        later += 1
        require(
            later <= k + MOST_EMPTY_PASSES,
            f"the rule committed nothing at pass {k}, nor in the next {MOST_EMPTY_PASSES:,}",
        )
        waiting &= ~_chosen(select, probs, masked, later, view and _trial(view, later)).any(1)
    return chosen


def _trial(view: View, k: int) -> View:
    """The view as it would be at pass k. What is asked through it is not charged."""
    return replace(view, asked=view.asked.clone(), noise=view.noise and replace(view.noise, k=k))


def _chosen(select: Select, probs: Tensor, masked: Tensor, k: int, view: View | None) -> Tensor:
    """The rule gets copies, so that it cannot change what is scored or committed."""
    more = {"view": replace(view, x=view.x.clone())} if view and takes_view(select) else {}
    given = select(probs.clone(), masked.clone(), k, **more)
    wanted = f"a rule must return a boolean mask of the shape {tuple(masked.shape)}"
    try:
        chosen = torch.as_tensor(given, device=masked.device)
    except (RuntimeError, TypeError, ValueError):
        raise InputError(f"{wanted}: this one gave {type(given).__name__}") from None
    B, n = masked.shape
    is_row = chosen.shape in ((B, n), (n,), (1, n))
    if chosen.dtype == torch.bool:
        is_mask = is_row or chosen.shape in ((), (1,), (1, 1), (B, 1))
    else:
        is_mask = is_row and bool(((chosen == 0) | (chosen == 1)).all())
    found = f"this one gave {chosen.dtype} of the shape {tuple(chosen.shape)}"
    require(is_mask, f"{wanted}, and not indices: {found}")
    return chosen.bool() & masked


def confidence(probs: Tensor) -> Tensor:
    return probs.amax(-1)


def margin(probs: Tensor) -> Tensor:
    first, second = probs.topk(2).values.unbind(-1)
    return first - second


def entropy(probs: Tensor) -> Tensor:
    return torch.special.entr(probs).sum(-1)


def certainty(probs: Tensor) -> Tensor:
    return -entropy(probs)


def leftmost(probs: Tensor) -> Tensor:
    """No preference, so that ties decide."""
    return torch.zeros_like(probs[..., 0])


def best(scores: Tensor, masked: Tensor, count: Tensor) -> Tensor:
    """The `count`: (B,) masked positions of highest score, and never fewer than one."""
    scores = scores.float()  # so that float64 scores which are equal but for rounding do tie
    require(not (scores.isnan() & masked).any(), "a rule's score is NaN")
    scores = scores.clamp(min=torch.finfo(scores.dtype).min)  # still ahead of the unmasked
    order = scores.masked_fill(~masked, -torch.inf).argsort(dim=1, descending=True, stable=True)
    return masked & (order.argsort(1) < count.clamp(min=1)[:, None])


def even_share(masked: Tensor, passes_left: int) -> Tensor:
    return (masked.sum(1) / max(passes_left, 1)).ceil()


def fixed(K: int, score: Score = confidence) -> Select:
    """Finish in K passes, committing an even share of what is left at each."""

    def select(probs: Tensor, masked: Tensor, k: int) -> Tensor:
        return best(score(probs), masked, even_share(masked, K - k))

    return select


def at_random(K: int) -> Select:
    """Finish in K passes, in an order that the tokens have no say in."""

    def select(probs: Tensor, masked: Tensor, k: int, view: View) -> Tensor:
        if view.noise is None:
            raise InputError("a random order has no exact outcome: use exact.random_order")
        luck = view.noise.uniform("order", masked.shape[1])
        return best(luck, masked, even_share(masked, K - k))

    return select


def dilated(K: int) -> Select:
    """Finish in K passes, each of which commits every K-th of the original masks."""

    def select(probs: Tensor, masked: Tensor, k: int) -> Tensor:
        rank = masked.cumsum(1) - 1  # among the masks that are left
        return masked & (rank % max(K - k, 1) == 0)

    return select


def threshold(tau: float) -> Select:
    """Commit every position whose top probability reaches tau."""

    def select(probs: Tensor, masked: Tensor, k: int) -> Tensor:
        top = confidence(probs)
        return best(top, masked, (masked & (top >= tau)).sum(1))

    return select


def entropy_budget(nats: float, spare_largest: bool = False) -> Select:
    """Commit the surest positions while ΣH, or with `spare_largest` ΣH − max H, is in budget."""

    def select(probs: Tensor, masked: Tensor, k: int) -> Tensor:
        H = entropy(probs)
        rising = H.masked_fill(~masked, torch.inf).sort(1).values
        spent = rising.cumsum(1)
        return best(-H, masked, (spent <= nats).sum(1) + int(spare_largest))

    return select
