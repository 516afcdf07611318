import ast
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import jupytext
import pytest
from toys import has_ended

from recdiff_book.press import execute, parameters, sources

CODE = """
page.computed("answer", 2 * samples)
page.computed("rough", 0.5 + full / 100, tolerance=0.02)
page.timing("clock", __import__("time").time())
said = page.says("even", samples == 21, "as <b>ever</b>", "another")
page.verdict("claim", "reproduced", "It is 42", "42", said)
"""


def opening_of(path):
    """The first paragraph, as a reader sees it."""
    return jupytext.read(path).cells[0].outputs[0].data["text/markdown"]


def papermill(*arguments):
    command = [sys.executable, "-m", "papermill", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_pin_build_and_every_way_for_a_number_to_differ(small_book, recdiff):
    root = small_book(CODE)
    assert re.search(r"small +answer +- +42 +exact +new", recdiff("build").err)
    assert "small: unchanged" in recdiff("pin").err
    assert recdiff("build").status == 0

    front, chapter = (
        root / "_build/html" / name for name in ("book/index.html", "notebooks/small.html")
    )
    good = chapter.read_text()
    assert re.search(r'The answer is <span class="number computed"[^>]*>42</span>', good)
    assert "as &lt;b&gt;ever&lt;/b&gt;" in good and "Numbers from this cell" not in good
    assert (
        'small.html#claim-claim">It is 42' in front.read_text()
        and ">42</span>" in front.read_text()
    )
    assert "Of 1 in all: 1 reproduced." in front.read_text()
    loaded = re.findall(r'<(?:script|link|img)[^>]* (?:src|href)="([^"#?]+)', good)
    assert all(any(name in url for url in loaded) for name in ("mathjax", "recdiff.css"))
    assert all((chapter.parent / url).exists() for url in loaded)

    download = root / "_build/html/_sources/notebooks/small.ipynb"
    assert ">42</span>" in opening_of(download)
    assert papermill(download, "again.ipynb", "-p", "samples", 4).returncode == 0
    assert ">8</span>" in opening_of(root / "again.ipynb")
    assert ">42<" not in (root / "again.ipynb").read_text()

    file = root / "notebooks/small.numbers.json"
    pinned = json.loads(file.read_text())["numbers"]
    assert list(pinned) == ["answer", "rough", "even", "claim"]
    edits = {
        r"answer +43 +42 +exact +changed": {"answer": {"value": 43}},
        r"rough +0.53 +0.5 +0.02 +changed": {"rough": {"value": 0.53, "tolerance": 0.02}},
        r"rough .* 0.01 -> 0.02 +tolerance changed": {"rough": {"value": 0.5, "tolerance": 0.01}},
        r"even +false +true": {"even": {"value": False}},
        r"gone +1 +- +exact +missing": {"gone": {"value": 1}},
    }
    for row, edit in edits.items():
        file.write_text(json.dumps({"format": 1, "numbers": pinned | edit}))
        done = recdiff("build")
        assert done.status == 1 and re.search(row, done.err), done.err
    assert chapter.read_text() == good

    near = {"rough": {"value": 0.51, "tolerance": 0.02}}
    file.write_text(json.dumps({"format": 1, "numbers": pinned | near}))
    assert recdiff("pin").out == "Nothing has changed.\n"
    assert json.loads(file.read_text())["numbers"] == pinned | near

    (root / "book/bibliography.md").write_text("# Sources\n\n[a dead link](nowhere.md)\n")
    done = recdiff("build")
    assert done.status == 1 and "bibliography.md:3: WARNING" in done.err
    assert chapter.read_text() == good


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("1 / 0", "a cell failed with ZeroDivisionError"),
        ("", "{{answer}}, which no chapter defines"),
        ("page.computed('answer', 1)\n# %%\npage.computed('answer', 2)", "two numbers are named"),
    ],
)
def test_a_broken_chapter_fails_and_pins_nothing(small_book, recdiff, code, words):
    root = small_book(code)
    done = recdiff("pin")
    assert done.status == 1 and words in done.err
    assert not list(root.rglob("*.numbers.json"))


