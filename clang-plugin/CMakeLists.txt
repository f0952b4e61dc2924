# Clang and LLVM are not linked: their symbols come from the compiler that loads the plugin.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpubounds MODULE ${sources})
set_target_properties(gpubounds PROPERTIES PREFIX "")
target_link_libraries(gpubounds PRIVATE gpubounds_pass)
add_dependencies(gpubounds gpubounds_rt)
