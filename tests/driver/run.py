#!/usr/bin/env python3
"""Demands that random correct programs cannot tell that they are checked, or runs the directed tests."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import zip_longest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SKIPPED = 77
TIMEOUT_SECONDS = 120
# With the second, the runtime leaves CUPTI to the profiler.
OBSERVERS = [{}, {"NV_COMPUTE_PROFILER_PERFWORKS_DIR": "/"}]
ONE_QUEUE = {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}
FAKE = {"LD_LIBRARY_PATH": str(HERE / "fake"), "FAKE_CUDA_DEVICES": "2"}
FEATURES = ["captures", "contexts", "green", "recursion", "residents", "shifts", "sizes", "slices", "teardown"]

REPORTS = {
    "peer_argument": ["wild-pointer"],
    "peer_stored": ["wild-pointer"],
    "peer_argument_with_access": [],
    "peer_stored_with_access": [],
    "pool_block_on_stream_device": [],
    "pool_block_on_current_device": ["wild-pointer"],
    "graph_from_other_context": ["use-after-free"],
    "green_context": ["out-of-bounds"],
}
# Without it, unchecked code could turn peer access on unseen, so only arguments are judged.
NEEDS_CUPTI = {"peer_stored"}
COMPLAINTS_OF_THE_FAKE = [
    ("free_beside_resident", {}, "cuMemFree_v2 waits for a resident kernel"),
    ("copy_behind_resident", {}, "cuMemFree_v2 waits for a resident kernel"),
    ("copy_behind_resident", ONE_QUEUE, "cuMemcpyHtoD_v2 waits for a resident kernel"),
    ("synchronize_in_capture", {}, "cuCtxSynchronize invalidates a capture"),
]


class Run:
    def __init__(self, program: str, build: str, arguments: list, settings: dict):
        command = [f"{HERE}/{program}.{build}", f"{HERE}/kernels.{build}.ptx", *map(str, arguments)]
        self.command = shlex.join([f"{key}={value}" for key, value in settings.items()] + command)
        # The checked programs find the runtime here if the folder has been moved.
        folders = [settings.get("LD_LIBRARY_PATH"), str(HERE.parents[1] / "lib"), os.environ.get("LD_LIBRARY_PATH")]
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch) / "errors.json"
            own = {"GPUBOUNDS_OPTIONS": f"json={report}", "LD_LIBRARY_PATH": ":".join(filter(None, folders))}
            done = subprocess.run(["timeout", "--signal=KILL", str(TIMEOUT_SECONDS), *command], capture_output=True,
                                  text=True, env={**os.environ, **settings, **own})
            self.errors = json.loads(report.read_text())["errors"] if report.exists() else []
        self.status, self.transcript, self.messages = done.returncode, done.stdout.splitlines(), done.stderr

    def failure(self, what: str) -> str:
        reports, mark, complaint = self.messages.partition("fake driver: ")
        lines = reports.splitlines()[:25] + (mark + complaint).splitlines()
        return "\n".join([f"FAILED: {what}", f"  {self.command}", *lines, "", ""])

    def flaw(self) -> str:
        if any("ADDED WAIT" in line for line in self.transcript):
            return self.failure("a call waited for the resident kernel")
        return self.failure(f"status {self.status}") if self.status or self.errors else ""

    def difference_from(self, plain: "Run") -> str:
        for number, (expected, line) in enumerate(zip_longest(plain.transcript, self.transcript), 1):
            if line != expected:
                return self.failure(f"line {number} of the transcript is '{line}', not '{expected}'")
        return ""


def try_seed(seed: int, given: argparse.Namespace) -> str:
    arguments = [seed, ",".join(given.without)]
    settings = {} if given.gpu else {**FAKE, "FAKE_CUDA_DEVICES": "1" if seed % 4 == 0 else "2"}
    if seed % 5 == 0:
        settings.update(ONE_QUEUE)
    if seed % 3 == 0 and not given.gpu:
        settings["FAKE_CUDA_EAGER"] = "1"
    plain = Run("generator", "plain", arguments, settings)
    if plain.flaw():
        return plain.flaw()
    failures = ""
    # If the program is correct, it does not matter how soon its work runs.
    other_timing = {"FAKE_CUDA_EAGER": "0" if "FAKE_CUDA_EAGER" in settings else "1"}
    for build, change in [("plain", other_timing)] if given.plain else [("checked", each) for each in OBSERVERS]:
        run = Run("generator", build, arguments, {**settings, **change})
        failures += run.flaw() or run.difference_from(plain)
    return failures


def try_scenario(name: str, observer: dict) -> str:
    run = Run("directed", "checked", [name], {**FAKE, **observer})
    kinds = sorted({error["kind"] for error in run.errors})
    if kinds != REPORTS[name] or run.status != len(kinds):
        return run.failure(f"expected {REPORTS[name]}, but got {kinds} and status {run.status}")
    if name == "green_context" and [error["count"] for error in run.errors] != [1]:
        return run.failure("one fault was counted more than once")
    return ""


def try_fake(name: str, settings: dict, complaint: str) -> str:
    run = Run("directed", "plain", [name], {**FAKE, **settings})
    return "" if run.status and complaint in run.messages else run.failure(f"expected: {complaint}")


def has_gpu() -> bool:
    run = Run("generator", "plain", [0, ",".join(FEATURES)], {})
    return run.status != SKIPPED and "libcuda.so.1: cannot open" not in run.messages


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="use the real driver instead of the fake one")
    parser.add_argument("--directed", action="store_true", help="run the directed tests instead of seeds")
    parser.add_argument("--plain", action="store_true", help="test the tests: compare the unchecked build with itself")
    parser.add_argument("--seeds", type=int, nargs=2, default=(1, 12), metavar=("FIRST", "LAST"))
    parser.add_argument("--without", nargs="+", default=[], choices=FEATURES, help="narrows a failure down")
    given = parser.parse_args()
    if given.gpu and not has_gpu():
        return SKIPPED
    if given.directed:
        tests = [partial(try_scenario, name, observer) for name in REPORTS for observer in OBSERVERS
                 if not (observer and name in NEEDS_CUPTI)]
        tests += [partial(try_fake, *each) for each in COMPLAINTS_OF_THE_FAKE]
    else:
        tests = [partial(try_seed, seed, given) for seed in range(given.seeds[0], given.seeds[1] + 1)]
    failed = 0
    # Runs on the fake mostly sleep. On a GPU they would take each other's memory and time.
    with ThreadPoolExecutor(1 if given.gpu else 4) as pool:
        for failure in pool.map(lambda test: test(), tests):
            print(failure, end="", flush=True)
            failed += bool(failure)
    print(f"{len(tests) - failed} of {len(tests)} passed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
