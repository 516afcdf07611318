import ast
import inspect
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from recdiff_book.cli import recdiff
from recdiff_book.experiments.pretrained import MODELS
from recdiff_book.press import pins, sources
from recdiff_core.errors import MissingData
from recdiff_core.tasks.prose import Encoder

MANUAL = Path(__file__).parents[2] / "book" / "reference"


def test_the_python_examples_run_from_the_wheel_and_the_model_learns(installed, tmp_path):
    printed, environment = [], os.environ | {"PYTHONPATH": str(installed)}
    for code in re.findall(r"```python\n(.*?)```", (MANUAL / "python.md").read_text(), re.S):
        (script := tmp_path / "example.py").write_text(code)
        command = [sys.executable, script]
        printed.append(subprocess.check_output(command, cwd=tmp_path, env=environment, text=True))
    del printed[0]  # which wrote the data
    assert float(printed[0].split()[0]) > 0.9 and "95% interval" in printed[0]
    assert "pass 2, committed" in (tmp_path / "steps.html").read_text()
    assert printed[1].startswith("3.434") and "UNMATCHED in batch" in printed[2]
    assert printed[-3] == "[['a', 'b', 'x'], ['c']]\n"
    assert printed[-2].startswith("[5 3 4 6 7 8 9 1 2") and "True" in printed[-2]
    assert "'search': 100" in printed[-1]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (MANUAL / "your-own.md").read_text(), re.S)


def run_briefly(line, recdiff):
    """One line of the manual's shell, with little training and few examples."""
    command, _, rest = line.partition(" | ")
    words = shlex.split(command)[1:]
    briefly = {"fit": "--steps 10", "loops": "--steps 2 --width 16 --seeds 2", "score": "--limit 2"}
    done = recdiff(*words, *briefly.get(words[0], "").split())
    assert done.status == 0 and done.out, done
    if rest:
        subprocess.run(rest, shell=True, input=done.out, text=True, check=True)
    return done.out


def test_the_examples_for_a_readers_own_files_run(recdiff, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("recdiff_core.runs.grid.cores", lambda: 1)
    monkeypatch.setattr("recdiff_core.tools.looping.MASKINGS", 1)
    words = re.findall("[a-z]+", (MANUAL / "commands.md").read_text())
    runs, report = blocks("text")
    files = {"words.txt": "\n".join(words), "mine.py": blocks("python")[0], "runs.csv": runs}
    for name, content in files.items():
        Path(name).write_text(content)
    lines = [line for line in "".join(blocks("bash")).splitlines() if "hf:" not in line]
    printed = [run_briefly(line, recdiff) for line in lines]
    assert all(word.startswith("re") for word in printed[2].split())
    assert json.loads(printed[4].splitlines()[-1])["rule"] == "mine.py:unswayed"
    assert "looped less single" in printed[-5] and printed[-4] == report
    assert printed[-3] == printed[-2] and printed[-2].startswith("Proved")
    assert int(printed[-1]) == (123456789123456789 + 2**64 - 1) % (2**64 + 13)
    assert Path("steps.html").exists() and Path("sudoku-loops.png").exists()


def test_the_examples_for_a_pretrained_model_run(recdiff, tmp_path, monkeypatch):
    try:
        model = Encoder(name=MODELS["DistilBERT"]).build()
    except MissingData as missing:
        if missing.is_required:
            raise
        pytest.skip(str(missing))
    monkeypatch.setattr("recdiff_core.models.pretrained.load", lambda name: model)  # no network
    monkeypatch.chdir(tmp_path)
    Path("prose.txt").write_text("It rained all day, so we stayed at home and read our books. " * 9)
    lines = [line for line in "".join(blocks("bash")).splitlines() if "hf:" in line]
    samples, scores = (run_briefly(line, recdiff) for line in lines)
    assert len(re.findall(r"^the ?\S+ sat on the ?\S+ ?\.$", samples, re.M)) == 3
    assert [line.split()[0] for line in scores.splitlines()] == ["rule", "confidence", "dilated"]


def test_the_maintainers_example_prints_an_accuracy(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (MANUAL / "maintaining.md").read_text(), re.S)
    exec(code.replace("steps=300", "steps=3"), {"__name__": "__main__"})
    assert 0 <= float(capsys.readouterr().out) < 0.1


def names_used(chapter):
    """Pairs of one of our modules and a name that the chapter takes from it."""
    nodes, modules = list(ast.walk(ast.parse(sources.source(chapter).read_text()))), {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("recdiff"):
            for name in node.names:
                value = getattr(__import__(node.module, fromlist=[name.name]), name.name)
                if inspect.ismodule(value):
                    modules[name.asname or name.name] = value.__name__
                else:
                    yield node.module, name.name
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules:
            yield modules[node.value.id], node.attr


def is_documented(module, name):
    python, chapters = ((MANUAL / page).read_text() for page in ("python.md", "chapters.md"))
    if module == "recdiff_core.api" or module.startswith("recdiff_book.experiments."):
        return True
    if module.startswith("recdiff_book.steppers."):
        return f"`{name}(" in python
    if module == "recdiff_book.paper.page":
        return bool(re.search(rf"`{name}[(`]", chapters))
    row = re.escape(module.removeprefix("recdiff_core."))
    return bool(re.search(rf"^\| `{row}` \|.*`{name}`", python, re.M))


@pytest.mark.parametrize("chapter", sources.chapters())
def test_a_chapter_imports_only_documented_names(chapter):
    used = set(names_used(chapter))
    assert len(used) > 10 and [pair for pair in used if not is_documented(*pair)] == []


def test_every_command_is_in_the_manual():
    def leaves(command, path):
        if not isinstance(command, click.Group):
            return [path]
        return [
            leaf for name, sub in command.commands.items() for leaf in leaves(sub, f"{path} {name}")
        ]

    text = (MANUAL / "commands.md").read_text()
    assert [leaf for leaf in leaves(recdiff, "recdiff") if leaf not in text] == []


@pytest.mark.parametrize(
    ("chapter", "name", "text"),
    [
        ("transfer", "16-45.mean", "{:.0%} of the public 16×16"),
        ("transfer", "25-45.mean", "only {:.0%} of the hardest 25×25"),
        ("pretrained", "headline.confidence", "loses {:.2f} bits a token"),
        ("pretrained", "headline.dilated", "and {:.2f} if it spaces"),
        ("horner", "sweep.parameters", "{:,} parameters"),
        ("proofs", "refuted", "refutes {} checkpoints"),
        ("saturation", "satnet.singles", "solve {:.0%} of SATNet"),
        ("saturation", "hard.singles", "solve {:.1%} of its replacement"),
    ],
)
def test_the_readme_repeats_the_pinned_numbers(chapter, name, text):
    readme = " ".join((MANUAL.parents[1] / "README.md").read_text().split())
    assert text.format(pins.read(chapter)[name].value) in readme
