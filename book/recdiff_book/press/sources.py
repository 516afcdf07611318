"""Finding the book's sources: here, in the checkout, or inside the installed package."""

import os
import shutil
from pathlib import Path
from typing import Any

import yaml

from recdiff_core.disk import PACKAGE
from recdiff_core.errors import require_known

BOOK_PACKAGE = Path(__file__).parents[1]
PACKAGED = BOOK_PACKAGE / "sources"


def root() -> Path:
    """The folder that holds `_toc.yml`, `book` and `notebooks`."""
    here = Path(os.environ.get("RECDIFF_BOOK") or Path.cwd())
    folders = (here, *here.parents, PACKAGE.parent)
    return next((f for f in folders if (f / "book" / "_static" / "recdiff.css").exists()), PACKAGED)


def config() -> dict[str, Any]:
    return yaml.safe_load((root() / "_config.yml").read_text(encoding="utf-8"))


def contents() -> dict[str, Any]:
    return yaml.safe_load((root() / "_toc.yml").read_text(encoding="utf-8"))


def pages() -> list[str]:
    """All but the front page, in the order of the table of contents."""
    return [entry["file"] for part in contents()["parts"] for entry in part["chapters"]]


def chapters() -> list[str]:
    """The chapters, in that order."""
    return [file.removeprefix("notebooks/") for file in pages() if file.startswith("notebooks/")]


def source(chapter: str) -> Path:
    require_known("chapter", chapter, chapters())
    return root() / "notebooks" / f"{chapter}.py"


def copy(folder: Path, *names: str) -> None:
    """Files or folders of the book. The copies are writable even if the installation is not."""
    here = root()
    for path in [path for name in names for path in (here / name, *(here / name).rglob("*"))]:
        is_program = path.suffix == ".pyc" or path.is_relative_to(here / "book" / "recdiff_book")
        if path.is_file() and not is_program:
            (target := folder / path.relative_to(here)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
