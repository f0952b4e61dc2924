"""The rules of the runtime's design that no run of it can show."""

import fnmatch
import os
import re
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOST = HERE.parents[1] / "runtime" / "host"
LAYERS = ["driver", "context", "blocks", "ordering", "kernels", "faults", "calls", "process"]
WAITING_CALLS = r"driver\.(cuMemFree|cuMemFreeHost|cuCtxSynchronize|cuEventSynchronize)\(|SetLimit\(CU_LIMIT_STACK"

ADDRESS = r"CUdeviceptr|cudaPitchedPtr|void\s*\*(\s|\*|const)*(p|pp|\w*[pP]trs?|dsts?|srcs?|\w+Host)\b"
DESCRIPTION = r"(?i:(memcpy|memset|resource_?desc|mem_?op|graphNodeParams|tensorMap|mem_?alloc_?node)\w*\s*\*)"
KERNEL = r"\b(CUfunction|CUkernel|cudaKernel_t|cudaFunction_t)\b|void\s*\*\s*func\b|(?i:KERNEL_?NODE_?PARAMS)"


def entry_points() -> set[str]:
    """The functions of the CUDA headers that take an address, a description of memory, or a kernel."""
    names = set()
    for header in ("cuda.h", "cuda_runtime_api.h"):
        text = re.sub(r"/\*.*?\*/", "", (Path(os.environ["CUDA_ROOT"]) / "include" / header).read_text(), flags=re.S)
        for name, parameters in re.findall(r"(?:CUDAAPI|CUDARTAPI)\s+(cu[A-Za-z0-9]+)\w*\s*\(([^;]*)\);", text):
            if re.search(f"{ADDRESS}|{DESCRIPTION}|{KERNEL}", parameters):
                names.add(name)
    return names


def harmless_patterns() -> list[str]:
    lines = (HERE / "harmless.txt").read_text().splitlines()
    return [pattern for line in lines if not line.startswith("#") for pattern in line.split()]


class Design(unittest.TestCase):
    def test_each_entry_point_is_handled_or_harmless(self):
        names = entry_points()
        handled = set(subprocess.check_output([os.environ["HOOKED"], *names], text=True).split())
        harmless = {name for pattern in harmless_patterns() for name in fnmatch.filter(names, pattern)}
        self.assertGreater(len(handled), 100)
        self.assertEqual(sorted(names - handled - harmless), [], "give each a hook, or a reason in harmless.txt")
        self.assertEqual(sorted(handled & harmless), [])

    def test_layers_point_one_way(self):
        for source in HOST.rglob("*.[ch]"):
            for layer in re.findall(r'#include "host/(\w+)/', source.read_text()):
                self.assertLessEqual(LAYERS.index(layer), LAYERS.index(source.parent.name), source)

    def test_one_file_waits_for_kernels(self):
        waiting = [source.name for source in HOST.rglob("*.c") if re.search(WAITING_CALLS, source.read_text())]
        self.assertEqual(waiting, ["waits.c"])
