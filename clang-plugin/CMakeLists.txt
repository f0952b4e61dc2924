# Clang and LLVM are not linked: their symbols come from the compiler that loads the plugin.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpubounds_plugin MODULE ${sources})
set_target_properties(gpubounds_plugin PROPERTIES PREFIX "" OUTPUT_NAME plugin LIBRARY_OUTPUT_DIRECTORY $<1:${PRIVATE_LIBRARY_FOLDER}>)
target_link_libraries(gpubounds_plugin PRIVATE gpubounds_pass)

file(MAKE_DIRECTORY ${PRIVATE_LIBRARY_FOLDER})
foreach(header IN LISTS COMPILER_HEADERS)
  configure_file(${header} ${PRIVATE_LIBRARY_FOLDER}/ COPYONLY)
endforeach()
configure_file(${FIRST_HEADER} ${PRIVATE_LIBRARY_FOLDER}/first/cuda.h COPYONLY)

# Compiler caches know a plugin by the bytes of the file that -fplugin names, so those hold a hash of the rest.
add_custom_command(OUTPUT fingerprint.c DEPENDS gpubounds_plugin ${COMPILER_HEADERS} VERBATIM
  COMMAND sh -c "printf 'const char gpubounds_fingerprint[] = \"%s\";' \"$(cat \"$@\" | sha256sum)\" > fingerprint.c"
          sh $<TARGET_FILE:gpubounds_plugin> ${COMPILER_HEADERS})
add_library(gpubounds MODULE gate.c fingerprint.c)
set_target_properties(gpubounds PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
target_compile_definitions(gpubounds PRIVATE _GNU_SOURCE LLVM_MAJOR_VERSION=22)
target_compile_options(gpubounds PRIVATE ${GPUBOUNDS_WARNINGS})
target_link_libraries(gpubounds PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(gpubounds gpubounds_rt)
