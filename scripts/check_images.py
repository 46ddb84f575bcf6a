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
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

PROJECT = Path(__file__).parent.parent
API_KEY = "check-images"
SERVICE_PORT = "8000"
SCHEDULER_PORT = "8786"
INHERITED_VARIABLES = ("PIP_", "HF_HUB_", "HF_ENDPOINT", "SSL_", "REQUESTS_CA", "HTTPS_PROXY", "https_proxy")
"""The prefixes of the variables that downloads need. The image's commands get no others from outside, but PATH."""
NEEDS_ROOT = ("apt-get", "useradd")

_CONTAINER_HOST = re.compile(r"0\.0\.0\.0|(?<=tcp://)scheduler")
_CONTAINER_PORT = re.compile(rf"\b({SERVICE_PORT}|{SCHEDULER_PORT})\b")
_CONTAINER_FOLDER = re.compile(r"(?<![\w/])/(src|opt/sentsift|data|corpus|tmp)\b")

Command = list[str]
Variables = dict[str, str]
ComposeService = dict
"""One entry under "services" in what `docker compose config` prints."""


class Dockerfile:
    def __init__(self, path: Path) -> None:
        lines = path.read_text().replace("\\\n", "").splitlines()
        self._instructions = [line.split(maxsplit=1) for line in lines if line and not line.startswith("#")]

    def arguments_of(self, instruction: str) -> list[str]:
        """The rest of each line that starts with an instruction, such as "RUN"."""
        return [arguments for name, arguments in self._instructions if name == instruction]

    def variables(self) -> Variables:
        assignments = " ".join(self.arguments_of("ENV")).split()
        return dict(assignment.split("=") for assignment in assignments)

    def health_check(self) -> Command:
        _, _, command = self.arguments_of("HEALTHCHECK")[0].partition("CMD")
        return json.loads(command)

    def start_command(self, service: ComposeService) -> Command:
        """What starts a service. Where the compose file has no entry point or command, the image's own is used."""
        entrypoint = service.get("entrypoint") or json.loads(self.arguments_of("ENTRYPOINT")[0])
        arguments = service.get("command") or json.loads(self.arguments_of("CMD")[0])
        return [word.replace("$$", "$") for word in entrypoint + arguments]  # Compose writes $ as $$


class LocalImage:
    """A folder that stands in for an image's file system, and the means to run the image's commands in it."""

    def __init__(self, dockerfile: Dockerfile, root: Path) -> None:
        self.dockerfile = dockerfile
        self._root = root
        self._home = root / "data"
        self._local_ports = free_ports_for([SERVICE_PORT, SCHEDULER_PORT])
        self._variables = {name: value for name, value in os.environ.items() if name.startswith(INHERITED_VARIABLES)}
        self._variables["PATH"] = os.environ["PATH"]
        self._variables["HOME"] = str(self._home)

    def localise(self, text: str) -> str:
        """Replace the container's hosts, ports and folders in a text with their stand-ins."""
        text = _CONTAINER_HOST.sub("127.0.0.1", text)
        text = _CONTAINER_PORT.sub(lambda port: self._local_ports[port[0]], text)
        return _CONTAINER_FOLDER.sub(lambda folder: f"{self._root}{folder[0]}", text)

    def mount_corpus(self, corpus: Path) -> None:
        (self._root / "corpus").symlink_to(corpus)

    def install(self) -> None:
        """Do what building the image does. The source is then deleted, as the last stage does not have it."""
        for folder in "src", "data/bank", "data/exports", "data/cache":
            (self._root / folder).mkdir(parents=True)
        copy_build_context(self._root / "src")
        for script in self.dockerfile.arguments_of("RUN"):
            if not script.startswith(NEEDS_ROOT):
                self.run(["sh", "-c", script], {"PIP_QUIET": "1"})
        shutil.rmtree(self._root / "src")
        for name, value in self.dockerfile.variables().items():
            self._variables[name] = self.localise(value).replace("$PATH", self._variables["PATH"])

    def installed_bytes(self) -> int:
        return sum(path.lstat().st_size for path in (self._root / "opt").rglob("*"))

    def run(self, command: Command, variables: Variables | None = None) -> None:
        """Run a command to its end. It must succeed."""
        status = self._start(command, variables).wait()
        if status != 0:
            raise subprocess.CalledProcessError(status, command)

    @contextmanager
    def running(
        self, command: Command, health_checks: list[Command], variables: Variables | None = None
    ) -> Iterator[subprocess.Popen]:
        """Keep a server running until the block ends. The block starts once every health check passes."""
        with self._start(command, variables) as server:
            try:
                while not all(self._passes(check) for check in health_checks):
                    assert server.poll() is None, f"{command[:2]} did not start."
                    time.sleep(2)
                yield server
            finally:
                server.terminate()

    def _passes(self, check: Command) -> bool:
        return self._start(check, output=subprocess.DEVNULL).wait() == 0

    def _start(
        self, command: Command, variables: Variables | None = None, output: int | None = None
    ) -> subprocess.Popen:
        words = [self.localise(word) for word in command]
        environment = self._variables | (variables or {})
        return subprocess.Popen(words, env=environment, cwd=self._home, stdout=output, stderr=output)


