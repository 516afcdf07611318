"""One run's folder in the store: filling it, and reading its model and outcomes back."""

import platform
import time
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from recdiff_core.disk import digest
from recdiff_core.errors import require
from recdiff_core.progress import in_batches, note
from recdiff_core.runs import bundles, store
from recdiff_core.runs.canary import agree, canary
from recdiff_core.runs.cost import processor
from recdiff_core.runs.spec import Evaluation, Outcomes, Run, describe, key, like, settings
from recdiff_core.runs.trainer import History, fit, has_bfloat16, has_reached

# What is stored with every run and every evaluation, to tell whether it is still valid.
ORIGIN = {"settings": dict, "canary": dict, "versions": dict, "weights": str}
RECORD_FIELDS = ORIGIN | {
    "spec": dict,
    "parameters": int,
    "loss": list,
    "validation": list,
    "kept_step": int,
    "cost": dict,
    "parent": str | None,
}
COST_FIELDS = dict.fromkeys(("seconds", "cpu_seconds", "flops"), int | float) | {"processor": str}


@dataclass(frozen=True)
class Result:
    """A finished run, as `gather` gives it: its record, its model and its outcomes."""

    run: Run
    folder: Path

    @property
    def record(self) -> dict[str, Any]:
        record = store.read_record(self.folder)
        require_fields(self.folder / store.RECORD, record, RECORD_FIELDS)
        require_fields(self.folder / store.RECORD, record["cost"], COST_FIELDS)
        return record

    @property
    def has_reached_target(self) -> bool:
        return has_reached(self.run, self.record["validation"])

    @property
    def steps(self) -> int:
        """Those that were taken: fewer than the run allows, if it reached its target."""
        return self.record["validation"][-1][0] if self.has_reached_target else self.run.steps

    @property
    def has_weights(self) -> bool:
        return (self.folder / store.WEIGHTS).exists()

    def model(self, device: str = "cpu") -> Any:
        require(self.has_weights, f"{key(self.run)} has no weights: ask with Job(weights=True)")
        path = self.folder / store.WEIGHTS
        model = untrained(self.run)
        if not self.run.steps:
            return model.to(device)
        weights = {name: torch.tensor(w) for name, w in store.read_arrays(path)[0].items()}
        try:
            model.load_state_dict(weights)
        except RuntimeError:
            raise store.Damaged(f"{path} no longer fits the model: train it again") from None
        return model.to(device)

    def path(self, evaluation: Evaluation) -> Path:
        return self.folder / f"{key(evaluation)}.safetensors"

    def outcomes(self, evaluation: Evaluation) -> Outcomes:
        path = self.path(evaluation)
        require(path.exists(), f"{key(self.run)} lacks {evaluation}: list it in the run's Job")
        return {name: store.widened(v) for name, v in store.read_arrays(path)[0].items()}

    def about(self, evaluation: Evaluation) -> dict[str, Any]:
        """What is stored beside an evaluation's outcomes, as `record` is beside the weights."""
        about = store.read_arrays(self.path(evaluation))[1]
        require_fields(self.path(evaluation), about, ORIGIN)
        return about


def shipped(run: Run) -> Result:
    """Where the run is among the book's records, if it is there."""
    return Result(run, bundles.unpacked(key(run)))


def cached(run: Run) -> Result:
    """Where the run is, or would be, in the reader's cache."""
    return Result(run, store.own() / key(run))


def require_fields(path: Path, content: dict[str, Any], types: dict[str, Any]) -> None:
    for name, wanted in types.items():
        if name not in content or not isinstance(content[name], wanted):
            raise store.Damaged(f"{path} is damaged (it lacks a sound {name!r})")


def untrained(run: Run) -> Any:
    """The model at the run's seed, before any training or warm start."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(run.seed)
        return run.recipe.build().eval()


@torch.no_grad()
def evaluate(model: nn.Module, evaluation: Evaluation, size: int | None = None) -> Outcomes:
    """The outcomes of all of an evaluation's examples, or of the first `size`."""
    count = evaluation.size if size is None else min(size, evaluation.size)
    batches = in_batches(count, evaluation.chunk, key(evaluation))
    chunks = [evaluation.outcomes(model, examples) for examples in batches]
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


@torch.no_grad()
def probe_logits(model: nn.Module, inputs: list[np.ndarray]) -> np.ndarray:
    """In float64, where no hard threshold inside a model flips from one processor to the next."""
    output = model.double()(*(like(model, array) for array in inputs))
    return (output[0] if isinstance(output, tuple) else output).numpy()