def test_what_makes_a_chapter_run_again(small_book, recdiff, monkeypatch, tmp_path):
    (module := tmp_path / "module").mkdir()
    monkeypatch.setattr(execute, "PACKAGE", module)
    small_book(CODE)
    prints = [execute.fingerprint("small")]
    for change in (
        lambda: small_book(CODE + "# a comment"),
        lambda: (module / "rules.py").write_text("pass"),
        lambda: (module / "record.json").write_text("{}"),
    ):
        change()
        prints.append(execute.fingerprint("small"))
    assert len(set(prints)) == 4
    assert "executing" in recdiff("build").err and "executing" not in recdiff("build").err
    monkeypatch.setenv("CI", "true")
    assert "executing" in recdiff("build").err


def test_run_leaves_a_notebook_a_page_and_a_comparison(small_book, recdiff):
    root = small_book(CODE)
    pins = '{"format": 1, "numbers": {"answer": {"value": 42}}}'
    (root / "notebooks/small.numbers.json").write_text(pins)
    done = recdiff("run", "small", "-p", "samples", 5, "-p", "full", "false", "--out", "mine")
    assert done.status == 0 and re.search(r"answer +42 +10 ", done.out)
    assert re.search(r"rough +- +0.5 ", (root / "mine/small.comparison.txt").read_text())
    assert ">10</span>" in opening_of(root / "mine/small.ipynb")
    assert "another" in (root / "mine/small-html/notebooks/small.html").read_text()
    assert (root / "notebooks/small.numbers.json").read_text() == pins
    assert not (root / "_build").exists()


def test_run_shows_what_other_parameters_moved_within_its_tolerance(small_book, recdiff):
    root = small_book('page.computed("answer", 0.5 + seed / 100, tolerance=0.02)')
    pins = '{"format": 1, "numbers": {"answer": {"value": 0.5, "tolerance": 0.02}}}'
    (root / "notebooks/small.numbers.json").write_text(pins)
    said = recdiff("run", "small", "-p", "seed", 1).out
    assert re.search(r"answer +0.5 +0.51 +0.02 +within tolerance", said) and "agrees" not in said


def test_build_of_one_chapter_executes_no_other(small_book, recdiff):
    root = small_book('page.setting("answer", 1)')
    (root / "notebooks/broken.py").write_text("1 / 0")
    toc = root / "_toc.yml"
    toc.write_text(toc.read_text().replace("[{file", "[{file: notebooks/broken}, {file"))
    done = recdiff("build", "small")
    assert done.status == 0 and "have not run: broken" in done.err
    assert (root / "_build/html/notebooks/small.html").exists()


@pytest.mark.parametrize(
    ("chapter", "name", "value", "words"),
    [
        ("injection", "loops", 10**9, "loops must be from 1 to 512"),
        ("method", "side", 5, "unknown side"),
        ("molecules", "temperature", -1, "temperature must be from 0.0 to 100.0"),
        ("horner", "example", "1,2,5000", "example must be from 0 to 4,095, not 5000"),
        ("horner", "scale", "paper", "about 10 hours of one core: add --yes"),
    ],
)
def test_a_limit_is_met_before_any_kernel_starts(chapter, name, value, words, recdiff, monkeypatch):
    monkeypatch.delattr(execute.papermill, "execute_notebook")
    assert recdiff("run", chapter, "-p", name, value).refused(words)


def test_the_kernel_does_not_outlive_a_killed_run(small_book):
    root = small_book(
        'import os, time\nprint(os.getpid(), file=open("pid", "w"), flush=True)\ntime.sleep(600)'
    )
    with subprocess.Popen([sys.executable, "-m", "recdiff_book", "run", "small"]) as run:
        while run.poll() is None and not (list(root.glob("pid")) and (root / "pid").read_text()):
            time.sleep(0.1)
        run.kill()
    assert has_ended(int((root / "pid").read_text()))


