"""The molecules chapter's runs: three position encodings, on small graphs and on QM9."""

from dataclasses import dataclass, replace
from itertools import product

from recdiff_book.experiments import ADAMW, at_scale, seeds, total_correlation
from recdiff_core.diffusion.decode import FixedPasses
from recdiff_core.diffusion.objectives import OBJECTIVES
from recdiff_core.models.transformer import Architecture
from recdiff_core.runs.rates import rates_of
from recdiff_core.runs.spec import Job, Run
from recdiff_core.tasks.listed import FamilyRecipe
from recdiff_core.tasks.molecules import MoleculeRecipe, Molecules

ENCODINGS, FAMILIES = ("rotary", "learned", "sinusoidal"), ("bipartite", "matching")
ON_GRAPHS = (*product(FAMILIES, ENCODINGS), ("tree", "rotary"), ("two-regular", "rotary"))
PASSES, TEMPERATURES = (1, 2, 4, 8, 16, 32, 45), (0.4, 0.6, 0.8, 1.0)
FLAT = Architecture(heads=2, layers=3)
MODELS = {  # with their steps
    "rotary": (MoleculeRecipe(model=replace(FLAT, encoding="rotary")), 3000),
    "learned": (MoleculeRecipe(model=FLAT), 3000),
    "graph": (MoleculeRecipe(graph=True), 8000),
}
RATES = (1e-3, 3e-3, 1e-2, 3e-2)
RATE = {"rotary": 3e-3, "learned": 3e-3, "graph": 3e-3}  # the winners of `search`


@dataclass(frozen=True)
class Scale:
    samples: int
    molecules: int | None = None  # to train on; by default all
    shortened: int = 1  # times fewer steps
    as_reported: bool = False  # with the study's size and training


BY_SCALE = {
    "book": Scale(samples=2000),
    "quick": Scale(samples=100, molecules=20_000, shortened=15),
    "paper": Scale(samples=4096, as_reported=True),
}


def on_graphs(kind: str, encoding: str, scale: str, seed: int) -> Job:
    """With learned positions these are the runs of the total correlation chapter."""
    recipe = FamilyRecipe(family=(kind, total_correlation.NODES))
    recipe = replace(recipe, model=replace(recipe.model, encoding=encoding))
    once = total_correlation.test(recipe.family, "left_to_right", (1,))
    shown = (kind, seed) == (FAMILIES[0], seeds(scale, seed)[0])
    return Job(total_correlation.train(recipe, scale, seed), (once,), weights=shown)


def train(model: str, objective: str, scale: str, seed: int) -> Run:
    s, (recipe, steps) = at_scale(BY_SCALE, scale), MODELS[model]
    recipe = replace(recipe, objective=OBJECTIVES[objective], count=s.molecules)
    if s.as_reported:
        large = replace(recipe.model, width=384, heads=8, layers=8)
        recipe = replace(recipe, batch=256, model=large)
        return Run(recipe, 60_000, seed, lr=1e-4, warmup=2000, **ADAMW, mixed=True)
    return Run(recipe, steps // s.shortened, seed, lr=RATE[model], mixed=True)


def test(
    scale: str, K: int, order: str, temperature: float = 1.0, counted: bool = False
) -> Molecules:
    size = at_scale(BY_SCALE, scale).samples
    return Molecules(size=size, decoding=FixedPasses(K, order, temperature), counted=counted)


def flat(encoding: str, objective: str, scale: str, seed: int) -> Job:
    """The study's model, and its order: by top probability."""
    tests = [test(scale, K, "confidence") for K in (PASSES if objective == "mdlm" else (8, 45))]
    if objective == "mdlm":
        tests += [test(scale, 45, "confidence", counted=True), test(scale, 45, "random")]
    return Job(train(encoding, objective, scale, seed), tuple(tests))


def trade(scale: str) -> list[Molecules]:
    """Ways to buy validity at 45 passes."""
    cooled = [test(scale, 45, "random", temperature) for temperature in TEMPERATURES]
    return [*cooled, test(scale, 45, "confidence"), test(scale, 45, "drawn")]


def graph(scale: str, seed: int) -> Job:
    first = seed == seeds(scale, seed)[0]
    tests = [test(scale, K, "random") for K in PASSES] + (trade(scale) if first else [])
    return Job(train("graph", "mdlm", scale, seed), tuple(dict.fromkeys(tests)), weights=first)


def search() -> dict[str, list[Job]]:
    return {model: rates_of(train(model, "mdlm", "book", 0), RATES) for model in MODELS}


def jobs(scale: str = "book", seed: int = 0) -> list[Job]:
    """`seed` retrains at the scales `quick` and `paper`; the book's seeds are fixed."""
    found = [job for row in search().values() for job in row] if scale == "book" else []
    found += [graph(scale, each) for each in seeds(scale, seed)]
    for each in seeds(scale, seed):
        found += [flat(encoding, "mdlm", scale, each) for encoding in ("rotary", "learned")]
        found += [flat("learned", "matched", scale, each)]
        found += [on_graphs(kind, e, scale, each) for kind, e in ON_GRAPHS]
    return found
