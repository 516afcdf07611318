"""What a chapter calls to put numbers, verdicts, tables and figures on its page.

A number gets a name, and `{{name}}` in the prose, a caption or a table stands for it. Each cell
reports its numbers in the metadata of one output, from which the runner pins them.
"""

import base64
import inspect
import io
import json
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import torch
from IPython import get_ipython
from IPython.display import HTML, DisplayHandle, Markdown, display
from matplotlib.figure import Figure

from recdiff_book.paper import figures, markup
from recdiff_book.press import parameters, pins
from recdiff_core import data
from recdiff_core.errors import require, require_known

MOST_SAMPLES = parameters.MOST_SAMPLES

_shown: dict[str, dict[str, Any]] = {}
_unreported: list[str] = []
_effects: dict[str, dict[str, Any]] = {}  # by the name of the number that each is about
_numbered: dict[str, list[str]] = {}  # the names of the figures, and of the tables, in order
_paragraphs: dict[str, tuple[DisplayHandle, str]] = {}  # text: its output, and what that shows


class Placeholder(str):
    """`{{name}}`, which shows nothing when it ends a cell."""

    def _ipython_display_(self) -> None:
        pass


def begin(scale: str, full: bool, seed: int, samples: int) -> None:
    """Check the parameters that every chapter has, which plain papermill does not."""
    require(isinstance(full, bool), f"full must be True or False, not {full!r}")
    for name, value in {"scale": scale, "seed": seed, "samples": samples}.items():
        parameters.COMMON_LIMITS[name].require(name, value)
    _shown.clear()  # all of these may be left from an earlier run in this kernel
    _unreported.clear()
    _effects.clear()
    _numbered.clear()
    torch.set_num_threads(1)  # small models gain little from more, and stall on a busy machine
    plt.rcParams.update(figures.STYLE)
    shell = get_ipython()
    if shell and _report not in shell.events.callbacks["post_execute"]:
        shell.events.register("post_execute", _report)


def require_limits(chapter: str, values: Mapping[str, Any]) -> None:
    """Hold the other parameters to the limits that the chapter's source states."""
    parameters.require_limits(chapter, values)


def prose(text: str) -> None:
    """Markdown that has `{{name}}` in it. It is filled in as the cells find those numbers.

    A Markdown cell could not do that, and after a re-run would show the numbers of the last.
    """
    text = text.strip()
    output, filled = DisplayHandle(), markup.fill(text, _shown, pending="…")
    output.display(Markdown(filled), metadata={markup.PROSE: text})
    _paragraphs[text] = output, filled


def _update_prose() -> None:
    for text, (output, showing) in _paragraphs.items():
        if (filled := markup.fill(text, _shown, pending="…")) != showing:
            output.update(Markdown(filled), metadata={markup.PROSE: text})
            _paragraphs[text] = output, filled


def _report() -> None:
    _update_prose()
    if _unreported:
        entries = [(name, _shown[name]) for name in _unreported]
        listing = escape("\n".join(f"{name} = {entry['text']}" for name, entry in entries))
        folded = f"<details><summary>Numbers from this cell</summary><pre>{listing}</pre></details>"
        display(HTML(folded), metadata={"recdiff": entries})
        _unreported.clear()


def _plain(value: Any) -> Any:
    """JSON data, with floats cut to the digits that every processor agrees on."""
    text = json.dumps(value, default=lambda item: np.asarray(item).tolist(), allow_nan=False)
    return json.loads(text, parse_float=lambda digits: float(f"{float(digits):.11g}"))


def _add(name: str, kind: str, text: str, **more: Any) -> Placeholder:
    require(markup.PLACEHOLDER.fullmatch(f"{{{{{name}}}}}"), f"{name!r} cannot name a number")
    _shown[name] = {"kind": kind, "text": text} | _plain(more)
    _unreported.append(name)
    return Placeholder(f"{{{{{name}}}}}")


def _format(value: Any, style: str) -> str:
    """A number, or a list of them such as one for each seed."""
    return ", ".join(format(item, style) for item in np.ravel(value).tolist()).replace("-", "−")


def computed(name: str, value: Any, style: str = ",", tolerance: float = 0.0) -> Placeholder:
    """A result of this build. Whatever a network computes here needs a tolerance."""
    return _add(name, "computed", _format(value, style), value=value, tolerance=tolerance)


def recorded(name: str, value: Any, style: str = ",") -> Placeholder:
    """A statistic of stored outcomes. It is pinned exactly."""
    return _add(name, "recorded", _format(value, style), value=value)


def timing(name: str, value: Any, style: str = ",.0f") -> Placeholder:
    return _add(name, "timing", _format(value, style))


def quoted(name: str, text: str) -> Placeholder:
    """A figure from a source that the text cites beside it."""
    return _add(name, "quoted", text)


def setting(name: str, value: Any, style: str = "") -> Placeholder:
    """A parameter, or anything else that the prose must follow but that is no result."""
    return _add(name, "wording", format(value, style))


