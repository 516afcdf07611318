"""List a dataclass's fields in the API reference, each with the comment that explains it."""

import inspect
import re
from dataclasses import is_dataclass
from typing import Any

from sphinx.application import Sphinx

COMMENTED_FIELD = re.compile(r"^    (\w+): .*?  # (.*)$", re.MULTILINE)


def add_fields(
    app: Sphinx, kind: str, name: str, documented: Any, options: Any, lines: list[str]
) -> None:
    if kind == "class" and is_dataclass(documented):
        lines.append("")
        for field, comment in COMMENTED_FIELD.findall(inspect.getsource(documented)):
            lines.append(f"- `{field}`: {comment}")
        lines.append("")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("autodoc-process-docstring", add_fields)
    return {"parallel_read_safe": True}
