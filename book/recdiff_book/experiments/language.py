"""The language chapter's runs: four objectives on inflection, and three on text8 with a judge."""

from dataclasses import dataclass, replace

from recdiff_book.experiments import ADAMW, at_scale, seeds
from recdiff_core.diffusion.decode import Adaptive, Decoding, FixedPasses
from recdiff_core.diffusion.objectives import OBJECTIVES, Objective
from recdiff_core.models.transformer import Architecture
from recdiff_core.runs.rates import rates_of
from recdiff_core.runs.spec import Evaluation, Job, Recipe, Run
from recdiff_core.tasks.inflection import Forms, InflectionRecipe
from recdiff_core.tasks.prose import Gaps
from recdiff_core.tasks.text8 import BitsByRule, Likelihood, RealText, Samples, TextRecipe

STEPS = {"inflection": 4500, "text": 5000, "judge": 8000}
RATES, RATE = (3e-3, 6e-3, 12e-3), {"inflection": 6e-3, "text": 6e-3}  # the winners of `search`
FORM_PASSES = (1, 2, 4, 8, 16, 32)
MATCHED = 8  # on text. The study matches inflection to 4 passes.
INFLECTION = {name: replace(o, K=o.K and 4) for name, o in OBJECTIVES.items()}
BUDGETS, THRESHOLDS = (4.0, 7.0, 12.0), (0.2, 0.3, 0.6)  # to spread the mean passes
ONE_LOSS = ("mdlm", "matched")  # with twice the steps, these cost what the other two objectives do

# Outcome: the judge's bits on samples in confidence order, where the study claims a lead of 0.18.
# Seeds lie 0.13 apart, so this many give an interval too narrow to hold both that lead and none.
MANY_SEEDS = 20


@dataclass(frozen=True)
class Scale:
    window: int  # characters of text
    words: int  # tested at the first and last number of passes, between which the gap lies
    words_between: int
    windows: int  # for the likelihood
    samples: int
    shortened: int = 1  # times fewer steps than STEPS
    as_reported: bool = False  # with the study's models and training


BY_SCALE = {
    "book": Scale(64, words=6000, words_between=1200, windows=4096, samples=96),
    "quick": Scale(64, words=60, words_between=60, windows=128, samples=8, shortened=30),
    "paper": Scale(256, words=6000, words_between=6000, windows=4096, samples=96, as_reported=True),
}


def window(scale: str) -> int:
    return at_scale(BY_SCALE, scale).window


def text_objectives(scale: str) -> dict[str, Objective]:
    mdlm = Objective(elbo=True)
    any_budget = replace(mdlm, budgets=window(scale).bit_length())
    return {"mdlm": mdlm, "matched": replace(mdlm, K=MATCHED), "any budget": any_budget}


def ours(task: str, recipe: Recipe, scale: str, seed: int) -> Run:
    steps = STEPS[task] // at_scale(BY_SCALE, scale).shortened
    return Run(recipe, steps, seed, lr=RATE.get(task, RATE["text"]), weight_decay=0.05)


def theirs(recipe: Recipe, steps: int, seed: int, lr: float, warmup: int) -> Run:
    return Run(recipe, steps, seed, lr=lr, warmup=warmup, **ADAMW, mixed=True)


def inflector(arm: str, scale: str, seed: int) -> Run:
    recipe = InflectionRecipe(objective=INFLECTION[arm])
    if at_scale(BY_SCALE, scale).as_reported:  # 12,000 steps for each of the six languages
        return theirs(replace(recipe, model=Architecture(256, 8, 6)), 6 * 12_000, seed, 1e-4, 1000)
    return ours("inflection", recipe, scale, seed)


def at_equal_compute(arm: str, scale: str, seed: int) -> Run:
    run = inflector(arm, scale, seed)
    return replace(run, steps=2 * run.steps) if arm in ONE_LOSS else run


def writer(arm: str, scale: str, seed: int) -> Run:
    objective = text_objectives(scale)[arm]
    recipe = TextRecipe(n=window(scale), objective=objective)
    if at_scale(BY_SCALE, scale).as_reported:
        model = Architecture(512, 8, 12, encoding="rotary", budgets=objective.budgets)
        return theirs(replace(recipe, model=model, batch=128), 60_000, seed, 1e-4, 4000)
    model = replace(recipe.model, budgets=objective.budgets)
    return ours("text", replace(recipe, model=model), scale, seed)


def large_writer(arm: str) -> Run:
    """As good a model as two core-hours give, by pilots on the validation split.

    They favoured a loss without the weights 1/t, which add noise and leave its optimum in place.
    """
    objective = replace(text_objectives("book")[arm], elbo=False)
    model = replace(TextRecipe().model, width=160, heads=5, layers=6)
    recipe = TextRecipe(n=window("book"), objective=objective, model=model, batch=96)
    return Run(recipe, 21_000, lr=3e-3, weight_decay=0.05, mixed=True)


