# The host runtime over a fake driver, once for each set of sanitizers.
file(GLOB tests CONFIGURE_DEPENDS *.c)
get_target_property(runtime_sources gpubounds_rt SOURCES)
file(GLOB common_sources ${PROJECT_SOURCE_DIR}/runtime/common/*.c ${PROJECT_SOURCE_DIR}/runtime/report/*.c)
# stb_ds shifts bytes into the sign bit as it hashes them.
set_source_files_properties(${PROJECT_SOURCE_DIR}/runtime/common/array.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=shift)

function(add_unit_test name sanitizers)
  add_executable(unit_${name} ${tests} ${runtime_sources} ${common_sources})
  target_link_libraries(unit_${name} PRIVATE runtime_settings cmocka fake_cuda)
  target_compile_options(unit_${name} PRIVATE -O1 -g -fsanitize=${sanitizers} -fno-sanitize-recover=all -Wno-attributes)
  target_link_options(unit_${name} PRIVATE -fsanitize=${sanitizers})
  # The sanitizers of older compilers cannot start under the address randomisation of newer kernels.
  add_test(NAME unit.${name} COMMAND setarch -R $<TARGET_FILE:unit_${name}>)
endfunction()
add_unit_test(address address,undefined)
add_unit_test(thread thread)
