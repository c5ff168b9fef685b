# `cpack` makes two packages: libmdhrt1, which programs need, and mdhcc with everything else.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mdh project" CACHE STRING "The maintainer of the .deb packages")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL runtime compiler)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # It warns that the plugin has no soname, which is right.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME libmdhrt1)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "ocl-icd-libopencl1, libcuda1")
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The runtime library, for programs that mdhcc has compiled.")

set(CPACK_DEBIAN_COMPILER_PACKAGE_NAME mdhcc)
set(CPACK_DEBIAN_COMPILER_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMPILER_PACKAGE_DEPENDS "clang-${LLVM_VERSION_MAJOR}, libmdhrt1 (>= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_COMPILER_PACKAGE_SUGGESTS "cmake, pocl-opencl-icd")
set(CPACK_DEBIAN_COMPILER_DESCRIPTION "The compiler, its plugin for Clang, the tuner and the manual.")
include(CPack)
