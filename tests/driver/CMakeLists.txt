# The folder that this builds runs anywhere: `run.py` in it needs only lib/ two levels up.
add_subdirectory(fake)
configure_file(run.py run.py COPYONLY)

function(add_module build)
  set(machine ${PROJECT_SOURCE_DIR}/tests/property)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FLAGS;DEPENDS")
  add_custom_command(OUTPUT kernels.${build}.ptx kernels.${build}.ptx.so
    DEPENDS build_module.py kernels.cu mailbox.h ${machine}/machine.c ${machine}/machine.h ${machine}/machine.py ${arg_DEPENDS}
    COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${machine} ${CMAKE_CURRENT_SOURCE_DIR}/build_module.py
            kernels.${build}.ptx ${CLANG} ${CUDA_FLAGS} ${arg_FLAGS})
endfunction()
add_module(plain)
add_module(checked FLAGS -fplugin=$<TARGET_FILE:gpubounds> DEPENDS gpubounds)

# The programs have no path to a driver, so the environment chooses between the fake and the real one.
set(settings FLAGS -std=c++17 ${GPUBOUNDS_WARNINGS} -Qunused-arguments -isystem ${CUDA_ROOT}/include LIBRARIES -lcuda -lpthread)
add_cuda_output(generator.plain SOURCES generator.cpp worker.cpp ${settings})
add_cuda_output(generator.checked CHECKED SOURCES generator.cpp worker.cpp ${settings})
add_cuda_output(directed.plain SOURCES directed.cpp ${settings})
add_cuda_output(directed.checked CHECKED SOURCES directed.cpp ${settings})
add_custom_target(driver_tests ALL DEPENDS kernels.plain.ptx kernels.checked.ptx generator.plain generator.checked
                  directed.plain directed.checked fake_cuda fake_cupti gpubounds_rt)

# This only tells clang-tidy how to read them.
add_library(driver_programs OBJECT EXCLUDE_FROM_ALL generator.cpp worker.cpp directed.cpp)
target_include_directories(driver_programs PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(driver_programs PRIVATE fake_cuda)

add_test(NAME driver.seeds COMMAND ${CMAKE_CURRENT_BINARY_DIR}/run.py)
add_test(NAME driver.directed COMMAND ${CMAKE_CURRENT_BINARY_DIR}/run.py --directed)
add_test(NAME driver.gpu COMMAND ${CMAKE_CURRENT_BINARY_DIR}/run.py --gpu)
set_tests_properties(driver.gpu PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
