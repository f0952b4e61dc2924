"""Compares the warnings on random kernels with what running every thread shows.

Usage: random_kernels.py SEED COUNT FILE COMPILER...
Each kernel has one access, on a line of its own, and is written both in CUDA and in Python.
"""

import random
import re
import subprocess
import sys


def divide(a, b):
    return abs(a) // b * (1 if a >= 0 else -1)


def expression(rng, names, depth=2):
    """Returns the text in both languages."""
    if depth == 0 or rng.random() < 0.3:
        text = rng.choice(names) if rng.random() < 0.75 else str(rng.randint(0, 9))
        return text, text
    (a, pa), (b, pb), k = expression(rng, names, depth - 1), expression(rng, names, depth - 1), rng.randint(1, 5)
    return rng.choice(
        [
            (f"({a} + {b})", f"({pa} + {pb})"),
            (f"({a} + {b})", f"({pa} + {pb})"),
            (f"({a} - {k})", f"({pa} - {k})"),
            (f"({a} * {k})", f"({pa} * {k})"),
            (f"({a} / {k})", f"divide({pa}, {k})"),
            (f"({a} % {k})", f"({pa} - divide({pa}, {k}) * {k})"),
            (f"({a} & {b})", f"({pa} & {pb})"),
            (f"({a} < {b} ? {a} : {k})", f"({pa} if {pa} < {pb} else {k})"),
        ]
    )


def condition(rng, names):
    (a, pa), (b, pb) = expression(rng, names, 1), expression(rng, names, 1)
    order = rng.choice(["<", "<", "<=", ">", ">=", "==", "!="])
    if rng.random() < 0.7:
        return f"{a} {order} {b}", f"{pa} {order} {pb}"
    (c, pc), (joint, word) = condition(rng, names), rng.choice([("&&", "and"), ("||", "or")])
    return f"{a} {order} {b} {joint} ({c})", f"{pa} {order} {pb} {word} ({pc})"


def body(rng, names):
    cuda, python, depth, is_in_loop = "", "", 1, False
    for level in range(rng.randint(0, 4)):
        (test, ptest), shape, indent = condition(rng, names), rng.random(), " " * depth
        if shape < 0.25:
            cuda, python, depth = f"{cuda}if ({test}) {{ ", f"{python}{indent}if {ptest}:\n", depth + 1
        elif shape < 0.5:
            jump = rng.choice(["return", "break", "continue"]) if is_in_loop else "return"
            cuda, python = f"{cuda}if ({test}) {jump}; ", f"{python}{indent}if {ptest}: {jump}\n"
        else:
            name, (end, pend), first = f"k{level}", expression(rng, names[:6], 1), rng.choice(["0", "1", "t"])
            step = rng.choice([f"{name} + 1", f"{name} + 3", f"{name} + width", f"{name} * 2 + 1"])
            cuda += f"for (int {name} = {first}; {name} < {end}; {name} = {step}) {{ "
            python += f"{indent}for {name} in steps({first}, {pend}, lambda {name}: {step}):\n"
            names, depth, is_in_loop = [*names, name], depth + 1, True
    index, pindex = expression(rng, names)
    return f"{cuda}\nx[{index}] = 0;\n{'}' * (depth - 1)}", f"{python}{' ' * depth}yield {pindex}\n"


def steps(value, end, step):
    while value < end:
        yield value
        value = step(value)


class Kernel:
    def __init__(self, rng, number):
        self.grid, self.width, self.n, self.size = (rng.randint(1, limit) for limit in (4, 8, 24, 32))
        self.has_unknown = rng.random() < 0.3
        cuda, python = body(rng, ["t", "b", "i", "i", "n", "u" if self.has_unknown else "width"])
        self.text = (
            f"__global__ void k{number}(int *x, int n, int u) {{ int t = threadIdx.x, b = blockIdx.x, "
            f"width = blockDim.x, i = b * width + t; {cuda}}}\n"
            f"void h{number}(int u) {{ int *x; cudaMalloc(&x, {4 * self.size}); "
            f"k{number}<<<{self.grid}, {self.width}>>>(x, {self.n}, u); }}\n"
        )
        scope = {"divide": divide, "steps": steps}
        exec(f"def run(t, b, width, i, n, u):\n{python}", scope)
        self.run = scope["run"]

    def faults(self, thread, block, unknown):
        indices = self.run(thread, block, self.width, block * self.width + thread, self.n, unknown)
        return {4 * index for index in indices if not 0 <= index < self.size}

    def has_fault(self):
        return any(self.faults(thread, block, 0) for thread in range(self.width) for block in range(self.grid))


def main(seed, count, path, *compiler):
    rng = random.Random(int(seed))
    kernels = [Kernel(rng, number) for number in range(int(count))]
    with open(path, "w") as file:
        file.writelines(kernel.text for kernel in kernels)
    output = subprocess.run([*compiler, path], check=True, capture_output=True, text=True).stderr
    warned = set()
    for line, text in re.findall(r":(\d+):\d+: warning: (write of .*)", output):
        kernel = kernels[int(line) // 4]
        offset, thread, block = map(int, re.search(r"offset (-?\d+).*thread \((\d+).*block \((\d+)", text).groups())
        assert thread < kernel.width and block < kernel.grid, f"{text}\n{kernel.text}"
        # An unknown count is taken to be at least one.
        for unknown in (7, 23, 47):
            faults = kernel.faults(thread, block, unknown)
            assert faults if " or " in text else offset in faults, f"{text}\n{kernel.text}"
        warned.add(kernel)
    faulty = [kernel for kernel in kernels if not kernel.has_unknown and kernel.has_fault()]
    missed = [kernel.text for kernel in faulty if kernel not in warned]
    print(f"{len(missed)} of {len(faulty)} faults were missed", *missed, sep="\n")
    assert faulty and len(missed) <= len(faulty) // 50


if __name__ == "__main__":
    main(*sys.argv[1:])
