"""The web widget in a notebook.

The kernel may be on another host than the browser, so the widget's own files travel with the summary, as its state.
"""

from __future__ import annotations

import functools
import importlib.util
import re
from pathlib import Path
from typing import Any

from . import _native

SITE = Path(__file__).with_name("site")
ROWS_SENT = 500
STATIC_IMPORT = re.compile(r"""\bfrom ['"]\./([\w.-]+)['"]""")


@functools.cache
def _scripts() -> dict[str, str]:
    """The text of `widget.js` and of all that it imports, by name."""
    scripts: dict[str, str] = {}
    pending = ["widget.js"]
    while pending:
        name = pending.pop()
        if name not in scripts:
            scripts[name] = (SITE / name).read_text(encoding="utf-8")
            pending += STATIC_IMPORT.findall(scripts[name])
    return scripts


@functools.cache
def _widget_class() -> Any:
    # Imported late, since a worker or a script has no use for them and they take a while to load.
    import anywidget
    import traitlets

    class SummaryWidget(anywidget.AnyWidget):
        _esm = Path(__file__).with_name("notebook.js").read_text(encoding="utf-8")
        scripts = traitlets.Dict(_scripts()).tag(sync=True)
        wasm = traitlets.Bytes((SITE / "tracedrop-widget_bg.wasm").read_bytes()).tag(sync=True)
        summary = traitlets.Unicode().tag(sync=True)
        baseline = traitlets.Unicode().tag(sync=True)

    return SummaryWidget


def bundle(text: str, run: _native.Run, baseline: _native.Run | None = None) -> dict[str, Any]:
    """What a notebook shows. `text` is what it keeps, and shows where there is no kernel."""
    if importlib.util.find_spec("anywidget") is None:
        return {"text/plain": text}
    widget = _widget_class()(summary=run.summary(ROWS_SENT), baseline=baseline.summary(ROWS_SENT) if baseline else "")
    view = {"version_major": 2, "version_minor": 1, "model_id": widget.model_id}
    return {"text/plain": text, "application/vnd.jupyter.widget-view+json": view}
