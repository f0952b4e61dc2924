#!/usr/bin/env python3
"""Writes an entry point for each driver function that CUPTI knows. It packs the arguments as CUPTI does,
and hands them to the function's API(...) definition, or fails the test if there is none."""

import re
import sys
from pathlib import Path

include, output = map(Path, sys.argv[1:])
meta = (include / "generated_cuda_meta.h").read_text()
parameters = {name: re.findall(r"(\S[^;]*);", fields)
              for name, fields in re.findall(r"struct (\w+)_params_st \{(.*?)\}", meta, re.S)}
parameters["cuCtxSynchronize"] = []
numbers = dict(re.findall(r"CBID_(cu\w+) *= *(\d+)", (include / "cupti_driver_cbid.h").read_text()))

lines = ['#include "fake.h"']
for name in sorted(parameters.keys() & numbers.keys()):
    body = "do_" + re.sub(r"_pt(sz|ds)$", "", name)
    values = ", ".join(re.search(r"\w+$", each)[0] for each in parameters[name])
    packed = f"&({name}_params){{{values}}}" if values else "NULL"
    signature = f"CUresult enter_{name}({', '.join(parameters[name]) or 'void'})"
    lines += [f"__attribute__((weak)) Body {body};",
              f'EXPORTED {signature} __asm__("{name}");',
              f"{signature} {{ return dispatch({numbers[name]}, {body}, {packed}); }}"]
names = [f'[{number}] = "{name}",' for name, number in numbers.items()]
lines += ["EXPORTED const char *const fake_call_names[CUPTI_DRIVER_TRACE_CBID_SIZE] = {", *names, "};\n"]
output.write_text("\n".join(lines))
