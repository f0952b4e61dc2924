#!/usr/bin/env python3
"""Compares the compiler's CPU time and peak memory with and without the plugin. It needs no GPU."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = ("dense", "irregular", "libraries", "calls")
USUAL_STEPS = 20

STEP = """
  if (i + {step} < n) total += in[i + {step}] * in[at[i + {step}]];
  for (int j = at[{step}]; j < at[{step} + 1]; ++j) total += in[j];
  if (total > {step}) out[i * 2 + {step}] = total;
"""


def cost(command: list[str]) -> tuple[float, int]:
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def write_kernel(path: Path, steps: int) -> Path:
    head = "__global__ void long_kernel(float *out, const float *in, const int *at, int n) {\n"
    start = "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  float total = 0;\n"
    path.write_text(head + start + "".join(STEP.format(step=step) for step in range(steps)) + "}\n")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin")
    parser.add_argument("compiler", nargs=argparse.REMAINDER, help="Clang and its flags")
    given = parser.parse_args()
    print(f"{'file':24}{'unchecked':>11}{'time':>7}{'memory':>8}")
    with tempfile.TemporaryDirectory() as folder:
        sources = [HERE / f"{program}.cu" for program in PROGRAMS]
        sources += [write_kernel(Path(folder, f"{n}_steps.cu"), n) for n in (USUAL_STEPS, 10 * USUAL_STEPS)]
        for source in sources:
            command = [*given.compiler, "-O3", "-w", "-c", str(source), "-o", f"{folder}/code.o"]
            seconds, memory = cost(command)
            checked_seconds, checked_memory = cost([*command, f"-fplugin={given.plugin}"])
            print(f"{source.name:24}{seconds:9.1f} s{checked_seconds / seconds:7.2f}{checked_memory / memory:8.2f}")


if __name__ == "__main__":
    main()