def best_rates(found: object, used: object, name: str = "rates") -> Placeholder:
    """Whether the learning rates in use are those that the search finds."""
    return says(name, found == used, "the best", "not the best")


def says(name: str, holds: Any, wording: str, otherwise: str) -> Placeholder:
    """Wording that follows the result. Whether it holds is pinned, so a change fails the build."""
    return _add(name, "wording", wording if holds else otherwise, value=bool(holds))


def concludes(name: str, holds: Any, wording: str) -> Placeholder:
    """A conclusion that is drawn only if it holds, as it may not with other parameters."""
    return says(name, holds, wording, "These runs do not support the book's conclusion here.")


def _html(text: object) -> str:
    return markup.fill(escape(str(text), quote=False), _shown)


def effect(name: str, text: str, low: float, estimate: float, high: float) -> None:
    """Say that the number `name` has an interval, on a scale where 0 is no effect."""
    _effects[name] = {"text": _html(text), "interval": (low, estimate, high)}


def verdict(name: str, outcome: str, claim: str, reported: str, measured: str) -> None:
    """A claim with its verdict, which is pinned.

    The ledger gathers the claims, and draws the first interval that `measured` mentions.
    """
    require_known("verdict", outcome, markup.VERDICTS)
    row = {"claim": _html(claim), "reported": _html(reported), "measured": _html(measured)}
    effects = (_effects[n] for n in markup.PLACEHOLDER.findall(measured) if n in _effects)
    _add(name, "verdict", outcome, value=outcome, effect=next(effects, None), **row)
    body = (
        "<p><i>Claim:</i> <b>{claim}</b></p><p><i>Reported:</i> {reported}</p>"
        "<p><i>Here:</i> {measured}</p>"
    )
    inner = markup.badge(outcome) + body.format(**row)
    display(HTML(f'<div class="verdict" id="claim-{name}">{inner}</div>'))


def _captioned(kind: str, name: str, caption: str) -> tuple[str, str]:
    """The anchor and numbered caption of a figure or table, which `{{kind.name}}` then links to."""
    names = _numbered.setdefault(kind, [])
    name = name or str(len(names) + 1)
    if name not in names:  # a cell that is run again keeps its number
        names.append(name)
    label, anchor = f"{kind.title()} {names.index(name) + 1}", f"{kind}-{name}"
    _add(f"{kind}.{name}", "reference", label, anchor=anchor)
    return anchor, f"<figcaption><b>{label}.</b> {_html(caption)}</figcaption>"


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], caption: str = "", name: str = ""
) -> None:
    """With a caption it is numbered, and `{{table.name}}` refers to it."""
    cells = [[_html(cell) for cell in row] for row in rows]
    html = markup.table([_html(cell) for cell in header], cells)
    if caption:
        anchor, numbered = _captioned("table", name, caption)
        html = f'<figure class="tabular" id="{anchor}">{numbered}{html}</figure>'
    display(HTML(html))


def _embedded(content: bytes, mime: str) -> str:
    return f"data:{mime};base64,{base64.b64encode(content).decode()}"


def figure(fig: Figure, caption: str, alt: str, name: str = "") -> None:
    """The caption states the finding, and `alt` what is drawn. `{{figure.name}}` refers to it."""
    fig.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    plt.close(fig)
    image = f'<img src="{_embedded(svg.getvalue(), "image/svg+xml")}" alt="{escape(alt)}">'
    anchor, numbered = _captioned("figure", name, caption)
    display(HTML(f'<figure class="plot" id="{anchor}"><div>{image}</div>{numbered}</figure>'))


def download(filename: str, text: str, label: str) -> None:
    link = f'href="{_embedded(text.encode(), "text/plain")}" download="{escape(filename)}"'
    display(HTML(f"<p><a {link}>{_html(label)}</a></p>"))


def source(*objects: Any) -> None:
    """Show the module's own code, so that the page cannot drift from it."""
    parts = (textwrap.dedent(inspect.getsource(getattr(o, "py_func", o))) for o in objects)
    display(Markdown("```python\n" + "\n\n".join(parts) + "```"))


def notice(text: str) -> None:
    display(HTML(f'<div class="admonition note"><p>{_html(text)}</p></div>'))


def from_data(
    chapter: str, dataset: str, compute: Callable[[], Any]
) -> tuple[Any, Callable[..., Placeholder]]:
    """Exact results on a public data set, and the function by which to show numbers from them.

    The results are pinned whole. Without the data the pinned ones are returned, with a notice.
    """
    name, present = f"data.{dataset}", data.available(dataset)
    if present:
        value = _plain(compute())
    else:
        require(name in pins.read(chapter), f"run `recdiff data fetch {dataset}` first")
        value = pins.read(chapter)[name].value
        notice(
            f"The public {dataset} data is not on this machine, so the results on it are those"
            " recorded at the book's own parameters."
            f" To compute them here, run: recdiff data fetch {dataset}"
        )
    _add(name, "data", "results on public data", value=value)
    return value, computed if present else recorded
