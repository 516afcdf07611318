"""The rendered book as one PDF: its pages joined into one document, and printed by Chromium.

A browser sets it, so that the PDF has the site's own equations and a still of each stepper.
"""

import io
import os
import posixpath
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from bs4 import BeautifulSoup, Tag

from recdiff_book.press import sources
from recdiff_core.disk import write_atomically
from recdiff_core.errors import InputError, require
from recdiff_core.progress import note

JOINED = "book/joined.html"  # beside the front page, whose styles and scripts it takes
IS_READY = "!document.querySelector('.math:not(:has(mjx-container)), [aria-busy=true]')"
PATIENCE = 300_000  # milliseconds, for the equations and steppers of the whole book
PRINTED_AREA = {"width": 642, "height": 963}  # pixels: A4 inside the margins of print.css
SHRINK_TO_FIT = """(tables) => tables.forEach((table) => {
  const share = table.parentElement.clientWidth / table.offsetWidth;
  if (share < 1) table.style.zoom = 0.98 * share;
})"""


@contextmanager
def browser() -> Iterator[Any]:
    """The Chromium that CHROMIUM names, or the one on the path, or Playwright's own."""
    has_extra = find_spec("playwright") and find_spec("pypdf")
    require(has_extra, "a PDF needs the extra `pdf`: pip install playwright pypdf")
    from playwright.sync_api import Error, sync_playwright

    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as driver:
        try:
            chromium = driver.chromium.launch(executable_path=program)
        except Error:
            advice = "run `playwright install chromium`, or set CHROMIUM to a Chrome's path"
            raise InputError(f"a PDF needs Chromium, which did not start: {advice}") from None
        yield chromium


def require_browser() -> None:
    with browser():
        pass


def parts() -> list[tuple[str, list[str]]]:
    """Each part's caption and pages. The front page is a part without a caption."""
    toc = sources.contents()
    listed = [(p.get("caption", ""), [e["file"] for e in p["chapters"]]) for p in toc["parts"]]
    return [("", [toc["root"]]), *listed]


def anchor(page: str, fragment: str = "") -> str:
    """Pages repeat each other's ids, so in one document each id is prefixed by its page."""
    return f"{page.replace('/', '-')}-{fragment}".rstrip("-")


def parsed(html: Path, page: str) -> BeautifulSoup:
    return BeautifulSoup((html / f"{page}.html").read_text("utf-8"), "html.parser")


def article_of(html: Path, page: str) -> Tag:
    article: Any = parsed(html, page).article
    for unprinted in article.select(".headerlink, .toctree-wrapper, .taking-away, details.hide"):
        unprinted.decompose()
    for element in article.select("[id]:not([id^=stepper-])"):  # a stepper's script needs its id
        element["id"] = anchor(page, element["id"])
    for link in article.select("a[href]"):
        target = urlparse(link["href"])
        if target.scheme in ("", "data"):
            link["href"] = f"#{anchor(linked_page(page, target.path), target.fragment)}"
    article["id"] = anchor(page)
    return article


def linked_page(page: str, path: str) -> str:
    if not path.endswith(".html"):
        return page
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), path)).removesuffix(".html")


def title_page(articles: dict[str, Any]) -> str:
    """With the contents, whose page numbers are filled in after a first printing."""
    config, lines = sources.config(), []
    for caption, pages in parts()[1:]:
        lines.append(f'<p class="part">{escape(caption)}</p>')
        for page in pages:
            title = escape(articles[page].h1.get_text())
            lines.append(f'<a href="#{anchor(page)}"><span>{title}</span><output></output></a>')
    return (
        f'<div class="title-page"><p class="title">{escape(config["title"])}</p>'
        f"<p>{escape(config['author'])}, {config.get('copyright', '')}</p></div>"
        f'<nav class="book-contents"><p class="title">Contents</p>{"".join(lines)}</nav>'
    )


def joined(html: Path) -> str:
    articles = {page: article_of(html, page) for _, pages in parts() for page in pages}
    head = parsed(html, next(iter(articles))).head
    body = title_page(articles) + "".join(map(str, articles.values()))
    return (
        f'<!doctype html><html lang="en" data-content_root="../">{head}'
        f'<body class="joined"><div class="bd-content">{body}</div></body></html>'
    )


def printed(tab: Any) -> bytes:
    return tab.pdf(prefer_css_page_size=True, print_background=True, outline=True, tagged=True)


def page_numbers(pdf: bytes) -> dict[str, int]:
    """Of everything that a link points to."""
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(pdf))
    numbers = {
        name: reader.get_destination_page_number(place)
        for name, place in reader.named_destinations.items()
    }
    return {f"#{name.lstrip('/')}": n + 1 for name, n in numbers.items() if n is not None}


def write(html: Path, target: Path) -> Path:
    """`html` is the folder of the rendered book."""
    note("printing the PDF")
    source = html / JOINED
    write_atomically(source, joined(html).encode())
    try:
        with browser() as chromium:
            tab = chromium.new_page(viewport=PRINTED_AREA)
            tab.emulate_media(media="print")
            tab.goto(source.resolve().as_uri(), timeout=PATIENCE)
            tab.wait_for_function(IS_READY, timeout=PATIENCE)
            tab.eval_on_selector_all("table.table", SHRINK_TO_FIT)
            tab.eval_on_selector_all(
                ".book-contents a",
                "(links, pages) => links.forEach((a) => (a.lastChild.value = pages[a.hash]))",
                page_numbers(printed(tab)),
            )
            write_atomically(target, printed(tab))
    finally:
        source.unlink()
    return target
