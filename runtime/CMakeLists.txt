add_library(gpubounds_common STATIC common/array.c common/range.c)
target_include_directories(gpubounds_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(gpubounds_common SYSTEM PUBLIC ${STB_INCLUDE_DIR})
target_compile_definitions(gpubounds_common PUBLIC _GNU_SOURCE)
target_compile_options(gpubounds_common PUBLIC ${GPUBOUNDS_WARNINGS})

file(GLOB device_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS device/*.c)
add_bitcode(device SOURCES ${device_sources} FLAGS --target=nvptx64-nvidia-cuda -march=sm_75 -ffreestanding)
add_bitcode(loader SOURCES loader/loader.c FLAGS -fPIC -D_GNU_SOURCE)

file(STRINGS ${CUDA_ROOT}/include/driver_types.h errors REGEX "^ *cudaError[A-Za-z0-9]+ *= *[0-9]+")
list(TRANSFORM errors REPLACE "^ *([A-Za-z0-9]+) *= *([0-9]+).*" "{\\2, \"\\1\"},\n")
list(JOIN errors "" errors)
file(CONFIGURE OUTPUT cuda_error_names.inc CONTENT "${errors}")

add_library(runtime_settings INTERFACE)
target_include_directories(runtime_settings SYSTEM INTERFACE ${CUDA_ROOT}/include ${CUPTI_INCLUDE_DIR})
target_include_directories(runtime_settings INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(runtime_settings INTERFACE -fno-omit-frame-pointer -idirafter ${BACKTRACE_INCLUDE_DIR})
target_compile_definitions(runtime_settings INTERFACE GPUBOUNDS_VERSION="${PROJECT_VERSION}" BUILD_CUDA_ROOT="${CUDA_ROOT}")
target_link_libraries(runtime_settings INTERFACE gpubounds_common ${BACKTRACE_LIBRARY} ${JSON_LIBRARY} Iconv::Iconv stdc++ ${CMAKE_DL_LIBS} pthread)

file(GLOB sources CONFIGURE_DEPENDS report/*.c)
add_library(gpubounds_report STATIC ${sources})
target_link_libraries(gpubounds_report PUBLIC runtime_settings)

file(GLOB sources CONFIGURE_DEPENDS host/*.c)
add_library(gpubounds_rt SHARED ${sources})
target_link_libraries(gpubounds_rt PRIVATE gpubounds_report)
target_link_options(gpubounds_rt PRIVATE LINKER:--no-undefined,--exclude-libs,ALL,-Bsymbolic)
# A launch goes through dozens of small functions in different files.
set_target_properties(gpubounds_rt PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
