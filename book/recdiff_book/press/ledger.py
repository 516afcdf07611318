"""The ledger: every chapter's verdicts in one table, which `_static/recdiff.js` filters."""

from collections.abc import Mapping
from html import escape
from typing import Any

from nbformat import NotebookNode

from recdiff_book.paper import markup
from recdiff_book.press import prose
from recdiff_book.press.execute import shown_in


def title_of(notebook: NotebookNode) -> str:
    opening = prose.as_markdown(notebook, shown_in(notebook)).cells[0].source
    return opening.partition("\n")[0].lstrip("# ")


def verdicts_in(notebook: NotebookNode) -> dict[str, Any]:
    return {name: entry for name, entry in shown_in(notebook).items() if entry["kind"] == "verdict"}


def tally(outcomes: list[str]) -> str:
    counted = ((outcomes.count(verdict), verdict) for verdict in markup.VERDICTS)
    return ", ".join(f"{count} {verdict}" for count, verdict in counted if count)


def outcomes_in(notebooks: Mapping[str, NotebookNode]) -> list[str]:
    return [entry["value"] for each in notebooks.values() for entry in verdicts_in(each).values()]


def drawn(low: float, estimate: float, high: float) -> str:
    """An interval beside the line of no effect, which is at the same place in every row."""
    reach = max(abs(low), abs(high)) or 1
    left, middle, right = (round(46 * value / reach, 1) for value in (low, estimate, high))
    return (
        '<svg class="interval" viewBox="-50 -8 100 16" aria-hidden="true">'
        f'<path class="none" d="M 0 -8 V 8"/><path d="M {left} 0 H {right}"/>'
        f'<circle cx="{middle}" r="3"/></svg>'
    )


def row(chapter: str, name: str, entry: Mapping[str, Any]) -> str:
    claim = (
        f'<p><a href="#claim-{name}">{entry["claim"]}</a></p>'
        f'<p class="said"><i>Reported:</i> {entry["reported"]}</p>'
        f'<p class="said"><i>Here:</i> {entry["measured"]}</p>'
    )
    effect = entry["value"] != "not tested" and entry.get("effect")
    cells = (
        claim.replace('href="#', f'href="../notebooks/{chapter}.html#'),  # its tables too
        f"{drawn(*effect['interval'])}<p>{effect['text']}</p>" if effect else "",
        markup.badge(entry["value"]),
    )
    return f'<tr data-verdict="{entry["value"]}">{"".join(f"<td>{c}</td>" for c in cells)}</tr>'


def menu(name: str, choices: Mapping[str, str]) -> str:
    options = (
        f'<option value="{value}">{escape(text)}</option>' for value, text in choices.items()
    )
    return (
        f'<label>{name.title()} <select name="{name}"><option value="">all</option>'
        f"{''.join(options)}</select></label>"
    )


def claims(notebooks: Mapping[str, NotebookNode]) -> str:
    titles = {chapter: title_of(each) for chapter, each in notebooks.items() if verdicts_in(each)}
    groups = [
        f'<tbody data-chapter="{chapter}"><tr><th colspan="3">{escape(title)}</th></tr>'
        + "".join(row(chapter, *found) for found in verdicts_in(notebooks[chapter]).items())
        + "</tbody>"
        for chapter, title in titles.items()
    ]
    filters = menu("chapter", titles) + menu("verdict", {v: v for v in markup.VERDICTS})
    head = "<thead><tr><th>Claim</th><th>Effect here</th><th>Verdict</th></tr></thead>"
    outcomes = outcomes_in(notebooks)
    return (
        f"Of {len(outcomes)} in all: {tally(outcomes)}.\n\n"
        f'<div class="claims"><form>{filters}<output></output></form>'
        f"<table>{head}{''.join(groups)}</table></div>"
    )
