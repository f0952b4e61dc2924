#!/usr/bin/env python3
"""Compiles kernels.cu to OUTPUT, as PTX, and to OUTPUT.so, which the fake driver runs on the CPU."""

import subprocess
import sys
from pathlib import Path

from machine import for_cpu

HERE = Path(__file__).resolve().parent


def main(output: str, clang: str, *flags: str) -> None:
    device = [clang, *flags, "-w", "-O3", "--cuda-device-only", "-nocudainc", "-nocudalib", "-S", HERE / "kernels.cu"]
    subprocess.run([*device, "-o", output], check=True)
    ir = subprocess.run([*device, "-emit-llvm", "-o", "-"], check=True, stdout=subprocess.PIPE, text=True).stdout
    library = ["-w", "-shared", "-fPIC", "-Wl,-Bsymbolic,--no-undefined", "-o", f"{output}.so"]
    subprocess.run([clang, *library, HERE.parent / "property/machine.c", "-x", "ir", "-"],
                   check=True, input=for_cpu(ir), text=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
