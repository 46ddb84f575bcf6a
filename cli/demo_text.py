"""The demo's text: the docstrings of Python's standard library, which every machine has."""

import ast
import os
import random
import re
import sysconfig
import warnings
from collections import deque
from collections.abc import Iterator
from pathlib import Path

MODULES_BY_LABEL = {
    "networking": {"ftplib", "http", "imaplib", "ipaddress", "poplib", "smtplib", "socket", "socketserver", "ssl"},
    "dates": {"_pydatetime", "_strptime", "calendar", "datetime", "zoneinfo"},
    "numbers": {"_pydecimal", "fractions", "numbers", "random", "statistics"},
}
TEST_ROWS_PER_LABEL = 60
FEWEST_TEST_WORDS = 6

_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idlelib", "lib2to3", "encodings"}
_BLANK_LINE = re.compile(r"\n\s*\n")
_CAPITALISED_WORD = re.compile(r"[A-Z][a-z]* ")


def paragraphs() -> Iterator[str]:
    """Yield the prose of every docstring in the standard library, each paragraph as one line."""
    for path in _library_files():
        yield from _prose(path)


def labelled_sentences() -> list[dict[str, str]]:
    """A test set, in which a sentence has the label of the module that it comes from."""
    rows = []
    for label, modules in MODULES_BY_LABEL.items():
        paths = [path for path in _library_files() if _module_of(path) in modules]
        first_sentences = {paragraph.partition(". ")[0] for path in paths for paragraph in _prose(path)}
        texts = sorted(text for text in first_sentences if len(text.split()) >= FEWEST_TEST_WORDS)
        drawn = random.Random(0).sample(texts, min(len(texts), TEST_ROWS_PER_LABEL))
        rows += [{"text": text, "label": label} for text in drawn]
    return rows


def _module_of(path: Path) -> str:
    return path.relative_to(sysconfig.get_path("stdlib")).parts[0].removesuffix(".py")


def _prose(path: Path) -> Iterator[str]:
    for docstring in _docstrings(path):
        for paragraph in _BLANK_LINE.split(docstring):
            is_prose = _CAPITALISED_WORD.match(paragraph) and ">>>" not in paragraph
            if is_prose:
                yield " ".join(paragraph.split())


def _library_files() -> Iterator[Path]:
    """Yield the standard library's modules, in the same order on every run."""
    for folder, subfolders, names in os.walk(sysconfig.get_path("stdlib")):
        subfolders[:] = sorted(set(subfolders) - _SKIPPED_FOLDERS)  # os.walk enters those that are left in its list
        for name in sorted(names):
            if name.endswith(".py"):
                yield Path(folder, name)


def _docstrings(path: Path) -> Iterator[str]:
    """Yield the docstrings of a module, its classes and its functions. A file that cannot be parsed has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError):
        return
    pending: deque[ast.AST] = deque([module])
    while pending:
        node = pending.popleft()
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield ast.get_docstring(node) or ""
            pending.extend(node.body)
