"""Run a command that prints JSON, and print its time, its peak memory and that JSON: measure_command.py COMMAND...

A child's peak memory starts from that of the process that forked it. So this small process stands between a
benchmark and the command that it measures, and it must import nothing large.
"""

import json
import resource
import subprocess
import sys
import time


def main() -> None:
    started = time.perf_counter()
    summary = json.loads(subprocess.check_output(sys.argv[1:]))
    seconds = time.perf_counter() - started
    peak_kibibytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(json.dumps({"seconds": seconds, "peak_bytes": peak_kibibytes * 1024, "summary": summary}))


if __name__ == "__main__":
    main()