def record_training(result: Result, parent: Result | None, device: str) -> None:
    """Train, resuming from a checkpoint that today's code wrote, and fill the folder."""
    run, folder = result.run, result.folder
    origin = {
        "settings": settings(run),
        "parent": parent and parent.record["weights"],
        "canary": canary(run),
    }
    start = parent.model() if parent else None
    model, history = fit(run, start, device, checkpoint_begun_by(origin, result))
    write_weights(result, model)
    record = {
        "spec": describe(run),
        **origin,
        "parameters": sum(p.numel() for p in model.parameters()),
        "loss": [[step, float(f"{loss:.4g}")] for step, loss in history.loss],
        "validation": history.validation,
        "kept_step": history.kept_step,
        "cost": cost_of(run, history, device),
        "versions": versions(),
        "weights": digest(folder / store.WEIGHTS),
    }
    store.write_record(folder, record)
    for path in folder.glob("checkpoint*"):
        path.unlink()


def checkpoint_begun_by(origin: dict[str, Any], result: Result) -> Path:
    """The run's checkpoint file, deleted first if other code or settings began it."""
    path, stamp = result.folder / "checkpoint.safetensors", result.folder / "checkpoint.origin"
    try:
        then = store.read_arrays(stamp)[1]
        same_code = agree(then["canary"], origin["canary"])
        same_settings = not changed_settings(then["settings"], result.run)
        can_resume = same_code and same_settings and then["parent"] == origin["parent"]
    except (FileNotFoundError, KeyError, store.Damaged):
        can_resume = False
    if not can_resume:
        path.unlink(missing_ok=True)
        store.write_arrays(stamp, {}, origin)
    return path


def write_weights(result: Result, model: nn.Module) -> None:
    """In float16, with the logits that those rounded weights give on the recipe's probe."""
    weights = {
        name: (value.half() if value.is_floating_point() else value).cpu().numpy()
        for name, value in model.state_dict().items()
        if result.run.steps  # a pretrained model's own files are not ours to copy
    }
    is_finite = all(np.isfinite(w).all() for w in weights.values())
    require(is_finite, f"{key(result.run)} overflows float16")
    (result.folder / store.RECORD).unlink(missing_ok=True)  # it describes other weights
    store.write_arrays(result.folder / store.WEIGHTS, weights)
    if inputs := list(result.run.recipe.probe()):
        arrays = {f"input{i}": array for i, array in enumerate(inputs)}
        logits = probe_logits(result.model(), inputs).astype(np.float32)
        store.write_arrays(result.folder / store.PROBE, arrays | {"logits": logits})


def cost_of(run: Run, history: History, device: str) -> dict[str, Any]:
    return {
        "seconds": round(history.seconds, 1),
        "cpu_seconds": round(history.cpu_seconds, 1),
        "flops": round(history.flops),
        "processor": processor(device),
        "threads": torch.get_num_threads(),
        "bfloat16": run.mixed and has_bfloat16(torch.device(device)),
    }


def record_evaluation(result: Result, evaluation: Evaluation, device: str) -> None:
    began = time.perf_counter()
    outcomes = evaluate(result.model(device), evaluation)
    about: dict[str, Any] = {
        "settings": settings(evaluation),
        "seconds": round(time.perf_counter() - began, 1),
        "canary": canary(result.run, evaluation),
        "versions": versions(evaluation.libraries),
        "weights": result.record["weights"],
    }
    counted = next(iter(outcomes))
    is_untried = not any(np.ravel(about["canary"][counted])) and evaluation.witness() is None
    if outcomes[counted].dtype == bool and is_untried:
        note(
            f"{key(evaluation)}: its canary gets nothing {counted}, so `gather` may miss a change"
            " to the metric. Give it a witness()."
        )
    narrow = {name: store.narrowed(column) for name, column in outcomes.items()}
    store.write_arrays(result.path(evaluation), narrow, about)


def changed_settings(stored: dict[str, Any], spec: Run | Evaluation) -> list[str]:
    """A changed default leaves the key as it was, so only the settings in full show it."""
    now = settings(spec)
    return [name for name, value in stored.items() if now.get(name) != value]


def versions(libraries: Iterable[str] = ()) -> dict[str, str]:
    """Of what supplies the random numbers, and of any other `libraries` that decide a result."""
    ours = {
        "python": platform.python_version(),
        "numpy": np.__version__,
        "torch": torch.__version__,
    }
    return ours | {name: version(name) for name in libraries}
