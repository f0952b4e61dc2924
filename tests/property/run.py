#!/usr/bin/env python3
"""Compiles random kernels with the plugin, moves their IR to the CPU, and runs the harness on it."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from generate import generate
from machine import for_cpu

HERE = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clang", "plugin", "harness"):
        parser.add_argument(name)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kernels", type=int, default=100)
    parser.add_argument("--level", default="2", help="of optimisation")
    parser.add_argument("--wrap", action="store_true", help="define signed overflow, and so test it too")
    parser.add_argument("--keep", type=Path, help="a folder to leave the kernels in")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        source, ir, program = folder / "kernels.cu", folder / "kernels.ll", folder / "kernels"
        source.write_text(generate(given.seed, given.kernels))
        wrapping = ["-fwrapv", "-fwrapv-pointer"] if given.wrap else []
        clang = [given.clang, "-w", f"-I{HERE}", "-fno-strict-aliasing", *wrapping]
        device = ["--cuda-device-only", "--cuda-gpu-arch=sm_90", "-nocudainc", "-nocudalib", f"-O{given.level}"]
        instrument = [*clang, *device, f"-fplugin={given.plugin}", "-S", "-emit-llvm", source, "-o", ir]
        subprocess.run(instrument, check=True, timeout=300)
        ir.write_text(for_cpu(ir.read_text()))
        overflow_checks = ["-fsanitize=signed-integer-overflow,shift,pointer-overflow", "-fsanitize-minimal-runtime"]
        undefined = [] if given.wrap else overflow_checks
        subprocess.run([*clang, *undefined, "-c", "-x", "c", source, "-o", folder / "oracle.o"], check=True)
        archive = ["-Wl,--whole-archive", given.harness, "-Wl,--no-whole-archive"]
        subprocess.run([*clang, "-rdynamic", ir, folder / "oracle.o", *archive, "-o", program], check=True)
        subprocess.run([program], check=True)


if __name__ == "__main__":
    main()
