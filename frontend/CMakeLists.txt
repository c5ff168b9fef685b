# Clang's headers, without its libraries: the plugin takes those from the compiler that loads it.
add_library(mdh_clang INTERFACE)
separate_arguments(llvm_definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
target_compile_options(mdh_clang INTERFACE ${llvm_definitions})
target_include_directories(mdh_clang SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
target_include_directories(mdh_clang INTERFACE ${PROJECT_SOURCE_DIR})

add_library(mdh_directive STATIC diagnostics.cpp directive_parser.cpp)
target_link_libraries(mdh_directive PUBLIC mdh_clang)

add_subdirectory(analysis)
add_subdirectory(fusion)
add_subdirectory(translate)
add_subdirectory(plugin)
add_subdirectory(loader)
add_subdirectory(driver)
