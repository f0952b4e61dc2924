"""Each option that `nvcc --help` lists is honoured or refused by name, alike in all its spellings."""

import re
import subprocess
import sys

SAMPLES = {"gpu-architecture": "sm_90", "gpu-code": "sm_90", "generate-code": "arch=compute_90,code=sm_90",
           "compiler-bindir": "g++", "options-file": "/dev/null", "target-directory": "x86_64-linux", "x": "cu",
           "dependency-output": "d", "qpp-config": "gcc"}


def steps(*flags):
    command = ["gpubounds-nvcc", "-dryrun", "-c", "-arch=sm_90", sys.argv[1], *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    return re.sub(r"gpubounds-\w{6}/|tmpxft_\w+", "", result.stderr)


text = subprocess.run(["nvcc", "--help"], capture_output=True, text=True, check=True).stdout
options = re.findall(r"^--(\S+) (.*?)\s*\(?(--?[\w-]+)\)?\s*$", text, re.MULTILINE)
assert len(options) > 100
for name, kind, short in options:
    choices = re.match(r"[{\[]([\w+-]+)", kind)
    allowed = re.search(rf"^--{name} (?:.|\n )*?Allowed values for this option: +'?([\w+-]+)", text, re.MULTILINE)
    value = SAMPLES.get(name, choices[1] if choices else allowed[1] if allowed else "1")
    spellings = [[f"--{name}", value], [f"--{name}={value}"], [short, value], [f"{short}={value}"]]
    outcomes = {steps(*flags) for flags in (spellings if kind or name in SAMPLES else [[f"--{name}"], [short]])}
    assert len(outcomes) == 1, (name, outcomes)
    complaint = re.search(r"^gpubounds-nvcc: (.*)", outcomes.pop(), re.MULTILINE)
    assert not complaint or re.match(rf"cannot honour --{name}\b.*: \w", complaint[1]), (name, complaint[1])
