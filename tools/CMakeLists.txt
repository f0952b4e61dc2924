file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(gpubounds_command ${sources})
set_target_properties(gpubounds_command PROPERTIES OUTPUT_NAME gpubounds RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(gpubounds_command PRIVATE gpubounds_report)
