#!/usr/bin/env python3
"""Runs the GPU tests from the built folder that holds this file, which may have been moved."""

import argparse
import ctypes
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
SKIPPED = 77
TIMEOUT_SECONDS = int(os.environ.get("TIMEOUT_SECONDS", "120"))
# With this set, the runtime leaves CUPTI to the profiler.
PROFILER = {"NV_COMPUTE_PROFILER_PERFWORKS_DIR": "/"}
LOST_SIGHT = r"=+ gpubounds does not see .* a profiler holds CUPTI\n"


@dataclass
class Case:
    source: Path
    scenario: str | None
    bugs: list[tuple[int, str]] = field(default_factory=list)
    patterns: list[str] = field(default_factory=list)
    options: str = ""
    status: int = 1
    wrapper: list[str] = field(default_factory=list)
    fixed_output: str = ""
    is_alone: bool = False

    @property
    def name(self) -> str:
        return self.source.stem + (f":{self.scenario}" if self.scenario else "")

    def command(self, build: str, fixed: bool) -> list[str]:
        program = str(HERE / f"{self.source.stem}.{build}")
        wrapper = [] if fixed or build == "plain" else self.wrapper
        return wrapper + [program] + ([self.scenario] if self.scenario else []) + (["fixed"] if fixed else [])


def read_cases(source: Path) -> list[Case]:
    cases, case = [], Case(source, None)
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if found := re.search(r"// BUG: ([a-z-]+)", line):
            case.bugs.append((number, found[1]))
        if found := re.match(r"// EXPECT: (.*)", line):
            case.patterns.append(found[1])
        if found := re.match(r"// OPTIONS: (.*)", line):
            case.options = found[1]
        if found := re.match(r"// STATUS: (.*)", line):
            case.status = int(found[1])
        if found := re.match(r"// THROUGH: (.*)", line):
            case.wrapper = shlex.split(found[1])
        if found := re.match(r"// WHEN FIXED: (.*)", line):
            case.fixed_output = found[1]
        case.is_alone |= line == "// ALONE"
        if found := re.match(r"SCENARIO\((\w+)\)", line):
            case.scenario = found[1]
        if case.scenario and (line == "}" or found and line.endswith("}")):
            cases.append(case)
            case = Case(source, None)
    return cases or [case]


def run(command: list[str], extra: dict[str, str]) -> subprocess.CompletedProcess[str]:
    folders = [str(HERE), str(HERE.parent.parent / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
    programs = f"{HERE.parent.parent / 'bin'}:{os.environ['PATH']}"
    environment = {**os.environ, "LD_LIBRARY_PATH": ":".join(folders), "PATH": programs, **extra}
    try:
        return subprocess.run(command, cwd=HERE, env=environment, capture_output=True, text=True,
                              timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, "", "timed out")


def problem_with_report(case: Case, result: subprocess.CompletedProcess[str]) -> str | None:
    reports = [(found[1], found[2]) for found in re.finditer(r"\[([a-z-]+)\]\n((?:=========  .*\n)*)", result.stderr)]
    for line, kind in case.bugs:
        if not any(own == kind and re.search(rf"{case.source.name}:{line}\b", text) for own, text in reports):
            return f"no {kind} at line {line}"
    # A whole-program case marks its first faulty line only, and not the leak that a bad free leaves.
    unmarked = {kind for kind, _ in reports} - {kind for _, kind in case.bugs} - {"leak"}
    if len(reports) != len(case.bugs) and (case.scenario or unmarked):
        return f"{len(reports)} reports instead of {len(case.bugs)}"
    for pattern in case.patterns:
        if not re.search(pattern, result.stderr):
            return f"nothing matches {pattern}"
    return None if result.returncode == case.status else f"exit status {result.returncode}"


def problem_with_clean_run(case: Case, result: subprocess.CompletedProcess[str], has_profiler: bool) -> str | None:
    if result.returncode or re.sub(LOST_SIGHT if has_profiler else "", "", result.stderr):
        return f"not clean (exit status {result.returncode})"
    return None if re.search(case.fixed_output, result.stdout) else f"nothing matches {case.fixed_output}"


def label_of(case: Case, build: str, fixed: bool, extra: dict[str, str]) -> str:
    return f"{case.name} {build}{' fixed' * fixed}{' under a profiler' * bool(extra)}"


def check(case: Case, build: str, fixed: bool, extra: dict[str, str]) -> str:
    result = run(case.command(build, fixed), extra if fixed else {"GPUBOUNDS_OPTIONS": case.options})
    if result.returncode == SKIPPED:
        return "skipped"
    problem = problem_with_clean_run(case, result, bool(extra)) if fixed else problem_with_report(case, result)
    label = label_of(case, build, fixed, extra)
    if problem:
        print(f"FAILED {label}: {problem}\n{result.stdout}{result.stderr[:3000]}", flush=True)
        return "failed"
    print(f"passed {label}", flush=True)
    return "passed"


def variants(case: Case) -> list[tuple[Case, str, bool, dict[str, str]]]:
    found = [(case, build, False, {}) for build in ("O0", "O3") if case.bugs]
    if case.name != "four_faults":
        found += [(case, "O0", True, {}), (case, "O3", True, {}), (case, "O3", True, PROFILER)]
    return found


def flagged_by_sanitizer(case: Case) -> str:
    """compute-sanitizer's verdict on the faulty run of the unchecked build."""
    tool = ["compute-sanitizer", "--leak-check", "full", "--track-stream-ordered-races", "all"]
    result = run(["timeout", "20", *tool, *case.command("plain", False)], {})
    if result.returncode == SKIPPED:
        return "skipped"
    kinds = {"Invalid __": "access", "Malloc/Free": "free", "Use-after-free": "access", "Program hit": "API error"}
    found = [name for text, name in kinds.items() if f"========= {text}" in result.stdout]
    if not found and "========= Leaked" in result.stdout and any(kind == "leak" for _, kind in case.bugs):
        found = ["leak"]
    return found[0] if found else "missed"


def print_comparison(cases: list[Case]) -> None:
    with ThreadPoolExecutor(8) as pool:
        theirs = pool.map(flagged_by_sanitizer, cases)
        for case, verdict in zip(cases, theirs, strict=True):
            kinds = ", ".join(dict.fromkeys(kind for _, kind in case.bugs))
            print(f"| `{case.scenario or case.name}` | {kinds} | {verdict} |", flush=True)


def has_gpu() -> bool:
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the tests whose names match")
    parser.add_argument("--compare", action="store_true", help="run compute-sanitizer on the target gpu_tests_plain")
    given = parser.parse_args()
    pattern = given.pattern
    cases = [case for source in sorted(HERE.glob("sources/*.cu")) for case in read_cases(source)]
    tests = [variant for case in cases for variant in variants(case) if re.search(pattern, label_of(*variant))]
    if not has_gpu():
        print(f"No GPU.\n0 passed, 0 failed, {len(tests)} skipped")
        return SKIPPED
    if given.compare:
        faulty = [case for case in cases if case.bugs and re.search(pattern, case.name)]
        print_comparison([case for case in faulty if (HERE / f"{case.source.stem}.plain").exists()])
        return 0
    alone = [test for test in tests if test[0].is_alone]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 12)) as pool:
        states = list(pool.map(lambda test: check(*test), [test for test in tests if test not in alone]))
    states += [check(*test) for test in alone]
    print(", ".join(f"{states.count(state)} {state}" for state in ("passed", "failed", "skipped")))
    return int("failed" in states)


if __name__ == "__main__":
    sys.exit(main())
