"""Completing a grid of runs, on every core."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from joblib import Parallel, cpu_count, delayed

from recdiff_core.disk import write_atomically
from recdiff_core.errors import CheckFailed, InputError
from recdiff_core.progress import bar
from recdiff_core.runs import store
from recdiff_core.runs.canary import canary
from recdiff_core.runs.checks import evaluation_fault, run_fault
from recdiff_core.runs.planning import Work, cached, fault, merged, plan, shipped, survey
from recdiff_core.runs.result import Result, record_evaluation, record_training
from recdiff_core.runs.spec import Job, Run, key
from recdiff_core.runs.trainer import using_threads

PATIENCE = 600.0  # seconds of training that may start without a question


def complete(job: Job, device: str = "cpu", thorough: bool = False) -> Result:
    """Do what is left of one job, in this process, unless another has done it meanwhile."""
    with store.lock(key(job.run)):
        work, result = survey(job, thorough), cached(job.run)
        if isinstance(work, Result):
            return work
        for draft in result.folder.glob(".*"):  # left by a process that was killed as it wrote
            draft.unlink()
        if work.training:
            for evaluation in job.evaluations:
                canary(job.run, evaluation)  # so that a fault in it shows before the long part
            start = job.run.warm_start
            parent = complete(Job(start, weights=True), device) if start else None
            record_training(result, parent, device)
        elif not run_fault(source := shipped(job.run), True, thorough):
            copy(source, result, job, weights=True)
        for evaluation in job.evaluations:
            if evaluation_fault(result, evaluation, thorough):
                record_evaluation(result, evaluation, device)
        return result


def copy(source: Result, target: Result, job: Job, weights: bool) -> None:
    """Copy a run between stores. What `target` has from the same weights stays."""
    same = not run_fault(target, False) and target.record["weights"] == source.record["weights"]
    doomed = [] if same else list(target.folder.glob("*"))
    names = [source.path(e).name for e in job.evaluations if not evaluation_fault(source, e)]
    names += [store.WEIGHTS, store.PROBE] * weights + [store.RECORD]
    copied: list[Path] = []
    for name in names:
        if (source.folder / name).exists():
            write_atomically(target.folder / name, (source.folder / name).read_bytes())
            copied.append(target.folder / name)
    for path in set(doomed) - set(copied):
        path.unlink()


def ship(job: Job) -> bool:
    """Put a finished job into the package. False if it is not finished, or is there already."""
    if fault(cached(job.run), job) or not fault(shipped(job.run), job, thorough=True):
        return False
    with store.lock(key(job.run)):
        if fault(cached(job.run), job, thorough=True):
            return False
        copy(cached(job.run), shipped(job.run), job, job.weights)
        return True


def _attempt(job: Job, device: str, threads: int, thorough: bool) -> tuple[Job, str | None]:
    try:
        with using_threads(threads):
            complete(job, device, thorough)
    except (CheckFailed, InputError) as error:  # one diverged run must not stop the others
        return job, str(error)
    return job, None


def workers_for(works: Sequence[Work], device: str = "cpu", threads: int = 1) -> int:
    return max(1, min(len(works), cpu_count() // threads)) if device == "cpu" else 1


def execute(
    works: Sequence[Work],
    device: str = "cpu",
    workers: int | None = None,
    threads: int = 1,
    thorough: bool = False,
) -> Iterator[tuple[Job, str | None]]:
    """Do the work in parallel processes. Yields each job as it ends, with its error if any."""
    # Otherwise glibc hands each large tensor back to the system and faults it in again.
    for name in ("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"):
        os.environ.setdefault(name, str(2**30))
    count = workers or workers_for(works, device, threads)
    pool = Parallel(count, return_as="generator_unordered", batch_size=1)
    yield from pool(delayed(_attempt)(work.job, device, threads, thorough) for work in works)


def wall_seconds(works: Sequence[Work], device: str = "cpu") -> float:
    """An estimate for `execute`, with one thread a run."""
    costs = []
    with using_threads(1), bar(len(works), "estimating the cost", "run") as progress:
        for work in works:
            costs.append(work.seconds(device))
            progress.update()
    return max(sum(costs) / workers_for(works, device), *costs, 0)


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def gather(jobs: Iterable[Job], patience: float | None = None) -> dict[Run, Result]:
    """The results of a grid, first training what is missing if that fits in `patience` seconds.

    The default is RECDIFF_PATIENCE or ten minutes.
    """
    jobs = merged(jobs)
    if patience is None:
        patience = float(os.environ.get("RECDIFF_PATIENCE", PATIENCE))
    if works := plan(jobs):
        seconds = wall_seconds(works) if patience else None
        if seconds is None or seconds > patience:
            cost = f" (about {duration(seconds)})" if seconds else ""
            raise CheckFailed(
                f"{len(works)} of {len(jobs)} runs need `recdiff train`{cost};"
                f" the first is {key(works[0].job.run)}, {works[0].reason}"
            )
        if errors := [error for _, error in execute(works) if error]:
            raise CheckFailed("; ".join(errors))
    results = {}
    for job in jobs:
        if isinstance(found := survey(job), Work):
            hint = "does it draw random numbers from anywhere but `rng` and torch?"
            raise CheckFailed(f"{key(job.run)} is {found.reason} just after training: {hint}")
        results[job.run] = found
    return results
