"""Decoding rules by name: ours, as in "margin" or "threshold:0.9", or "file.py:function"."""

import inspect
import runpy
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Any

from recdiff_core.diffusion import rules
from recdiff_core.diffusion.decode import ADAPTIVE, ORDERS
from recdiff_core.diffusion.planning import planned
from recdiff_core.errors import InputError, require, require_known

IN_K_PASSES: dict[str, Callable[[int], rules.Select]] = {
    **{name.replace("_", "-"): partial(rules.fixed, score=score) for name, score in ORDERS.items()},
    "random": rules.at_random,  # which needs no shuffling by the policy
    "dilated": rules.dilated,
    "planned": planned,
}
AT_OWN_PACE: dict[str, tuple[Callable[[float], rules.Select], float]] = {  # with a default value
    "threshold": (ADAPTIVE["threshold"], 0.9),
    "budget": (ADAPTIVE["budget"], 1.0),
    "eb-sampler": (ADAPTIVE["tight budget"], 1.0),
}
OTHER_NAMES = {"eb": "eb-sampler", "ebsampler": "eb-sampler", "tight-budget": "eb-sampler"}


@dataclass(frozen=True)
class Rule:
    name: str
    takes_passes: bool  # or sets its own pace
    select: Callable[[int], rules.Select]  # given K, which a rule at its own pace ignores
    is_deterministic: bool | None = None  # of a reader's function that is not known


def rule_named(rule: str | rules.Select | Rule) -> Rule:
    """A decoding rule from a name such as "eb-sampler:2", from "FILE.py:NAME", or a function."""
    if isinstance(rule, Rule):
        return rule
    if callable(rule):
        return from_function(getattr(rule, "__name__", "rule"), rule)
    file, _, function = rule.rpartition(":")
    require(not rule.endswith(".py"), f"say which function, as in {rule}:my_rule")
    if file.endswith(".py"):
        return from_function(rule, function_in(file, function))

    name, has_value, text = rule.strip().lower().replace("_", "-").replace(" ", "-").partition(":")
    name = OTHER_NAMES.get(name, name)
    require_known("rule", name, (*IN_K_PASSES, *AT_OWN_PACE))
    if name in IN_K_PASSES:
        require(not has_value, f"{name} takes no value: its passes are given apart")
        return Rule(name, True, IN_K_PASSES[name], is_deterministic=name != "random")
    make, value = AT_OWN_PACE[name]
    try:
        value = float(text) if has_value else value
    except ValueError:
        value = -1
    require(value >= 0, f"{name} takes a number that is not negative, not {text!r}")
    require(name != "threshold" or value <= 1, f"a threshold is a probability, not {text}")
    return Rule(rule.strip(), False, lambda K: make(value), is_deterministic=True)


def from_function(name: str, select: rules.Select) -> Rule:
    """A function that has an argument named K is told its passes."""
    signature = inspect.signature(select)
    told = {"K": 1} if "K" in signature.parameters else {}
    try:
        signature.bind(0, 0, 0, **told, **({"view": 0} if rules.takes_view(select) else {}))
    except TypeError:
        raise InputError(f"{name} must take (probs, masked, k), and may add view and K") from None
    return Rule(name, bool(told), lambda K: partial(select, K=K) if told else select)


def function_in(file: str, name: str) -> rules.Select:
    require(Path(file).is_file(), f"{file}: no such file")
    with blamed_on(file):
        function = runpy.run_path(file).get(name)
    if not callable(function):
        raise InputError(f"{file} defines no function {name!r}")

    @wraps(function)
    def select(*arguments: Any, **named: Any) -> Any:
        with blamed_on(file):
            return function(*arguments, **named)

    return select


@contextmanager
def blamed_on(file: str) -> Iterator[None]:
    """An error in a reader's rule becomes one line that says where in their file it arose."""
    try:
        yield
    except Exception as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        cause = str(error).partition("\n")[0]
        raise InputError(f"{file}, line {line}: {type(error).__name__}: {cause}") from error
