"""Try an image without a Docker engine.

This validates the compose file, and runs the image's own install, index, start and health commands in a clean
environment, with every path of the image moved into a temporary folder and the service on 127.0.0.1. It leaves out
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
from pathlib import Path

ROOT = Path(__file__).parent.parent
KEY = "check-images"
PASSED_ON = ("PIP_", "HF_HUB_", "HF_ENDPOINT", "SSL_", "REQUESTS_CA", "HTTPS_PROXY", "https_proxy")


class Image:
    def __init__(self, dockerfile, root):
        self.root = root
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        lines = dockerfile.read_text().replace("\\\n", "").splitlines()
        self.steps = [line.split(maxsplit=1) for line in lines if line and not line.startswith("#")]
        self.environment = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)}
        self.environment |= {"PATH": os.environ["PATH"], "HOME": str(root / "data")}

    def said(self, word):
        return [rest for name, rest in self.steps if name == word]

    def moved(self, text):
        text = re.sub(r"\b8000\b", str(self.port), text.replace("0.0.0.0", "127.0.0.1"))
        return re.sub(r"(?<![\w/])/(src|opt/sentsift|data|corpus|tmp)\b", lambda path: f"{self.root}{path[0]}", text)

    def run(self, command, start=subprocess.run, **environment):
        return start(list(map(self.moved, command)), env=self.environment | environment, cwd=self.root / "data")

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
    parser.add_argument("--device", help="start it with another device, as on a machine with no GPU")
    parser.add_argument("--compose", default="docker compose", help="the Compose command")
    args = parser.parse_args()
    command = [*args.compose.split(), "-f", ROOT / "docker/compose.yaml", "config", "--format", "json"]
    variables = {"CORPUS": str(args.corpus.resolve()), "SENTSIFT_API_KEY": KEY}
    services = json.loads(subprocess.check_output(command, env=os.environ | variables))["services"]
    print("The compose file is valid.", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        image = Image(ROOT / "docker" / ("Dockerfile.cuda" if args.cuda else "Dockerfile"), Path(folder))
        (image.root / "corpus").symlink_to(args.corpus.resolve())
        image.install()
        index = [word.replace("$$", "$") for word in services["index"]["entrypoint"] + services["index"]["command"]]
        for _ in "first start", "second start":
            image.run(index).check_returncode()
        start = [word for step in ("ENTRYPOINT", "CMD") for word in json.loads(image.said(step)[0])]
        start += ["--device", args.device] if args.device else []
        checks = [
            json.loads(image.said("HEALTHCHECK")[0].partition("CMD")[2]),
            services["serve"]["healthcheck"]["test"][1:],
        ]
        with image.run(start, subprocess.Popen, **services["serve"]["environment"]) as server:
            try:
                while any(image.run(check).returncode for check in checks):
                    assert server.poll() is None, "The service did not start."
                    time.sleep(2)
                body = json.dumps({"examples": ["What a fine film."], "size": 3}).encode()
                url, headers = f"http://127.0.0.1:{image.port}/v1/select", {"Authorization": f"Bearer {KEY}"}
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with direct.open(urllib.request.Request(url, body, headers)) as answer:
                    assert len(json.load(answer)["rows"]) == 3
            finally:
                server.terminate()
        assert server.returncode == 0, "The service did not stop cleanly."
    print("The image's commands work.")


if __name__ == "__main__":
    main()
