get_target_property(runtime_sources gpubounds_rt SOURCES)
list(FILTER runtime_sources EXCLUDE REGEX "/process/")
add_executable(hooked hooked.c ${runtime_sources})
target_link_libraries(hooked PRIVATE gpubounds_report)

add_test(NAME design COMMAND python3 -m unittest discover WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(design PROPERTIES ENVIRONMENT "CUDA_ROOT=${CUDA_ROOT};HOOKED=$<TARGET_FILE:hooked>")
