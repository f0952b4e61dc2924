set(GPUBOUNDS_TEST_ARCH sm_90 CACHE STRING "The GPU architecture that tests and the benchmark are built for")
set(CUDA_FLAGS --cuda-path=${CUDA_ROOT} --cuda-gpu-arch=${GPUBOUNDS_TEST_ARCH} -Wno-unknown-cuda-version
               -I${CUDA_ROOT}/include/cccl -I${PROJECT_SOURCE_DIR}/include -I${CMAKE_CURRENT_SOURCE_DIR}/support)

# Builds a CUDA program or library with Clang, as a user would.
function(add_cuda_output output)
  cmake_parse_arguments(PARSE_ARGV 1 arg CHECKED "" "SOURCES;FLAGS;LIBRARIES;DEPENDS")
  list(TRANSFORM arg_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")
  file(GLOB headers ${CMAKE_CURRENT_SOURCE_DIR}/*.h ${CMAKE_CURRENT_SOURCE_DIR}/support/*.h ${PROJECT_SOURCE_DIR}/tests/support/*.h)
  if(arg_CHECKED)
    list(APPEND arg_FLAGS -fplugin=$<TARGET_FILE:gpubounds>)
    list(APPEND arg_DEPENDS gpubounds)
  endif()
  add_custom_command(OUTPUT ${output} DEPENDS ${arg_SOURCES} ${headers} ${arg_DEPENDS}
    COMMAND ${CLANGXX} ${CUDA_FLAGS} ${arg_FLAGS} ${arg_SOURCES} -o ${output}
            -L${CUDA_ROOT}/lib64 -L${CUDA_ROOT}/lib64/stubs -Wl,--as-needed ${arg_LIBRARIES})
endfunction()

add_subdirectory(driver)
add_subdirectory(unit)
add_subdirectory(design)
add_subdirectory(compile)
add_subdirectory(reports)
add_subdirectory(property)
add_subdirectory(gpu)
add_subdirectory(bench)
