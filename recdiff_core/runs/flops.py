"""Counting the FLOPs of matrix products, forward and backward."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import prod
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

_counter: ContextVar[FlopCounterMode | None] = ContextVar("counter", default=None)


def _attention(q: torch.Size, k: torch.Size, *rest: Any, **options: Any) -> int:
    return 4 * prod(q) * k[-2]


def _attention_backward(gradient: torch.Size, *shapes: Any, **options: Any) -> int:
    return 2 * _attention(*shapes)


@contextmanager
def flop_counter() -> Iterator[FlopCounterMode]:
    """torch's counter, with the CPU's attention kernel, which it would leave out."""
    aten = torch.ops.aten
    attention = {
        aten._scaled_dot_product_flash_attention_for_cpu: _attention,
        aten._scaled_dot_product_flash_attention_for_cpu_backward: _attention_backward,
    }
    with FlopCounterMode(display=False, custom_mapping=attention) as counter:
        token = _counter.set(counter)
        try:
            yield counter
        finally:
            _counter.reset(token)


def declare(flops: int) -> None:
    """Add work that torch does not see, such as a compiled kernel's, to any count under way."""
    if counter := _counter.get():
        counter.flop_counts["Global"]["declared"] += flops
