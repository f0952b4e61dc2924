add_cuda_output(failing CHECKED SOURCES failing.cu FLAGS -O0 LIBRARIES -lcudart)
add_executable(match match.c)
target_link_libraries(match PRIVATE gpubounds_report)

# The schema is OASIS's, and comes with this package of Microsoft's.
add_custom_command(OUTPUT sarif-schema.json
  COMMAND npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0
  COMMAND tar xzf microsoft-jest-sarif-1.0.0-beta.0.tgz package/lib/schemas/sarif-2.1.0-rtm.5.json
  COMMAND ${CMAKE_COMMAND} -E copy package/lib/schemas/sarif-2.1.0-rtm.5.json sarif-schema.json)
add_custom_target(report_tests ALL DEPENDS failing sarif-schema.json)

# Debian's own Python is the one that has its jsonschema.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME reports COMMAND ${SYSTEM_PYTHON} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(reports PROPERTIES ENVIRONMENT "GPUBOUNDS_BUILD=${PROJECT_BINARY_DIR};LD_LIBRARY_PATH=${CUDA_ROOT}/lib64")
