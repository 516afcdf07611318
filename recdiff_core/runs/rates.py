"""The small search that every architecture gets for its learning rate."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from recdiff_core.runs.grid import gather
from recdiff_core.runs.spec import Job, Run


def rates_of(run: Run, rates: Iterable[float], share: float = 0.25) -> list[Job]:
    """The run at each rate, with a share of its budget."""
    return [Job(replace(run, steps=int(run.steps * share), lr=lr)) for lr in rates]


def best_rate(jobs: Iterable[Job]) -> float:
    """By the loss over the last tenth of training, on batches and seeds that every rate shares."""
    losses: dict[float, float] = defaultdict(float)
    for run, result in gather(jobs).items():
        losses[run.lr] += np.mean(result.record["loss"][-5:], 0)[1]
    return min(losses, key=losses.__getitem__)
