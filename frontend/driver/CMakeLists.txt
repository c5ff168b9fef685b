add_executable(mdhcc command.cpp main.cpp response_file.cpp)
target_include_directories(mdhcc PRIVATE ${PROJECT_SOURCE_DIR})
# The plugin works only in the Clang whose headers it was built with.
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS
                            "MDH_CLANG=\"${LLVM_TOOLS_BINARY_DIR}/clang\";MDH_VERSION=\"${PROJECT_VERSION}\"")
add_dependencies(mdhcc mdh)
configure_file(${PROJECT_SOURCE_DIR}/runtime/include/mdh/cuda.h ${PROJECT_BINARY_DIR}/include/mdh/cuda.h COPYONLY)
