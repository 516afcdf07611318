"""The PDF, the links to a chapter's source, and the citation."""

import re
from pathlib import Path

import pytest
import yaml

from recdiff_book.press import sources, taking_away

ROOT = Path(__file__).parents[2]
CODE = """
import ipywidgets
from recdiff_book.steppers.horner import HornerStepper

page.computed("answer", 2 * samples)
page.table(range(12), [[123456.789 + i for i in range(12)]], "Wide.", name="wide")
page.verdict("claim", "reproduced", "It is 42", "42", "{{answer}}")
display(HornerStepper(5, 6, 7), ipywidgets.IntSlider())
"a line of code that goes on, and on, and on, and on, and on, and on, and on, and on, and on, and \
on, and on, and on to its-very-end";
"""


def test_the_pdf_has_all_of_every_page(small_book, recdiff):
    pypdf = pytest.importorskip("pypdf")
    root = small_book(CODE)
    recdiff("pin")
    done = recdiff("build", "--pdf")
    if "needs Chromium" in done.err:
        pytest.skip(done.err)
    assert done.status == 0 and "an ipywidget cannot work on a page" in done.err

    reader = pypdf.PdfReader(root / done.out.split()[-1])
    pages = [" ".join(page.extract_text().split()) for page in reader.pages]
    number = int(re.search(r"Small (\d+)", pages[1])[1])
    chapter = " ".join(pages[number - 1 :])
    assert chapter.removeprefix(f"{number} ").startswith("Small")  # after the page's own number
    assert "The answer is 42" in chapter and "x^2" not in chapter
    assert "123467.789" in chapter and "its-very-end" in chapter
    assert "The cell's product is 2" in chapter and "Reset" not in chapter
    assert "A widget belongs here" in chapter and "IntSlider(value" not in chapter
    assert "Small" in [item.title for item in reader.outline if not isinstance(item, list)]
    assert not (root / "_build/html/book/joined.html").exists()


def test_a_pdf_that_cannot_be_made_is_refused_before_the_build(small_book, recdiff, monkeypatch):
    pytest.importorskip("playwright")
    small_book("1 / 0")
    assert recdiff("build", "small", "--pdf").refused("whole book")
    monkeypatch.setenv("CHROMIUM", "no-such-program")
    assert recdiff("build", "--pdf").refused("playwright install chromium")


def test_the_repositorys_url_is_one_setting(small_book):
    config = small_book("") / "_config.yml"
    assert "http" not in taking_away.links("small", has_manual=True) + taking_away.citation()
    url = "https://example.org/some/book"
    config.write_text(config.read_text().replace('url: ""', f"url: {url}.git"))
    links = taking_away.links("small", has_manual=True)
    assert f"({url}/blob/main/notebooks/small.py)" in links and url in taking_away.citation()
    assert "git/https%3A%2F%2Fexample.org%2Fsome%2Fbook/main?urlpath=lab%2Ftree%2Fnote" in links


def test_the_citation_file_agrees_with_the_book():
    cited, config = yaml.safe_load((ROOT / "CITATION.cff").read_text()), sources.config()
    assert (cited["title"], cited["authors"]) == (config["title"], [{"name": config["author"]}])
    assert f'"recdiff {cited["version"]}"' in taking_away.citation()
