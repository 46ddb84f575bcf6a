"""No message that can reach the page names a flag or a route, which the page has no control for."""

import ast
import re

import toys

SPOKEN_TO_THE_PAGE = [
    "corpus/io/*.py",
    "corpus/io/formats/*.py",
    "corpus/labels.py",
    "indexer/search/scope.py",
    "labelling/answers.py",
    "labelling/plans.py",
    "labelling/project.py",
    "selection/exclusion_room.py",
    "selection/modes/*.py",
    "selection/record_rows.py",
    "selection/report/*.py",
    "selection/request.py",
    "selection/retrieval/*.py",
    "selection/rows.py",
    "selection/shortfall.py",
    "selection/summary.py",
    "selection/task.py",
    "selection/teaching.py",
    "selection/training_data.py",
    "service/errors.py",
    "service/exports/exporter.py",
    "service/operations/*.py",
    "service/projects.py",
    "service/request_limits.py",
]
WRITES_FILES = "corpus/io/shards.py"
FLAG_OR_ROUTE = re.compile(r"(?<![\w-])--[a-z]|/v1/|/docs")


def messages_in(node):
    """Every string but the docstrings, with an X for each value that is put into one."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from messages_in(child)


def test_every_remedy_is_reworded_and_the_readers_own_text_is_not(page, server):
    paths = {path for pattern in SPOKEN_TO_THE_PAGE for path in toys.ROOT.glob(pattern)} - {toys.ROOT / WRITES_FILES}
    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in paths]
    messages = [message for tree in trees for message in messages_in(tree) if FLAG_OR_ROUTE.search(message)]
    assert len(messages) > 50
    page.goto(server.url)
    reword = "async (messages) => messages.map((await import('./static/calls/page-words.js')).inPageWords)"
    assert [message for message in page.evaluate(reword, messages) if FLAG_OR_ROUTE.search(message)] == []
    assert page.evaluate(reword, ['"--size" is no label. Raise --size.']) == ['"--size" is no label. Raise “Rows”.']
