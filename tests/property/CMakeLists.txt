set(runtime ${PROJECT_SOURCE_DIR}/runtime)
add_library(property_harness STATIC block.c harness.c machine.c oracle.c ${runtime}/common/array.c ${runtime}/common/range.c
            ${runtime}/host/blocks/blocks.c ${runtime}/host/blocks/provenance.c ${runtime}/host/blocks/table_image.c
            ${runtime}/host/kernels/proof.c)
set_target_properties(property_harness PROPERTIES C_VISIBILITY_PRESET default)
target_link_libraries(property_harness PRIVATE gpubounds_common)

function(add_property_test name)
  add_test(NAME property.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${CLANG} $<TARGET_FILE:gpubounds>
           $<TARGET_FILE:property_harness> ${ARGN})
endfunction()
add_property_test(unoptimised --seed 1 --level 0 --wrap --kernels 300)
add_property_test(wrapping --seed 2 --wrap)
add_property_test(optimised --seed 3)
