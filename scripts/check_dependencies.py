"""Check that what pyproject.toml allows really works, in a new environment of the Python that runs this.

  lowest     every lower bound exactly, with all extras; runs the tests
  newest     the newest release of everything, with all extras; runs the tests
  faiss-gpu  the base install with faiss-gpu in place of faiss-cpu; runs the demo and the tests of the index

Further arguments go to pytest. Each takes several GB of disk, and none needs a GPU.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
USER_EXTRAS = ("cluster", "crawl", "llm", "train")
TEST_RUNNER = ("hypothesis", "psutil", "pytest", "pytest-xdist")
FAISS_TESTS = (
    "tests/indexer/index/test_ivf.py",
    "tests/indexer/index/test_open_index.py",
    "tests/indexer/index/test_quantizer.py",
    "tests/indexer/maintain/test_remove.py",
    "tests/indexer/search/test_search.py",
    "tests/indexer/index/test_faiss_runtime.py",
)
"""They need no PyTorch. The last opens a bank that the first release wrote with faiss-cpu."""


def lower_bounds(project: dict) -> list[str]:
    """Each requirement that a user may install, pinned to the oldest release that it allows."""
    requirements = list(project["dependencies"])
    for extra in USER_EXTRAS:
        requirements += project["optional-dependencies"][extra]
    pins = []
    for requirement in requirements:
        bounded = re.fullmatch(r"([^>]+)>=([\d.]+)(,<[\d.]+)?", requirement)
        if not bounded:
            sys.exit(f"{requirement} has no lower bound to check. Write it as name>=version in pyproject.toml.")
        pins.append(f"{bounded[1]}=={bounded[2]}")
    return pins


def test_tools(project: dict) -> list[str]:
    """What only the tests need. CI's pin of PyTorch is left out, as it would hide the release that is to be tried."""
    requirements = project["optional-dependencies"]["test"]
    return [requirement for requirement in requirements if not requirement.startswith(("sentsift[", "torch=="))]


def run(*command: str | Path) -> None:
    print("+", *command, flush=True)
    status = subprocess.run(command, cwd=PROJECT).returncode
    if status != 0:
        sys.exit(status)


def install(target: str, environment: Path) -> None:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    run(sys.executable, "-m", "venv", environment)
    run(environment / "bin/pip", "install", "--quiet", "uv")
    uv = environment / "bin/uv"
    here = f"--python={environment}"
    if target == "faiss-gpu":
        run(uv, "pip", "install", here, "--editable", ".", *TEST_RUNNER)
        run(uv, "pip", "uninstall", here, "faiss-cpu", "faiss-gpu")  # both write the same folder
        run(uv, "pip", "install", here, "faiss-gpu")
        return
    versions = lower_bounds(project) if target == "lowest" else ["--upgrade"]
    run(uv, "pip", "install", here, "--editable", f".[{','.join(USER_EXTRAS)}]", *versions, *test_tools(project))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("target", choices=["lowest", "newest", "faiss-gpu"])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="Make the environment here, and keep it.")
    arguments, pytest_arguments = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as scratch:
        environment = arguments.keep.absolute() if arguments.keep else Path(scratch, "environment")
        install(arguments.target, environment)
        if arguments.target == "faiss-gpu":
            run(environment / "bin/sentsift", "demo", "--out", Path(scratch, "demo"))
            pytest_arguments += FAISS_TESTS
        run(environment / "bin/pytest", *pytest_arguments)


if __name__ == "__main__":
    main()
