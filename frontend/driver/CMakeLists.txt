add_executable(mdhcc command.cpp main.cpp response_file.cpp)
target_include_directories(mdhcc PRIVATE ${PROJECT_SOURCE_DIR})
# The plugin works only in the Clang whose headers it was built with.
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS MDH_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang"
             MDH_CLANG_VERSION="${LLVM_PACKAGE_VERSION}" MDH_VERSION="${PROJECT_VERSION}")
add_dependencies(mdhcc mdh)
# ccache knows a compiler by the time of its file.
set_target_properties(mdhcc PROPERTIES LINK_DEPENDS $<TARGET_FILE:mdh_plugin>)
configure_file(${PROJECT_SOURCE_DIR}/runtime/include/mdh/cuda.h ${PROJECT_BINARY_DIR}/include/mdh/cuda.h COPYONLY)
