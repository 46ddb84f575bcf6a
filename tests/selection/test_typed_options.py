"""A type checker knows the options of a bank's and a client's methods."""

import re
import subprocess
import sys

import toys

from sentsift import Request
from sentsift.corpus.options import ExclusionOptions
from sentsift.selection.selector import SelectKeywords
from sentsift.selection.teachers.options import LlmOptions

PROGRAM = """
import sentsift

bank = sentsift.Bank.open("bank")
client = sentsift.Client("http://127.0.0.1:8000")
selection = bank.select("train.csv", 5, min_words=6, text_field="review", teacher="head")

bank.select("train.csv", 5, min_wrods=6)
bank.report(selection, txet_field="review")
client.export("train.csv", 5, out="rows.csv", sorce="news")
sentsift.Bank.build("corpus", "bank", spilt=True)
sentsift.Bank.from_texts(["a text"], "bank", ecnoder="encoder")
sentsift.Bank.reindex("bank", idnex="ivf")
"""


def test_the_keywords_of_select_are_the_fields_that_are_not_its_parameters():
    fields = {*Request.model_fields, *ExclusionOptions.model_fields, *LlmOptions.model_fields, "label_names"}
    assert set(SelectKeywords.__annotations__) == fields - {"examples", "size", "exclude", "teacher"}


def test_mypy_catches_each_misspelt_option_and_nothing_else(tmp_path):
    # Leaving the other libraries unread takes most of mypy's time away, and the options do not depend on them.
    flags = ["--no-site-packages", "--follow-imports=silent", "--no-error-summary", f"--cache-dir={tmp_path}"]
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", *flags, tmp_path / "program.py"]
    printed = subprocess.run(command, cwd=toys.ROOT, capture_output=True, text=True).stdout
    misspelt = re.findall(r'error: Unexpected keyword argument "(\w+)"', printed)
    assert misspelt == ["min_wrods", "txet_field", "sorce", "spilt", "ecnoder", "idnex"], printed
    assert printed.count("error:") == len(misspelt), printed
