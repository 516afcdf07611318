"""One JavaScript view, shown as a live widget or from a frozen copy of the widget's traits."""

import json
import uuid
from base64 import b64encode
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import traitlets
from anywidget import AnyWidget

HERE = Path(__file__).parent
FROZEN = """<div id="{id}"></div><style>{css}</style><script type="module">
const state = {state}, listeners = {{}};
const model = {{
  frozen: true,
  get: (name) => state[name],
  set(name, value) {{ state[name] = value; listeners[`change:${{name}}`]?.forEach((f) => f()); }},
  on: (event, f) => (listeners[event] ??= []).push(f),
  save_changes() {{}},
}};
const view = await import(URL.createObjectURL(new Blob([{module}], {{ type: "text/javascript" }})));
view.default.render({{ model, el: document.getElementById("{id}") }});
</script>"""
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<body style="font-family: sans-serif; max-width: 60em; margin: auto; padding: 1em">{body}</body>
</html>"""


def module(*files: str) -> str:
    return "\n".join((HERE / f"{name}.js").read_text("utf-8") for name in ("controls", *files))


def literal(value: Any) -> str:
    """JSON that no string inside it can use to end the script."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def packed(weights: Mapping[str, np.ndarray]) -> dict[str, str]:
    """For `unpacked` in weights.js."""
    return {name: b64encode(W.astype("<f4").tobytes()).decode() for name, W in weights.items()}


class Stepper(AnyWidget):
    _esm: Any
    _css = (HERE / "stepper.css").read_text("utf-8")
    step = traitlets.Int(0).tag(sync=True)
    playing = traitlets.Bool(False).tag(sync=True)

    def html(self) -> str:
        """The stepper as it is now, for any page. It needs no kernel and no network."""
        state = {name: value for name, value in self.get_state().items() if name[0] != "_"}
        parts = {"state": literal(state), "module": literal(self._esm), "css": self._css}
        return FROZEN.format(id=f"stepper-{uuid.uuid4().hex}", **parts)

    def page(self, title: str) -> str:
        """`html` as a document of its own."""
        return PAGE.format(title=escape(title), body=self.html())

    def __repr__(self) -> str:
        return f"{type(self).__name__}(step={self.step})"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return data | {"text/html": self.html()}, metadata
