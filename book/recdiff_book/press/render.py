"""Rendering executed chapters with Jupyter Book. The old HTML stays until the new is whole."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from recdiff_book.paper import markup
from recdiff_book.press import prose, sources, taking_away
from recdiff_book.press.execute import shown_in
from recdiff_book.press.ledger import claims, outcomes_in, tally
from recdiff_core.disk import writing
from recdiff_core.errors import CheckFailed, require
from recdiff_core.progress import note

CLAIMS, TALLY, SOLVER, CITE = (f"<!-- {name} -->" for name in ("claims", "tally", "solver", "cite"))
FIGURE = re.compile(r"<!-- figure (\w+)\.([\w-]+) -->")  # of a chapter, by its name
WIDGET = "application/vnd.jupyter.widget-view+json"
NO_WIDGET = (
    '<div class="admonition note"><p>A widget belongs here. It needs a running kernel, so open this'
    " chapter as a notebook to use it.</p></div>"
)
JUPYTER_BOOK = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]


def outputs_of(notebook: NotebookNode) -> list[dict[str, str]]:
    """Each rich output, by MIME type."""
    return [o.data for cell in notebook.cells for o in cell.get("outputs", ()) if "data" in o]


def for_sphinx(chapter: str, notebook: NotebookNode, alone: bool) -> NotebookNode:
    page = prose.as_markdown(notebook, shown_in(notebook))
    for output in outputs_of(page):
        if WIDGET in output and "text/html" not in output:  # a stepper has a frozen copy there
            note(f"{chapter}: an ipywidget cannot work on a page, so a note stands in its place")
            output["text/html"] = NO_WIDGET
    has_manual = not alone and taking_away.MANUAL in sources.pages()
    page.cells.append(new_markdown_cell(taking_away.links(chapter, has_manual)))
    return page


def borrowed_figure(notebooks: Mapping[str, NotebookNode], chapter: str, name: str) -> str:
    """A chapter's figure without its caption, as a link to where it is explained."""
    require(chapter in notebooks, f"a page asks for a figure of {chapter}, which is no chapter")
    pattern = re.compile(f'<figure class="plot" id="figure-{name}"><div>(<img [^>]*>)')
    matches = (pattern.match(o.get("text/html", "")) for o in outputs_of(notebooks[chapter]))
    if not (found := next(filter(None, matches), None)):
        raise CheckFailed(f"a page asks for the figure {name}, which {chapter} does not draw")
    link = f"../notebooks/{chapter}.html#figure-{name}"
    return f'<figure class="plot"><a href="{link}">{found[1]}</a></figure>'


def stage(notebooks: Mapping[str, NotebookNode], folder: Path, alone: bool) -> None:
    """Copy the sources, with the chapters executed and each `{{chapter.name}}` filled in."""
    sources.copy(folder, "_config.yml", "_toc.yml", "book")
    (folder / "notebooks").mkdir()
    for chapter, notebook in notebooks.items():
        path = folder / "notebooks" / f"{chapter}.ipynb"
        nbformat.write(for_sphinx(chapter, notebook, alone), path)
    if alone:
        first, *others = [*(f"notebooks/{chapter}" for chapter in notebooks), "book/bibliography"]
        toc = {"format": "jb-book", "root": first, "chapters": [{"file": file} for file in others]}
        (folder / "_toc.yml").write_text(yaml.dump(toc))
        return
    shown = {
        f"{chapter}.{name}": entry | {"text": entry["text"].replace("{{", f"{{{{{chapter}.")}
        for chapter, notebook in notebooks.items()
        for name, entry in shown_in(notebook).items()
    }
    parts = {
        CLAIMS: claims(notebooks),
        TALLY: tally(outcomes_in(notebooks)),
        CITE: taking_away.citation(),
    }
    for page in (folder / "book").glob("*.md"):  # not the manual, which explains the syntax
        text = markup.fill(page.read_text(encoding="utf-8"), shown)
        text = FIGURE.sub(lambda asked: borrowed_figure(notebooks, *asked.groups()), text)
        if SOLVER in text:
            from recdiff_book.steppers.cover import CoverStepper  # which needs torch

            text = text.replace(SOLVER, f"```{{raw}} html\n{CoverStepper().html()}\n```")
        for marker, part in parts.items():
            text = text.replace(marker, part)
        page.write_text(text, encoding="utf-8")


def offer_download(notebook: NotebookNode, path: Path) -> None:
    """In place of Sphinx's copy, whose prose is fixed. Nothing in this one survives a re-run."""
    metadata = {name: value for name, value in notebook.metadata.items() if name != "recdiff"}
    nbformat.write(nbformat.from_dict({**notebook, "metadata": metadata}), path)


def render(notebooks: Mapping[str, NotebookNode], html: Path, alone: bool = False) -> Path:
    """Write the book to `html`, or some chapters `alone`, whose links to the rest are dead."""
    html.parent.mkdir(parents=True, exist_ok=True)
    with writing(html), tempfile.TemporaryDirectory(prefix="draft-", dir=html.parent) as scratch:
        folder = Path(scratch)
        stage(notebooks, folder, alone)
        strict = [] if alone else ["-W", "--keep-going"]
        command = [*JUPYTER_BOOK, "build", scratch, "--all", "-q", *strict]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        made = folder / "_build" / "html"
        pages = [made / "notebooks" / f"{chapter}.html" for chapter in notebooks]
        if done.returncode or not all(page.exists() for page in pages):
            log = re.sub(r"\x1b\[[\d;]*m", "", done.stderr).replace(f"{folder.resolve()}/", "")
            complaints = [line for line in log.splitlines() if re.search("WARNING|ERROR", line)]
            raise CheckFailed(
                "rendering failed:\n" + "\n".join(complaints or log.splitlines()[-5:])
            )
        for chapter, notebook in notebooks.items():
            download = made / "_sources" / "notebooks" / f"{chapter}.ipynb"
            offer_download(notebook, download)
            shutil.copyfile(sources.source(chapter), download.with_suffix(".py"))
        if html.exists():
            html.rename(folder / "old")
        made.rename(html)
    return html / "index.html"
