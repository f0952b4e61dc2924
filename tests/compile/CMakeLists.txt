find_program(LIT lit HINTS ${LLVM_BINARY_DIR} REQUIRED)
add_test(NAME compile COMMAND ${LIT} -v ${CMAKE_CURRENT_SOURCE_DIR} -Doutput=${CMAKE_CURRENT_BINARY_DIR}
         -Dllvm=${LLVM_BINARY_DIR} -Dcuda=${CUDA_ROOT} -Dbuild=${PROJECT_BINARY_DIR} -Dsource=${PROJECT_SOURCE_DIR}
         -Dcmake=${CMAKE_COMMAND})