def free_ports_for(container_ports: list[str]) -> dict[str, str]:
    """A free local port for each port of the container. All are held until the last is found, so that they differ."""
    local_ports = {}
    with ExitStack() as sockets:
        for container_port in container_ports:
            server = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))
            _, port = server.getsockname()
            local_ports[container_port] = str(port)
    return local_ports


def copy_build_context(folder: Path) -> None:
    """Copy the files that Docker would be sent. .dockerignore leaves out all but its lines that start with "!"."""
    patterns = re.findall(r"^!(.*)", (PROJECT / ".dockerignore").read_text(), re.MULTILINE)
    for pattern in patterns:
        for path in PROJECT.glob(pattern):
            copy = folder / path.relative_to(PROJECT)
            copy.parent.mkdir(exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, copy)
            else:
                shutil.copy(path, copy)


def read_services(compose_command: str, corpus: Path, cluster: bool) -> dict[str, ComposeService]:
    """Have Compose validate and merge the compose files."""
    command = [*compose_command.split(), "-f", "compose.yaml"]
    if cluster:
        command += ["-f", "compose.cluster.yaml"]
    command += ["config", "--format", "json"]
    variables = os.environ | {"CORPUS": str(corpus), "SENTSIFT_API_KEY": API_KEY}
    config = json.loads(subprocess.check_output(command, env=variables, cwd=PROJECT / "docker"))
    return config["services"]


def health_checks_of(service: ComposeService) -> list[Command]:
    """The check that the compose file gives a service, if there is one."""
    test = service.get("healthcheck", {}).get("test")
    if not test:
        return []
    return [test[1:]]  # the first word is "CMD"


@contextmanager
def running_cluster(image: LocalImage, services: dict[str, ComposeService]) -> Iterator[None]:
    """Keep a Dask scheduler and two workers running until the block ends."""
    with ExitStack() as servers:
        for name in "scheduler", "worker", "worker":
            command = image.dockerfile.start_command(services[name])
            servers.enter_context(image.running(command, health_checks_of(services[name])))
        yield


def check_index(image: LocalImage, service: ComposeService) -> None:
    """Compose runs this service at every start, so it must also succeed when the bank is already there."""
    command = image.dockerfile.start_command(service)
    image.run(command)
    image.run(command)


def check_selection(url: str) -> None:
    size = 3
    body = json.dumps({"examples": ["What a fine film."], "size": size}).encode()
    request = urllib.request.Request(f"{url}/v1/select", body, {"Authorization": f"Bearer {API_KEY}"})
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(request) as response:
        assert len(json.load(response)["rows"]) == size


def check_serve(image: LocalImage, service: ComposeService, device: str | None) -> None:
    """The service must become healthy, answer a request, and stop cleanly."""
    command = image.dockerfile.start_command(service)
    if device:
        command += ["--device", device]
    health_checks = [*health_checks_of(service), image.dockerfile.health_check()]
    with image.running(command, health_checks, service["environment"]) as server:
        check_selection(image.localise(f"http://127.0.0.1:{SERVICE_PORT}"))
    assert server.returncode == 0, "The service did not stop cleanly."


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of texts")
    parser.add_argument("--cuda", action="store_true", help="try the CUDA image")
    parser.add_argument("--cluster", action="store_true", help="add the cluster's compose file")
    parser.add_argument("--device", help="start it with another device, as on a machine with no GPU")
    parser.add_argument("--compose", default="docker compose", help="the Compose command")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    corpus = args.corpus.resolve()
    services = read_services(args.compose, corpus, args.cluster)
    print("The compose files are valid.", flush=True)

    dockerfile = Dockerfile(PROJECT / "docker" / ("Dockerfile.cuda" if args.cuda else "Dockerfile"))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
        image = LocalImage(dockerfile, Path(folder))
        image.mount_corpus(corpus)
        image.install()
        print(f"Installed {image.installed_bytes() / 1e6:,.0f} MB.", flush=True)
        if args.cluster:
            servers.enter_context(running_cluster(image, services))
        check_index(image, services["index"])
        check_serve(image, services["serve"], args.device)
    print("The image's commands work.")


if __name__ == "__main__":
    main()
