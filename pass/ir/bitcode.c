#include "bitcode.h"

#define EMBED(name, path)                                                                                    \
  __asm__(".pushsection .rodata\n.balign 8\n.globl " name ", " name "_end\n.hidden " name ", " name          \
          "_end\n" name ": .incbin \"" path "\"\n" name "_end:\n.popsection")

EMBED("device_bitcode", DEVICE_BITCODE_PATH);
EMBED("loader_bitcode", LOADER_BITCODE_PATH);
