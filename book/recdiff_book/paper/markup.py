"""The HTML of numbers, tables and verdicts, shared by the chapters and the pages around them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from recdiff_core.errors import CheckFailed

Shown = Mapping[str, Mapping[str, Any]]  # name: {"text", "kind", "value", "tolerance", ...}

PLACEHOLDER = re.compile(r"\{\{([\w.-]+)\}\}")
PROSE = "recdiff-prose"  # the key of an output's metadata that holds its text, not yet filled in
KINDS = {
    "computed": "Computed while this page was built",
    "recorded": "Read from a stored record",
    "timing": "A timing: it depends on the machine and is not pinned",
    "quoted": "Quoted from the cited source",
}
VERDICTS = ("reproduced", "corrected", "not reproduced", "inconclusive at this scale", "not tested")


def fill(text: str, shown: Shown, pending: str | None = None) -> str:
    """Replace each `{{name}}` by that number, marked with its kind, or by that wording.

    A name that is not known yet is an error, unless `pending` says what to show meanwhile.
    """

    def one(match: re.Match[str]) -> str:
        if match[1] not in shown:
            if pending is not None:
                return pending
            raise CheckFailed(f"the text uses {match[0]}, which no chapter defines")
        entry = shown[match[1]]
        if entry["kind"] == "reference":
            return f'<a class="cross-reference" href="#{entry["anchor"]}">{entry["text"]}</a>'
        if entry["kind"] not in KINDS:
            return fill(escape(entry["text"], quote=False), shown, pending)
        title = KINDS[entry["kind"]] + (f", ±{t:g}" if (t := entry.get("tolerance")) else "")
        return (
            f'<span class="number {entry["kind"]}" title="{title}">{escape(entry["text"])}</span>'
        )

    return PLACEHOLDER.sub(one, text)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """From cells that are HTML already."""
    head = "".join(f"<th>{cell}</th>" for cell in header)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    inner = f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
    return f'<div class="results"><table class="table">{inner}</table></div>'


def badge(verdict: str) -> str:
    return f'<span class="badge-verdict {verdict.replace(" ", "-")}">{verdict}</span>'
