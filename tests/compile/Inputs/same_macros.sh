#!/bin/sh
# Usage: same_macros.sh PATTERN FLAGS...
# Fails unless device code sees the macros that match PATTERN as it does under nvcc.
set -eu
pattern=$1
shift
: >empty.cu
for compiler in nvcc gpubounds-nvcc; do
  "$compiler" -E -Xcompiler -dM "$@" empty.cu | grep -E "^#define ($pattern) " | sort >"$compiler.macros"
done
test -s nvcc.macros
diff nvcc.macros gpubounds-nvcc.macros
