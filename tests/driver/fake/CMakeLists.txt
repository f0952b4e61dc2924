# A program runs on these if it links fake_cuda, or has this folder in LD_LIBRARY_PATH.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT entry_points.c DEPENDS entry_points.py
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/entry_points.py ${CUPTI_INCLUDE_DIR} entry_points.c)

add_library(fake_cuda SHARED blocks.c calls.c contexts.c copies.c entry_points.c graphs.c kernels.c memory.c queue.c streams.c)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(fake_cuda PUBLIC . PRIVATE ../../property)
target_include_directories(fake_cuda SYSTEM PUBLIC ${CUDA_ROOT}/include ${CUPTI_INCLUDE_DIR})
target_link_libraries(fake_cuda PRIVATE gpubounds_common ${CMAKE_DL_LIBS} pthread)
target_compile_options(fake_cuda PRIVATE -O1 -g)

add_library(fake_cupti SHARED cupti.c)
set_target_properties(fake_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13)
target_link_libraries(fake_cupti PRIVATE fake_cuda gpubounds_common)
