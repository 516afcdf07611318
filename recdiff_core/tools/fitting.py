"""`recdiff fit`: train the looped denoiser on a reader's file, into a folder."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from recdiff_core.diffusion.objectives import OBJECTIVES
from recdiff_core.errors import CheckFailed, InputError, require, require_known
from recdiff_core.progress import note
from recdiff_core.runs import trainer
from recdiff_core.runs.compare import differences, listed
from recdiff_core.runs.spec import Run, settings
from recdiff_core.tools import folder as stored
from recdiff_core.tools.corpus import Corpus, corpus_of, fingerprints
from recdiff_core.tools.examples import Columns, Reading, read_examples
from recdiff_core.tools.learning import CorpusRecipe, architecture

REPORTS, KEPT_PROMPTS = 10, 10
MOST_WIDTH, MOST_BLOCKS, MOST_BATCH = 2048, 256, 65_536


@dataclass(frozen=True, kw_only=True)
class Training:
    """The settings of `recdiff fit`."""

    steps: int = 2000
    loops: int = 2
    width: int = 64
    layers: int = 1  # blocks in one loop
    objective: str = "mdlm"
    batch: int = 64
    lr: float = 0.012
    seed: int = 0

    def __post_init__(self) -> None:
        require_known("objective", self.objective, OBJECTIVES)
        require(self.steps >= 1, f"steps must be at least 1, not {self.steps}")
        require(0 <= self.seed <= 2**62, f"seed must be from 0 to 2**62, not {self.seed}")
        require(min(self.loops, self.layers) >= 1, "loops and layers must be at least 1")
        require(self.loops * self.layers <= MOST_BLOCKS, f"loops × layers is over {MOST_BLOCKS}")
        is_sound = 2 <= self.width <= MOST_WIDTH and self.width % 2 == 0
        require(is_sound, f"the width must be even, from 2 to {MOST_WIDTH:,}, not {self.width}")
        require(1 <= self.batch <= MOST_BATCH, f"batch must be from 1 to {MOST_BATCH:,}")

    def run(self, data: Corpus) -> Run:
        model, objective = architecture(self.width, self.layers, self.loops), self.objective
        recipe = CorpusRecipe(
            data=data, model=model, objective=OBJECTIVES[objective], batch=self.batch
        )
        return Run(recipe, self.steps, self.seed, lr=self.lr, weight_decay=0.1)


def read_corpus(
    file: str | Path,
    test: str | Path | None = None,
    reading: Reading = Reading(),
    tokens: str | None = None,
    longest: int | None = None,
) -> tuple[Corpus, Columns]:
    """With the names of the columns that it came from, if any."""
    examples = read_examples(file, reading)
    held_out = read_examples(test, reading, examples.kind) if test else None
    return corpus_of(examples, held_out, tokens, longest), examples.columns


def fit_file(
    file: str | Path,
    out: str | Path,
    training: Training = Training(),
    *,
    test: str | Path | None = None,
    reading: Reading = Reading(),
    tokens: str | None = None,
    longest: int | None = None,
    device: str = "cpu",
) -> stored.Fitted:
    """Train into the folder `out`. The same call resumes, and one with more steps goes on."""
    data, columns = read_corpus(file, test, reading, tokens, longest)
    run, folder = replace(training.run(data), validations=REPORTS), Path(out)
    about = describe(run, data, columns)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", blocking=False):
            claim(folder, about, run.steps)
            network, history = trainer.fit(
                run, None, device, folder / stored.CHECKPOINT, lambda now: report(now, run)
            )
            trained_on = np.unique(fingerprints(data.train))
            stored.write_weights(folder, network, trained_on)
    except CheckFailed:
        raise CheckFailed(f"training diverged: delete {folder}, and try a lower --lr") from None
    except Timeout:
        raise InputError(f"another `recdiff fit` is training in {folder}") from None
    warn_of_overfitting(history)
    return stored.Fitted(network, about, trained_on).eval()  # type: ignore[arg-type]


def describe(run: Run, data: Corpus, columns: Columns) -> stored.Description:
    assert isinstance(run.recipe, CorpusRecipe)
    layout, rows = data.layout, data.held_out if len(data.held_out) else data.train
    prompts = dict.fromkeys(layout.spell(row[: layout.prompt]) for row in rows[:1000])
    kept = tuple(prompts)[:KEPT_PROMPTS] if layout.prompt else ()
    shared = {name: value for name, value in settings(run).items() if name != "steps"}
    return stored.Description(run.recipe.model, layout, columns, kept, shared)


def claim(folder: Path, about: stored.Description, steps: int) -> None:
    """Begin in this folder, or make sure that going on in it loses nothing."""
    elsewhere = "choose another folder, or delete this one"
    checkpoint, weights = folder / stored.CHECKPOINT, folder / stored.WEIGHTS
    if not (checkpoint.exists() or weights.exists()):
        require(not (folder / "config.json").exists(), f"{folder} holds another model: {elsewhere}")
        if (folder / stored.DESCRIPTION).exists():
            stored.read_description(folder)  # which refuses a file that is not ours
        return stored.write_description(folder, about)

    require((folder / stored.DESCRIPTION).exists(), f"{folder} holds other weights: {elsewhere}")
    before = stored.read_description(folder).settings
    changed = differences(before, {name: about.settings.get(name) for name in before})
    require("recipe.data.sha256" not in changed, f"{folder} has a model of other data: {elsewhere}")
    named = {name.rpartition(".")[2]: pair for name, pair in changed.items()}
    require(not changed, f"{folder} has a model with another {listed(named)}: {elsewhere}")
    require(checkpoint.exists(), f"{folder} has no checkpoint to go on from: {elsewhere}")
    done = trainer.read_checkpoint(checkpoint)[0].step
    require(done <= steps, f"{folder} has had {done:,} steps, which is over {steps:,}: {elsewhere}")
    note(f"resuming {folder} at step {done:,} of {steps:,}")


def report(history: trainer.History, run: Run) -> None:
    bits = -history.validation[-1][1]
    held_out = "nothing is held out" if np.isnan(bits) else f"held-out loss {bits:.3f} bits a token"
    note(f"step {history.step:,} of {run.steps:,}, {history.seconds:.0f} s: {held_out}")


def warn_of_overfitting(history: trainer.History) -> None:
    step, score = max(history.validation, key=lambda point: point[1])
    if -history.validation[-1][1] > -1.05 * score + 0.01:
        note(f"the held-out loss was least at step {step:,}: fewer steps or more data would help")
