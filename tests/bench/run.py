#!/usr/bin/env python3
"""Times the workloads as Clang and nvcc build them, with gpubounds, and under compute-sanitizer.

Runs from a built folder that may have been moved.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
PROGRAMS = ("dense", "irregular", "applications", "relocatable", "libraries", "calls")


@dataclass
class Result:
    program: str
    group: str
    seconds: float
    checksum: str


Results = dict[tuple[str, str], Result]


def run(command: list[str], options: str = "") -> subprocess.CompletedProcess[str]:
    folders = f"{HERE.parent.parent / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    environment = {**os.environ, "LD_LIBRARY_PATH": folders, "GPUBOUNDS_OPTIONS": options}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr[:3000]}")
    return result


def measure(best: Results, program: str, command: list[str]) -> None:
    for line in run(command).stdout.splitlines():
        if not line.startswith("="):
            name, size, group, seconds, checksum = line.split()
            if (name, size) not in best or float(seconds) < best[name, size].seconds:
                best[name, size] = Result(program, group, float(seconds), checksum)


def proven_share(program: str, name: str) -> str:
    summary = run([str(HERE / f"{program}.O3.checked"), "--once", name], "summary=1").stderr
    proven, *others = map(int, re.findall(r"(\d+) proven, (\d+) checked, (\d+) partly", summary)[0])
    return f"{100 * proven // (proven + sum(others))}%"


def print_footprint() -> None:
    seconds: dict[str, float] = {}
    memory = {}
    for build in ("plain", "checked") * 5:
        start = time.monotonic()
        memory[build] = int(run([str(HERE / f"footprint.O3.{build}")]).stdout)
        seconds[build] = min(seconds.get(build, float("inf")), time.monotonic() - start)
    print(f"start-up: {1000 * (seconds['checked'] - seconds['plain']):.0f} ms more")
    print(f"device memory: {(memory['checked'] - memory['plain']) / 2**20:.0f} MiB more")


def differing_outputs(results: Results, others: Results) -> str:
    return ", ".join(" ".join(key) for key, result in results.items() if result.checksum != others[key].checksum)


def ratios(results: Results, plain: Results, is_exact: bool = True) -> dict[tuple[str, str], float]:
    if is_exact and (differing := differing_outputs(results, plain)):
        sys.exit(f"the outputs differ: {differing}")
    return {key: result.seconds / plain[key].seconds for key, result in results.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS, help=", ".join(PROGRAMS))
    parser.add_argument("--quick", action="store_true", help="only -O3, without compute-sanitizer or start-up")
    arguments = parser.parse_args()
    sanitizer = None if arguments.quick else shutil.which("compute-sanitizer")
    builds = ["O3.plain", "O3.checked", "O3.nvcc"] * 3 + ([] if arguments.quick else ["O0.plain", "O0.checked"])
    results: dict[str, Results] = {build: {} for build in [*builds, "sanitizer"]}
    # A launch's cost depends on which processor makes it.
    pinned = ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[-2:]))]
    for program in arguments.programs:
        print(f"timing {program}", file=sys.stderr)
        for build in builds:
            measure(results[build], program, [*pinned, str(HERE / f"{program}.{build}")])
        if sanitizer:
            measure(results["sanitizer"], program, [sanitizer, str(HERE / f"{program}.O3.plain"), "--once"])

    plain, checked = results["O3.plain"], results["O3.checked"]
    # The compilers fuse different products and sums, so their floating-point results may differ.
    columns = {"over Clang": ratios(checked, plain), "over nvcc": ratios(checked, results["O3.nvcc"], is_exact=False)}
    if not arguments.quick:
        columns["-O0 -g"] = ratios(results["O0.checked"], results["O0.plain"])
        columns["sanitizer"] = ratios(results["sanitizer"], plain)
    names = {name: result.program for (name, _), result in plain.items()}
    with ThreadPoolExecutor(8) as pool:
        shares = dict(zip(names, pool.map(proven_share, names.values(), names), strict=True))

    print(f"{'workload':22}{'size':7}{'unchecked':>12}{'proven':>7}" + "".join(f"{title:>11}" for title in columns))
    for key, result in plain.items():
        cells = "".join(f"{column[key]:11.2f}" if column else f"{'absent':>11}" for column in columns.values())
        print(f"{key[0]:22}{key[1]:7}{result.seconds * 1e6:9.1f} us{shares[key[0]]:>7}{cells}")
    print(f"{'geometric mean':48}" + "".join(f"{geometric_mean(c.values()):11.3f}" for c in columns.values() if c))
    for title, group in product(("over Clang", "over nvcc"), sorted({result.group for result in plain.values()})):
        ratio, key = max((ratio, key) for key, ratio in columns[title].items() if plain[key].group == group)
        print(f"worst of '{group}' {title}: {ratio:.2f} ({' '.join(key)})")
    print(f"outputs that differ from nvcc's: {differing_outputs(checked, results['O3.nvcc']) or 'none'}")
    if not arguments.quick:
        print_footprint()


if __name__ == "__main__":
    main()
