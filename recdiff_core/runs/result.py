"""One run's folder in the store: filling it, and reading its model and outcomes back."""

import platform
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from recdiff_core.disk import digest
from recdiff_core.errors import require
from recdiff_core.progress import bar
from recdiff_core.runs import store
from recdiff_core.runs.canary import agree, canary
from recdiff_core.runs.cost import processor
from recdiff_core.runs.spec import Evaluation, Outcomes, Run, describe, key, like, settings
from recdiff_core.runs.trainer import fit, has_bfloat16


@dataclass(frozen=True)
class Result:
    run: Run
    folder: Path

    @property
    def record(self) -> dict[str, Any]:
        return store.read_record(self.folder)

    def model(self, device: str = "cpu") -> Any:
        path = self.folder / store.WEIGHTS
        require(path.exists(), f"{key(self.run)} has no weights: ask with Job(weights=True)")
        model = untrained(self.run)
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


def untrained(run: Run) -> Any:
    """The model at the run's seed, before any training or warm start."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(run.seed)
        return run.recipe.build().eval()


@torch.no_grad()
def evaluate(model: nn.Module, evaluation: Evaluation, size: int | None = None) -> Outcomes:
    """The outcomes of all of an evaluation's examples, or of the first `size`."""
    examples, chunks = range(evaluation.size)[:size], []
    with bar(len(examples), key(evaluation), "example") as progress:
        for start in examples[:: evaluation.chunk]:
            chunk = examples[start : start + evaluation.chunk]
            chunks.append(evaluation.outcomes(model, chunk))
            progress.update(len(chunk))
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
    model, history = fit(
        run, parent.model() if parent else None, device, _checkpoint(result, origin)
    )
    weights = {
        name: (value.half() if value.is_floating_point() else value).cpu().numpy()
        for name, value in model.state_dict().items()
    }
    require(all(np.isfinite(w).all() for w in weights.values()), f"{key(run)} overflows float16")
    (folder / store.RECORD).unlink(missing_ok=True)
    store.write_arrays(folder / store.WEIGHTS, weights)
    if inputs := list(run.recipe.probe()):
        arrays = {f"input{i}": array for i, array in enumerate(inputs)}
        logits = probe_logits(result.model(), inputs).astype(np.float32)
        store.write_arrays(folder / store.PROBE, arrays | {"logits": logits})
    cost = {
        "seconds": round(history.seconds, 1),
        "cpu_seconds": round(history.cpu_seconds, 1),
        "flops": round(history.flops),
        "processor": processor(device),
        "threads": torch.get_num_threads(),
        "bfloat16": run.mixed and has_bfloat16(torch.device(device)),
    }
    record = {
        "spec": describe(run),
        **origin,
        "parameters": sum(p.numel() for p in model.parameters()),
        "loss": [[step, float(f"{loss:.4g}")] for step, loss in history.loss],
        "validation": history.validation,
        "kept_step": history.kept_step,
        "cost": cost,
        "versions": versions(),
        "weights": digest(folder / store.WEIGHTS),
    }
    store.write_record(folder, record)
    for path in folder.glob("checkpoint*"):
        path.unlink()


def _checkpoint(result: Result, origin: dict[str, Any]) -> Path:
    """The run's checkpoint file, emptied first if other code or settings began it."""
    path, stamp = result.folder / "checkpoint.safetensors", result.folder / "checkpoint.origin"
    try:
        then = store.read_arrays(stamp)[1]
        same = agree(then["canary"], origin["canary"]) and then["parent"] == origin["parent"]
        same = same and not changed_settings(then["settings"], result.run)
    except (FileNotFoundError, store.Damaged):
        same = False
    if not same:
        path.unlink(missing_ok=True)
        store.write_arrays(stamp, {}, origin)
    return path


def changed_settings(stored: dict[str, Any], spec: Run | Evaluation) -> list[str]:
    """A changed default leaves the key as it was, so only the settings in full show it."""
    now = settings(spec)
    return [name for name, value in stored.items() if now.get(name) != value]


def versions() -> dict[str, str]:
    """Of what supplies the random numbers. Another version may draw other ones."""
    return {
        "python": platform.python_version(),
        "numpy": np.__version__,
        "torch": torch.__version__,
    }


def record_evaluation(result: Result, evaluation: Evaluation, device: str) -> None:
    began = time.perf_counter()
    outcomes = evaluate(result.model(device), evaluation)
    about = {
        "settings": settings(evaluation),
        "seconds": round(time.perf_counter() - began, 1),
        "canary": canary(result.run, evaluation),
        "versions": versions(),
        "weights": result.record["weights"],
    }
    narrow = {name: store.narrowed(column) for name, column in outcomes.items()}
    store.write_arrays(result.path(evaluation), narrow, about)
