# A bundle carries the runtime's source, so the compiler does too.
set(runtime ${PROJECT_SOURCE_DIR}/runtime)
file(GLOB_RECURSE runtime_files CONFIGURE_DEPENDS RELATIVE ${runtime}
     ${runtime}/*.cpp ${runtime}/*.h ${runtime}/*.def ${runtime}/*.map ${runtime}/CMakeLists.txt)
list(TRANSFORM runtime_files PREPEND ${runtime}/ OUTPUT_VARIABLE runtime_paths)
add_custom_command(OUTPUT runtime_files.inc
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${runtime} "-DFILES=${runtime_files}" -DOUTPUT=runtime_files.inc
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
                   DEPENDS embed.cmake ${runtime_paths}
                   VERBATIM)

add_library(mdh_bundle STATIC bundle.cpp folder.cpp runtime_files.inc)
target_include_directories(mdh_bundle PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mdh_bundle PUBLIC mdh_codegen)
