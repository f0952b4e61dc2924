# A conda package: rattler-build build --recipe packaging/recipe.yaml -c conda-forge
context:
  version: 0.1.0
  stb_url: https://raw.githubusercontent.com/nothings/stb/31c1ad37456438565541f4919958214b6e762fb4/stb_ds.h

package:
  name: gpubounds
  version: ${{ version }}

source:
  - path: ..
  # conda-forge has no package of this header. STB_URL may name a copy, as with file://.
  - url: ${{ env.get("STB_URL", default=stb_url) }}
    sha256: 3ef6d369f0ee324e60326160b7721b83bb52e123d4276322e993676555d0efdd
    target_directory: stb

build:
  script:
    - >-
      cmake -G Ninja -S . -B out -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX"
      -DLLVM_CONFIG="$PREFIX/bin/llvm-config" -DCUDA_ROOT="$PREFIX/targets/x86_64-linux" -DSTB_INCLUDE_DIR="$PWD/stb"
    - cmake --build out --parallel "$CPU_COUNT"
    - cmake --install out

requirements:
  build:
    - gxx_linux-64 14.*
    - sysroot_linux-64 2.34.*
    - cmake >=3.20
    - ninja
  host:
    - clangdev 22.*
    - llvmdev 22.*
    - backtrace
    - json-c
    - libiconv
    - cuda-version 13.*
    - cuda-cudart-dev
    - cuda-crt
    - cuda-cupti-dev
    - cuda-nvtx-dev
  run:
    # The plugin uses Clang's C++ interface, so it needs the release that it was built against.
    - ${{ pin_compatible("clangxx", lower_bound="x.x", upper_bound="x.x") }}
    # Clang links CUDA programs through clang-linker-wrapper, and packs relocatable code with llvm-offload-binary.
    - ${{ pin_compatible("clang-tools", lower_bound="x.x", upper_bound="x.x") }}
    - ${{ pin_compatible("llvm-tools", lower_bound="x.x", upper_bound="x.x") }}
    # For -flto: conda-forge has no plugin that lets GNU ld read Clang's bitcode.
    - lld 22.*
    - llvm-openmp
    - gxx
    - cuda-version >=12.4,<14
    - cuda-nvcc-impl
    - cuda-cupti
    - libcurand-dev
  ignore_run_exports:
    by_name: [backtrace, json-c, cuda-cudart, cuda-cupti, cuda-nvtx, cuda-version]

tests:
  - script:
      - (gpubounds doctor || true) | grep "ok  *build"

about:
  summary: A memory checker for CUDA
  license: Apache-2.0 WITH LLVM-exception
  license_file: LICENSE
