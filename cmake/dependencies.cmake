# Finds LLVM, Clang, the CUDA headers and the small C libraries.

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --version --includedir --libdir --bindir
                OUTPUT_VARIABLE llvm_answers OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" llvm_answers "${llvm_answers}")
list(POP_FRONT llvm_answers LLVM_VERSION LLVM_INCLUDE_DIR LLVM_LIBRARY_DIR LLVM_BINARY_DIR)
if(NOT LLVM_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "gpubounds needs LLVM 22, but ${LLVM_CONFIG} is ${LLVM_VERSION}. "
                      "Run scripts/install-dependencies, or set LLVM_CONFIG.")
endif()
find_program(CLANG clang HINTS ${LLVM_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(CLANGXX clang++ HINTS ${LLVM_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(LLVM_LINK llvm-link HINTS ${LLVM_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

find_program(GPUBOUNDS_NVCC nvcc)
cmake_path(GET GPUBOUNDS_NVCC PARENT_PATH nvcc_folder)
find_path(CUDA_ROOT include/cuda_runtime_api.h HINTS ENV CUDA_HOME ENV CUDA_PATH ${nvcc_folder}/..
          PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES . targets/x86_64-linux REQUIRED)
get_filename_component(CUDA_ROOT ${CUDA_ROOT} ABSOLUTE)
find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${CUDA_ROOT}/include ${CUDA_ROOT}/extras/CUPTI/include REQUIRED)
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExtMem.h HINTS ${CUDA_ROOT}/include)
if(NOT NVTX_INCLUDE_DIR)
  message(WARNING "CUDA 12 lacks NVTX's memory interface, so this build will not see pools that are described with it. "
                  "To have that, set NVTX_INCLUDE_DIR to the headers of a newer NVTX.")
endif()
find_path(STB_INCLUDE_DIR stb_ds.h PATH_SUFFIXES stb REQUIRED)

# The libraries of the runtime are linked statically: the machine that runs a program may have none of them.
find_library(JSON_LIBRARY libjson-c.a REQUIRED)
find_package(Iconv REQUIRED) # Part of glibc, but conda has its own.
# GCC ships libbacktrace beside its own libraries.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libbacktrace.a
                OUTPUT_VARIABLE gcc_backtrace OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET gcc_backtrace PARENT_PATH gcc_folder)
find_library(BACKTRACE_LIBRARY NAMES libbacktrace.a backtrace HINTS ${gcc_folder} REQUIRED)
find_path(BACKTRACE_INCLUDE_DIR backtrace.h HINTS ${gcc_folder}/include REQUIRED)

# Compiles C files to one optimised bitcode library.
function(add_bitcode name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS")
  foreach(source IN LISTS arg_SOURCES)
    string(MAKE_C_IDENTIFIER ${source} stem)
    add_custom_command(OUTPUT ${stem}.bc DEPENDS ${source} DEPFILE ${stem}.d
      COMMAND ${CLANG} -std=c17 -O2 ${GPUBOUNDS_WARNINGS} ${arg_FLAGS} -I${PROJECT_SOURCE_DIR}/runtime
              -MD -MF ${stem}.d -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${stem}.bc)
    list(APPEND parts ${stem}.bc)
  endforeach()
  add_custom_command(OUTPUT ${name}.bc DEPENDS ${parts}
    COMMAND ${LLVM_LINK} ${parts} -o ${name}.bc)
  add_custom_target(${name}_bitcode DEPENDS ${name}.bc)
endfunction()
