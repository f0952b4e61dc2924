cmake_minimum_required(VERSION 3.20)
project(gpubounds VERSION 0.1.0 LANGUAGES C CXX)

option(GPUBOUNDS_WERROR "Treat warnings in the project's source as errors" OFF)
option(GPUBOUNDS_TESTS "Build the tests and the benchmark" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(GPUBOUNDS_WARNINGS -Wall -Wextra)
if(GPUBOUNDS_WERROR)
  list(APPEND GPUBOUNDS_WARNINGS -Werror)
endif()

include(cmake/dependencies.cmake)
add_subdirectory(runtime)
add_subdirectory(pass)
add_subdirectory(clang-plugin)
add_subdirectory(tools)

install(TARGETS gpubounds gpubounds_rt gpubounds_command LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
install(FILES include/gpubounds.h DESTINATION include)

if(GPUBOUNDS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
