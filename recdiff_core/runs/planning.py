"""What is missing or stale in a grid of runs, and the work that would complete it."""

from collections.abc import Iterable
from dataclasses import dataclass

from recdiff_core.runs import store
from recdiff_core.runs.checks import evaluation_fault, run_fault
from recdiff_core.runs.cost import evaluation_seconds, training_seconds
from recdiff_core.runs.result import Result
from recdiff_core.runs.spec import Evaluation, Job, Run, key


@dataclass(frozen=True)
class Work:
    """What it takes to complete a job in the reader's cache, and why."""

    job: Job
    reason: str
    training: bool
    evaluations: tuple[Evaluation, ...]

    def seconds(self, device: str = "cpu") -> float:
        run = self.job.run
        trying = sum(evaluation_seconds(run, e, device) for e in self.evaluations)
        return trying + (training_seconds(run, device) if self.training else 0)


def shipped(run: Run) -> Result:
    return Result(run, store.SHIPPED / key(run))


def cached(run: Run) -> Result:
    return Result(run, store.own() / key(run))


def merged(jobs: Iterable[Job]) -> list[Job]:
    """One job for each run, in order of first mention."""
    found: dict[Run, Job] = {}
    for job in jobs:
        other = found.get(job.run, job)
        evaluations = tuple(dict.fromkeys(other.evaluations + job.evaluations))
        found[job.run] = Job(job.run, evaluations, weights=other.weights or job.weights)
    return list(found.values())


def fault(result: Result, job: Job, thorough: bool = False) -> str | None:
    """The first reason why `result` does not complete `job`."""
    faults = ((e, evaluation_fault(result, e, thorough)) for e in job.evaluations)
    return run_fault(result, job.weights, thorough) or next(
        (f"{key(e)} {why}" for e, why in faults if why), None
    )


def survey(job: Job, thorough: bool = False) -> Result | Work:
    """A result that completes the job, shipped or cached; or else the work that is left."""
    places, reasons = [shipped(job.run), cached(job.run)], []
    for result in places:
        if not (reason := fault(result, job, thorough)):
            return result
        reasons.append(reason)
    reason = max(reasons, key=lambda text: text != "missing")
    if source := next((r for r in places if not run_fault(r, True, thorough)), None):
        left = tuple(e for e in job.evaluations if evaluation_fault(source, e, thorough))
        return Work(job, reason, False, left)
    return Work(job, reason, True, job.evaluations)


def plan(jobs: Iterable[Job], thorough: bool = False) -> list[Work]:
    """The work that is left, with warm starts before the runs that need them."""
    works: dict[Run, Work] = {}

    def visit(job: Job) -> None:
        work = survey(job, thorough)
        if isinstance(work, Work):
            if work.training and (parent := job.run.warm_start) and parent not in works:
                visit(Job(parent, weights=True))
            works[job.run] = work

    for job in merged(jobs):
        visit(job)
    return list(works.values())
