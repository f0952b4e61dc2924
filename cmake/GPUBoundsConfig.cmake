# find_package(GPUBounds) reads this file. It lies in lib/cmake/GPUBounds of an installation.
get_filename_component(GPUBounds_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set_property(GLOBAL PROPERTY GPUBOUNDS_PREFIX "${GPUBounds_PREFIX}")
include("${CMAKE_CURRENT_LIST_DIR}/enable.cmake")
