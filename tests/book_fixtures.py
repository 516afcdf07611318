"""Fixtures for tests of the book: a small one, the installed wheel, and a browser."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
HEADER = (CHECKOUT / "notebooks" / "method.py").read_text().partition("# %%")[0]
TOC = """
format: jb-book
root: book/index
parts:
  - chapters: [{file: notebooks/small}, {file: book/bibliography}]
"""
OPENING = """
# %% [markdown]
# # Small
#
# The answer is {{answer}}, and $x^2$ is maths.

# %% tags=["parameters"]
scale = "book"  # retrains
seed = 0  # evaluates
samples = 21  # evaluates: label = "a=b"
full = False  # evaluates

# %%
from recdiff_book.paper import page

page.begin(scale, full, seed, samples)
"""


@pytest.fixture
def small_book(tmp_path, monkeypatch):
    """The real configuration around one chapter, whose last cell is given."""
    root = tmp_path / "a book"
    shutil.copytree(
        CHECKOUT / "book", root / "book", ignore=shutil.ignore_patterns("reference", "recdiff_book")
    )
    shutil.copy(CHECKOUT / "_config.yml", root)
    (root / "_toc.yml").write_text(TOC)
    (root / "book" / "index.md").write_text(
        "# Front\n\nIt is {{small.answer}}.\n\n<!-- claims -->\n"
    )
    (root / "notebooks").mkdir()
    monkeypatch.chdir(root)

    def write(code):
        (root / "notebooks" / "small.py").write_text(HEADER.strip() + "\n" + OPENING + code)
        return root

    return write


@pytest.fixture
def installed(tmp_path, request):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=request.config.rootpath, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    return tmp_path / "site"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("needs chromium on the path, or CHROMIUM")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file. Any error in the console, or request to elsewhere, fails the test."""
    page, complaints = browser.new_page(), []
    page.route("http*://**", lambda route: (complaints.append(route.request.url), route.abort()))
    page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))

    def open_file(path):
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert complaints == []


@pytest.fixture
def shown(visit, tmp_path):
    """Opens a stepper's frozen copy."""

    def show(widget):
        (tmp_path / "page.html").write_text(widget.page("A stepper"))
        page = visit(tmp_path / "page.html")
        page.wait_for_selector(".stepper")
        return page

    return show
