# ccache hashes the file that -fplugin names, so that must change with the plugin.
add_custom_command(OUTPUT plugin_hash.c
                   COMMAND ${CMAKE_COMMAND} -DPLUGIN=$<TARGET_FILE:mdh_plugin> -P ${CMAKE_CURRENT_SOURCE_DIR}/hash.cmake
                   DEPENDS hash.cmake mdh_plugin
                   VERBATIM)
add_library(mdh MODULE loader.cpp plugin_hash.c)
target_compile_definitions(mdh PRIVATE MDH_CLANG_VERSION="${LLVM_VERSION_MAJOR}")
target_link_libraries(mdh PRIVATE ${CMAKE_DL_LIBS})
