"""A report as a file. The HTML page holds the report's JSON, and draws it with the same scripts as the dashboard."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from sentsift.corpus.io.write import check_writable
from sentsift.errors import InputError
from sentsift.files import write_whole

PAGE = files("sentsift.selection.report") / "page"
SCRIPTS = ("elements.js", "charts.js", "report.js")
"""They are joined into one script, so each comes after those that it imports, and no two may declare one name."""
STYLES = ("theme.css", "report.css")

_IMPORT_LINE = re.compile(r"^import .*\n", re.MULTILINE)
_DRAW_REPORT = """
const report = JSON.parse(document.getElementById("report").textContent);
document.querySelector("main").append(reportHeading(report), reportView(report));
"""


def check_report_file(path: Path) -> None:
    """Refuse a path that a report could not be written to."""
    if path.suffix.lower() not in (".html", ".json"):
        raise InputError(f"The format of {path} is not known. End its name in .html or .json.")
    check_writable(path)


def write_report(report: BaseModel, path: Path) -> None:
    check_report_file(path)
    as_json = path.suffix.lower() == ".json"
    content = report.model_dump_json(indent=2) if as_json else _page(report.model_dump_json())
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content.encode())


def _page(report_json: str) -> str:
    script = _IMPORT_LINE.sub("", _joined(SCRIPTS)) + _DRAW_REPORT
    style = _joined(STYLES)
    data = report_json.replace("<", "\\u003c")  # so that no text can close the element that holds it
    policy = f"default-src 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'; base-uri 'none'"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>sentsift report</title>
<style>{style}</style>
<main class="standalone"><noscript>This report draws itself with a script. Open it in a browser.</noscript></main>
<script type="application/json" id="report">{data}</script>
<script type="module">{script}</script>
</html>
"""


def _joined(names: Sequence[str]) -> str:
    return "".join((PAGE / name).read_text(encoding="utf-8") for name in names)


def _hash(text: str) -> str:
    """By its hash, the Content-Security-Policy allows this inline script or style and no other."""
    digest = hashlib.sha256(text.encode()).digest()
    return "sha256-" + base64.b64encode(digest).decode()
