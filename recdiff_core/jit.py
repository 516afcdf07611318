"""Compiled kernels: numba with a cache that can be trusted, and a way to use every core."""

import hashlib
import inspect
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba

from recdiff_core.disk import cache_dir

T = TypeVar("T")
U = TypeVar("U")


@cache
def _compiled_dir(package: Path) -> Path | None:
    """numba notices changes to the defining file only, so key its cache by the whole folder."""
    sources = [path.read_bytes() for path in [Path(__file__), *sorted(package.glob("*.py"))]]
    folder = cache_dir() / "kernels" / hashlib.sha256(b"".join(sources)).hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None  # nowhere to write: compile afresh each time
    return folder


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    folder, before = _compiled_dir(Path(inspect.getfile(function)).parent), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or "")
    try:
        options |= {"cache": folder is not None, "nogil": True, "error_model": "numpy"}
        return numba.njit(function, **options)
    finally:
        numba.config.CACHE_DIR = before


def inlined(function: Callable[..., Any]) -> Any:
    """A helper for kernels that is always folded into its caller, so that loops can vectorise."""
    return numba.njit(function, forceinline=True, error_model="numpy", _nrt=False)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[T], U], parts: Iterable[T], threads: int | None = None) -> list[U]:
    """Call `work` on each part. Kernels release the interpreter's lock, so they run at once."""
    if threads == 1:
        return list(map(work, parts))
    with ThreadPoolExecutor(threads or cores()) as pool:
        return list(pool.map(work, parts))


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
