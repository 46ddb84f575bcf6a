"""Try an image without a Docker engine.

This validates the compose files, and runs the image's own install, index, start and health commands in a clean
environment, with every path of the image moved into a temporary folder and every server on 127.0.0.1. It leaves out
what needs root (apt-get and useradd), and uses this machine's Python in place of the base image's.
"""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parent.parent
KEY = "check-images"
QUIETLY = partial(subprocess.run, capture_output=True)
PASSED_ON = ("PIP_", "HF_HUB_", "HF_ENDPOINT", "SSL_", "REQUESTS_CA", "HTTPS_PROXY", "https_proxy")


class Image:
    def __init__(self, dockerfile, root):
        self.root = root
        with socket.create_server(("127.0.0.1", 0)) as free, socket.create_server(("127.0.0.1", 0)) as other:
            self.ports = {"8000": str(free.getsockname()[1]), "8786": str(other.getsockname()[1])}
        lines = dockerfile.read_text().replace("\\\n", "").splitlines()
        self.steps = [line.split(maxsplit=1) for line in lines if line and not line.startswith("#")]
        self.environment = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)}
        self.environment |= {"PATH": os.environ["PATH"], "HOME": str(root / "data")}

    def said(self, word):
        return [rest for name, rest in self.steps if name == word]

    def moved(self, text):
        text = re.sub(r"0\.0\.0\.0|(?<=tcp://)scheduler", "127.0.0.1", text)
        text = re.sub(r"\b(8000|8786)\b", lambda port: self.ports[port[0]], text)
        return re.sub(r"(?<![\w/])/(src|opt/sentsift|data|corpus|tmp)\b", lambda path: f"{self.root}{path[0]}", text)

    def run(self, command, start=subprocess.run, **environment):
        return start(list(map(self.moved, command)), env=self.environment | environment, cwd=self.root / "data")

    @contextmanager
    def running(self, command, checks, **environment):
        with self.run(command, subprocess.Popen, **environment) as server:
            try:
                while any(self.run(check, QUIETLY).returncode for check in checks):
                    assert server.poll() is None, f"{command[:2]} did not start."
                    time.sleep(2)
                yield server
            finally:
                server.terminate()

    def install(self):
        for folder in "src", "data/bank", "data/exports", "data/cache":
            (self.root / folder).mkdir(parents=True)
        for pattern in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
            for path in ROOT.glob(pattern):
                (copy := self.root / "src" / path.relative_to(ROOT)).parent.mkdir(exist_ok=True)
                (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)
        for command in self.said("RUN"):
            if not command.startswith(("apt-get", "useradd")):
                self.run(["sh", "-c", command], PIP_QUIET="1").check_returncode()
        shutil.rmtree(self.root / "src")
        for name, value in (pair.split("=") for line in self.said("ENV") for pair in line.split()):
            self.environment[name] = self.moved(value).replace("$PATH", self.environment["PATH"])
        size = sum(path.lstat().st_size for path in (self.root / "opt").rglob("*"))
        print(f"Installed {size / 1e6:,.0f} MB.", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of texts")
    parser.add_argument("--cuda", action="store_true", help="try the CUDA image")
    parser.add_argument("--cluster", action="store_true", help="add the cluster's compose file")
    parser.add_argument("--device", help="start it with another device, as on a machine with no GPU")
    parser.add_argument("--compose", default="docker compose", help="the Compose command")
    args = parser.parse_args()
    files = ["-f", "compose.yaml", *["-f", "compose.cluster.yaml"] * args.cluster]
    command = [*args.compose.split(), *files, "config", "--format", "json"]
    variables = os.environ | {"CORPUS": str(args.corpus.resolve()), "SENTSIFT_API_KEY": KEY}
    services = json.loads(subprocess.check_output(command, env=variables, cwd=ROOT / "docker"))["services"]
    print("The compose files are valid.", flush=True)

    with tempfile.TemporaryDirectory() as folder, ExitStack() as cluster:
        image = Image(ROOT / "docker" / ("Dockerfile.cuda" if args.cuda else "Dockerfile"), Path(folder))
        (image.root / "corpus").symlink_to(args.corpus.resolve())
        image.install()
        for name in ["scheduler", "worker", "worker"] * args.cluster:
            cluster.enter_context(image.running(*commands_of(services[name], image)))
        for _ in "first start", "second start":
            image.run(commands_of(services["index"], image)[0]).check_returncode()
        start, checks = commands_of(services["serve"], image)
        start += ["--device", args.device] if args.device else []
        checks.append(json.loads(image.said("HEALTHCHECK")[0].partition("CMD")[2]))
        with image.running(start, checks, **services["serve"]["environment"]) as server:
            body = json.dumps({"examples": ["What a fine film."], "size": 3}).encode()
            url, headers = image.moved("http://127.0.0.1:8000/v1/select"), {"Authorization": f"Bearer {KEY}"}
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(urllib.request.Request(url, body, headers)) as answer:
                assert len(json.load(answer)["rows"]) == 3
        assert server.returncode == 0, "The service did not stop cleanly."
    print("The image's commands work.")


def commands_of(service, image):
    """What starts a service of a compose file, and its health checks."""
    entrypoint = service.get("entrypoint") or json.loads(image.said("ENTRYPOINT")[0])
    start = entrypoint + (service.get("command") or json.loads(image.said("CMD")[0]))
    check = service.get("healthcheck", {}).get("test")
    return [word.replace("$$", "$") for word in start], [check[1:]] if check else []


if __name__ == "__main__":
    main()
