# What is installed, and the packages that CPack makes of it. Every part finds the others from its own place.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(GPUBoundsConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(TARGETS gpubounds gpubounds_rt gpubounds_command gpubounds-nvcc LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
install(TARGETS gpubounds_plugin gpubounds_build LIBRARY DESTINATION lib/gpubounds)
install(FILES ${COMPILER_HEADERS} DESTINATION lib/gpubounds)
install(FILES ${FIRST_HEADER} DESTINATION lib/gpubounds/first)
install(FILES include/gpubounds.h DESTINATION include)
install(FILES cmake/GPUBoundsConfig.cmake cmake/CheckProject.cmake cmake/enable.cmake
              ${PROJECT_BINARY_DIR}/GPUBoundsConfigVersion.cmake DESTINATION lib/cmake/GPUBounds)
install(FILES docs/gpubounds.1 docs/gpubounds-nvcc.1 DESTINATION share/man/man1)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION share/doc/gpubounds)
install(DIRECTORY docs DESTINATION share/doc/gpubounds FILES_MATCHING PATTERN *.md)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VENDOR "The gpubounds authors")
set(CPACK_PACKAGE_CONTACT "The gpubounds authors")
set(CPACK_PACKAGE_DESCRIPTION "A Clang plugin and runtime that report invalid memory accesses in CUDA programs.")
set(CPACK_PACKAGE_FILE_NAME gpubounds-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# CUDA comes in too many forms to depend on; `gpubounds doctor` looks for it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, g++")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libomp-22-dev)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
