"""Time warm requests, and print each one's median seconds as JSON: measure_requests.py BANK < REQUESTS

A request is a JSON object with the arguments of `Bank.select`. This uses only public names, so any release can run it.
"""

import json
import statistics
import sys
import time
import warnings

import sentsift

REPEATS = 3


def seconds_of(bank: sentsift.Bank, request: dict) -> float:
    started = time.perf_counter()
    table = bank.select(**request).table
    seconds = time.perf_counter() - started
    assert len(table) == request["size"]
    return seconds


def main() -> None:
    warnings.simplefilter("ignore", sentsift.SentsiftWarning)
    bank = sentsift.Bank.open(sys.argv[1])
    requests = json.load(sys.stdin)
    seconds_of(bank, requests[0] | {"size": 100})
    print(json.dumps([statistics.median(seconds_of(bank, request) for _ in range(REPEATS)) for request in requests]))


if __name__ == "__main__":
    main()
