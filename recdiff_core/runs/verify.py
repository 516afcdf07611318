"""Checking the shipped records against today's code."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from recdiff_core.errors import MissingData
from recdiff_core.progress import bar
from recdiff_core.runs import store
from recdiff_core.runs.checks import evaluation_fault, run_fault
from recdiff_core.runs.planning import merged, shipped
from recdiff_core.runs.spec import Job, key


@dataclass
class Report:
    runs: int = 0
    evaluations: int = 0
    faults: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # for want of public data


def verify(jobs: Iterable[Job]) -> Report:
    report, jobs = Report(), merged(jobs)
    for job in bar(len(jobs), "verify", "run", iterable=jobs):
        result = shipped(job.run)
        for evaluation in (None, *job.evaluations):
            name = key(job.run) + (f"/{key(evaluation)}" if evaluation else "")
            try:
                if evaluation:
                    fault = evaluation_fault(result, evaluation, thorough=True, need_data=True)
                    report.evaluations += 1
                else:
                    fault = run_fault(result, job.weights, thorough=True, need_data=True)
                    report.runs += 1
            except MissingData as error:
                report.skipped[name] = str(error)
                continue
            if fault:
                report.faults[name] = fault
                if not evaluation:
                    break  # its evaluations fall with it
    return report


def unclaimed(jobs: Iterable[Job]) -> list[str]:
    """Shipped files that none of the jobs asks for, and that nothing would therefore check."""
    wanted = set()
    for job in merged(jobs):
        result = shipped(job.run)
        names = [store.RECORD] + [store.WEIGHTS, store.PROBE] * job.weights
        wanted |= {result.folder / name for name in names} | set(map(result.path, job.evaluations))
    extra = set(store.SHIPPED.glob("*/*")) - wanted
    return sorted(path.relative_to(store.SHIPPED).as_posix() for path in extra)
