"""Moves a GPU's IR to the CPU, where machine.c stands in for its intrinsics."""

import re


def for_cpu(ir: str) -> str:
    ir = re.sub(r'^target .*\n|ptx_kernel |"(target-cpu|target-features)"="[^"]*"', "", ir, flags=re.M)
    ir = re.sub(r'asm "mov.u32 \$0, %laneid;", "[^"]*"', "@machine_lane", ir)
    ir = re.sub(r'asm "bfe.u32 [^"]*", "[^"]*"', "@machine_field", ir)
    ir = re.sub(r'asm sideeffect "ld.global[^"]*", "[^"]*"', "@machine_load", ir)
    ir = re.sub(r'asm sideeffect "red.global[^"]*", "[^"]*"', "@machine_count", ir)
    ir += "declare i32 @machine_lane()\ndeclare i32 @machine_field(i32, i32, i32)\n"
    ir += "declare i64 @machine_load(ptr)\ndeclare void @machine_count(ptr)\n"
    return re.sub(r"@llvm\.nvvm\.([\w.]+)", lambda found: "@nvvm_" + found[1].replace(".", "_"), ir)