def judge(scale: str, seed: int = 0) -> Run:
    recipe = TextRecipe(n=window(scale))
    if at_scale(BY_SCALE, scale).as_reported:
        model = Architecture(512, 8, 8, causal=True, encoding="rotary")
        return theirs(replace(recipe, model=model, batch=128), 50_000, seed, 3e-4, 2000)
    return ours("judge", replace(recipe, model=replace(recipe.model, causal=True)), scale, seed)


def forms(scale: str, passes: int) -> Forms:
    s, is_an_end = at_scale(BY_SCALE, scale), passes in (FORM_PASSES[0], FORM_PASSES[-1])
    return Forms(size=s.words if is_an_end else s.words_between, decoding=FixedPasses(passes))


def likelihood(scale: str) -> Likelihood:
    return Likelihood(size=at_scale(BY_SCALE, scale).windows, n=window(scale))


def real(scale: str) -> RealText:
    return RealText(size=likelihood(scale).size // 4, n=window(scale))


def text_passes(scale: str) -> list[int]:
    return [2**i for i in range(window(scale).bit_length())]


def drawn(scale: str, decoding: Decoding, many: bool = False) -> Samples:
    """The comparisons of objectives need more samples than the curves do."""
    size = at_scale(BY_SCALE, scale).samples * (4 if many else 1)
    return Samples(size=size, n=window(scale), decoding=decoding)


def contests(scale: str) -> list[FixedPasses]:
    """Where matched meets MDLM: at its own passes in both orders, and at a character a pass."""
    own = (FixedPasses(MATCHED, order, 1.0) for order in ("confidence", "random"))
    return [*own, FixedPasses(window(scale), "confidence", 1.0)]


def rules(scale: str) -> dict[str, list[Decoding]]:
    return {
        "confidence": [FixedPasses(K, "confidence", 1.0) for K in text_passes(scale)],
        "random": [FixedPasses(K, "random", 1.0) for K in text_passes(scale)[1:]],
        "budget": [Adaptive("budget", nats, 1.0) for nats in BUDGETS],
        "threshold": [Adaptive("threshold", tau, 1.0) for tau in THRESHOLDS],
    }


def decodings(arm: str, scale: str) -> list[Decoding]:
    """An any-budget model must be told its passes, which an adaptive rule does not know."""
    every = [how for row in rules(scale).values() for how in row]
    return [how for how in every if arm != "any budget" or isinstance(how, FixedPasses)]


def written(arm: str, scale: str) -> tuple[Evaluation, ...]:
    more = [] if arm == "any budget" else [drawn(scale, how, many=True) for how in contests(scale)]
    return likelihood(scale), *(drawn(scale, how) for how in decodings(arm, scale)), *more


def in_both_orders() -> list[FixedPasses]:
    passes = MATCHED, window("book")
    return [FixedPasses(K, order, 1.0) for K in passes for order in ("confidence", "random")]


def exactly(how: FixedPasses) -> BitsByRule:
    """Real text between two given characters, without which a rotary model's positions all tie."""
    gaps = Gaps(masks=window("book") - 2, context=1)
    return BitsByRule(size=256, rule=how.order, K=min(how.K, gaps.masks), gaps=gaps)


def small_and_large() -> dict[tuple[str, str], Job]:
    """One run of each size and objective, to see which findings hold for a better model."""
    samples = [drawn("book", how, many=True) for how in in_both_orders()]
    tests = likelihood("book"), *samples, *map(exactly, in_both_orders())
    small = {("small", arm): Job(writer(arm, "book", 0), tests) for arm in ONE_LOSS}
    return small | {("large", arm): Job(large_writer(arm), tests) for arm in ONE_LOSS}


def search() -> dict[str, list[Job]]:
    runs = {"inflection": inflector("mdlm", "book", 0), "text": writer("mdlm", "book", 0)}
    return {task: rates_of(run, RATES) for task, run in runs.items()}


def jobs(scale: str = "book", seed: int = 0) -> list[Job]:
    """`seed` retrains at the scales `quick` and `paper`; the book's seeds are fixed."""
    chosen = seeds(scale, seed)
    found = [job for row in search().values() for job in row] if scale == "book" else []
    found += small_and_large().values() if scale == "book" else []
    found.append(Job(judge(scale, chosen[0]), (likelihood(scale), real(scale)), weights=True))
    words = tuple(forms(scale, passes) for passes in FORM_PASSES)
    for each in chosen:
        shown = each == chosen[0]
        for arm in INFLECTION:
            found.append(Job(inflector(arm, scale, each), words, weights=shown and arm == "mdlm"))
        found += [Job(at_equal_compute(arm, scale, each), words) for arm in ONE_LOSS]
        for arm in text_objectives(scale):
            found.append(Job(writer(arm, scale, each), written(arm, scale), weights=shown))
    surest = drawn(scale, contests(scale)[0])
    for each in seeds(scale, seed, MANY_SEEDS)[len(chosen) :]:
        found += [Job(writer(arm, scale, each), (surest,)) for arm in ("mdlm", "matched")]
    return found