def test_run_lists_and_checks_parameters(small_book, recdiff):
    small_book(CODE)
    assert re.search(
        r'samples +21 +evaluates: label = "a=b"', recdiff("run", "small", "--list").out
    )
    assert recdiff("run", "smal").refused("did you mean 'small'")
    assert recdiff("run", "small", "-p", "sample", 3).refused("did you mean 'samples'")
    assert recdiff("run", "small", "-p", "samples", "3.5").refused("whole number", "3.5")
    assert recdiff("run", "small", "-p", "full", "maybe").refused("true or false")
    assert recdiff("run", "small", "-p", "scale", "quik").refused("did you mean 'quick'")
    assert recdiff("run", "small", "-p", "seed", 1, "-p", "seed", 2).refused("twice")
    assert recdiff("run", "small", "-p", "samples", -1).refused("samples must be from 1 to")


def test_run_does_not_start_long_training_unasked(recdiff, monkeypatch):
    monkeypatch.setattr("recdiff_core.runs.grid.wall_seconds", lambda works: 7200)
    assert recdiff("run", "method", "-p", "scale", "paper").refused("about 2 hours", "--yes")


def test_plain_papermill_fills_in_prose_that_comes_before_its_numbers(small_book):
    root = small_book('page.prose("Twice is {{answer}}.")\n# %%\n' + CODE)
    jupytext.write(jupytext.read(root / "notebooks/small.py"), root / "in.ipynb")
    assert papermill("in.ipynb", "out.ipynb", "-p", "samples", 4).returncode == 0
    outputs = [
        o for cell in jupytext.read(root / "out.ipynb").cells for o in cell.get("outputs", ())
    ]
    assert re.fullmatch(r"Twice is <span[^>]*>8</span>\.", outputs[0].data["text/markdown"])


def test_without_the_data_a_chapter_shows_what_is_pinned_and_says_so(
    small_book, recdiff, monkeypatch
):
    root = small_book(
        "n, show = page.from_data('small', 'sudoku', lambda: 1 / 0)\nshow('answer', n)"
    )
    pins = {"data.sudoku": {"value": 7}, "answer": {"value": 7}}
    (root / "notebooks/small.numbers.json").write_text(json.dumps({"format": 1, "numbers": pins}))
    monkeypatch.setenv("RECDIFF_DATA", str(root / "nothing"))
    monkeypatch.delenv("RECDIFF_REQUIRE_DATA", raising=False)
    assert recdiff("pin").out == "Nothing has changed.\n"
    executed = (root / "_build/executed/small.ipynb").read_text()
    assert "recdiff data fetch sudoku" in executed and "number recorded" in executed
    monkeypatch.setenv("RECDIFF_REQUIRE_DATA", "1")
    assert recdiff("pin").status == 2


def test_every_chapter_is_in_the_book_and_takes_the_common_parameters():
    assert {path.stem for path in Path(sources.root(), "notebooks").glob("*.py")} == set(
        sources.chapters()
    )
    for chapter in sources.chapters():
        declared = parameters.declared(chapter)
        assert {"scale", "seed", "samples", "full"} < set(declared)
        assert all(p.meaning.startswith(("evaluates", "retrains")) for p in declared.values())
        numbers = [p for name, p in declared.items() if type(p.default) in (int, float, list)]
        unlimited = [p for p in numbers if not parameters.limit_in(p.meaning)]
        assert all(p in (declared["seed"], declared["samples"]) for p in unlimited), chapter


@pytest.mark.parametrize("chapter", sources.chapters())
def test_no_markdown_cell_holds_a_number(chapter):
    """JupyterLab would show its name, and no re-run could change that."""
    cells = parameters.read_chapter(chapter).cells
    assert not [c.source for c in cells if c.cell_type == "markdown" and "{{" in c.source]


@pytest.mark.parametrize("chapter", sources.chapters())
def test_a_numbered_figure_or_table_is_there_whatever_the_parameters(chapter):
    """The prose refers to it always, and would fail without it."""
    tree = ast.parse(sources.source(chapter).read_text("utf-8"))
    branches = [node for node in ast.walk(tree) if isinstance(node, ast.If)]
    calls = [node for b in branches for node in ast.walk(b) if isinstance(node, ast.Call)]
    shown = [call for call in calls if ast.unparse(call.func) in ("page.figure", "page.table")]
    assert not [call.lineno for call in shown if any(k.arg == "name" for k in call.keywords)]
