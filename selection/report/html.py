"""A report as a file. Its page is drawn by the same scripts as the dashboard's report."""

import base64
import hashlib
import re
from importlib.resources import files
from pathlib import Path

from sentsift.corpus.io.write import check_writable
from sentsift.errors import InputError
from sentsift.files import write_whole
from sentsift.selection.report.model import Report

PAGE = files("sentsift.selection.report") / "page"
SCRIPTS = "elements.js", "charts.js", "report.js"
STYLES = "theme.css", "report.css"

_START = """
const report = JSON.parse(document.getElementById("report").textContent);
document.querySelector("main").append(reportHeading(report), reportView(report));
"""


def check_report_file(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".json"):
        raise InputError(f"The format of {path} is not known. End its name in .html or .json.")
    check_writable(path)


def write_report(report: Report, path: Path) -> None:
    check_report_file(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(
        path, (report.model_dump_json(indent=2) if path.suffix.lower() == ".json" else page_of(report)).encode()
    )


def page_of(report: Report) -> str:
    script = re.sub(r"^import .*\n", "", _joined(SCRIPTS), flags=re.MULTILINE) + _START
    style, data = _joined(STYLES), report.model_dump_json().replace("<", "\\u003c")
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


def _joined(names: tuple[str, ...]) -> str:
    return "".join((PAGE / name).read_text(encoding="utf-8") for name in names)


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
