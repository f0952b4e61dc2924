# shellcheck shell=bash
# What the scripts share. They run from the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}
export PATH=$PATH:$CUDA_HOME/bin # Clang ignores CUDA_HOME, and finds a toolkit by its ptxas.
export LD_LIBRARY_PATH=$CUDA_HOME/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

fail() {
  echo "$1" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || fail "$output"
}

has_gpu() { nvidia-smi -L 2>/dev/null | grep -q '^GPU'; }

gpu_architecture() {
  if has_gpu; then
    echo "sm_$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1 | tr -d .)"
  else
    echo sm_90
  fi
}

# Configures build/, with the generator that it already has or else with Ninja.
configure() { CMAKE_GENERATOR=Ninja cmake -S . -B build --log-level=WARNING "$@" >/dev/null; }

configure_with_tests() {
  scripts/install-dependencies all
  configure -DGPUBOUNDS_TESTS=ON -DGPUBOUNDS_WERROR=ON -DGPUBOUNDS_TEST_ARCH="$(gpu_architecture)"
}

build() { cmake --build build --parallel "$(nproc)" "$@"; }
