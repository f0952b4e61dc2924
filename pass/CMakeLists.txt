# CUPTI's headers name every function of the CUDA runtime and driver. The runtime's carry a version.
file(STRINGS ${CUPTI_INCLUDE_DIR}/cupti_runtime_cbid.h runtime_names REGEX "_CBID_cuda")
file(STRINGS ${CUPTI_INCLUDE_DIR}/cupti_driver_cbid.h driver_names REGEX "_CBID_cu")
list(TRANSFORM runtime_names REPLACE ".*_CBID_([A-Za-z0-9_]+)_v[0-9]+ *=.*" "\\1")
list(TRANSFORM driver_names REPLACE ".*_CBID_([A-Za-z0-9_]+).*" "\\1")
set(names ${runtime_names} ${driver_names} __cudaPushCallConfiguration gpuboundsSliceAllocated gpuboundsSliceFreed gpuboundsExpectFailures)
list(SORT names)
list(REMOVE_DUPLICATES names)
list(JOIN names "\",\n\"" names)
file(CONFIGURE OUTPUT cuda_api_names.inc CONTENT "\"${names}\"\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(gpubounds_pass STATIC ${sources})
target_include_directories(gpubounds_pass PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(gpubounds_pass SYSTEM PUBLIC ${LLVM_INCLUDE_DIR})
target_link_libraries(gpubounds_pass PUBLIC gpubounds_common PRIVATE ${JSON_LIBRARY} ${CMAKE_DL_LIBS})
# The C keeps its assertions in every build. The C++ must agree with LLVM, which is built without them.
target_compile_options(gpubounds_pass PRIVATE $<$<COMPILE_LANGUAGE:C>:-UNDEBUG>)

set(device_bitcode ${PROJECT_BINARY_DIR}/runtime/device.bc)
set(loader_bitcode ${PROJECT_BINARY_DIR}/runtime/loader.bc)
add_dependencies(gpubounds_pass device_bitcode loader_bitcode)
set_source_files_properties(ir/bitcode.c PROPERTIES OBJECT_DEPENDS "${device_bitcode};${loader_bitcode}"
  COMPILE_DEFINITIONS "DEVICE_BITCODE_PATH=\"${device_bitcode}\";LOADER_BITCODE_PATH=\"${loader_bitcode}\"")
