"""Writes the passages that the search page looks through.

Sphinx's own index drops numbers, and its excerpts show TeX and need a web server.
"""

import json
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag

PASSAGES = "h1, h2, h3, p, figcaption, tr, dt"
NOT_PROSE = "script, style, summary, form, div.math, .headerlink, .taking-away, .toctree-wrapper"


def text_of(passage: Tag) -> str:
    cells = passage.find_all(["td", "th"]) or [passage]
    return " · ".join(filter(None, (" ".join(cell.get_text().split()) for cell in cells)))


def passages_of(path: Path) -> tuple[str, list[tuple[str, str]]]:
    """A page's title, and each of its passages with the anchor that is nearest to it."""
    article = BeautifulSoup(path.read_text("utf-8"), "html.parser").article
    for element in article.select(NOT_PROSE):
        element.decompose()
    outermost = [each for each in article.select(PASSAGES) if not each.find_parent("tr")]
    anchors = (each.find_parent(id=True) or {"id": ""} for each in outermost)
    found = [(at["id"], text_of(each)) for at, each in zip(anchors, outermost, strict=True)]
    return text_of(article.h1) if article.h1 else path.stem, found


def write_passages(app: Any, error: Exception | None) -> None:
    if error is None and app.builder.name == "html":
        in_order = app.env.collect_relations()
        pages = {name: passages_of(Path(app.outdir, f"{name}.html")) for name in in_order}
        Path(app.outdir, "passages.js").write_text(f"const PAGES = {json.dumps(pages)};")


def setup(app: Any) -> None:
    app.connect("build-finished", write_passages)
