# The parts that need no Clang library, so that unit tests can link them.
add_library(mdh_plugin_text STATIC assembly.cpp call_text.cpp child_process.cpp)
target_link_libraries(mdh_plugin_text PUBLIC mdh_clang mdh_ir)

add_library(mdh MODULE
  collector.cpp
  inject.cpp
  kernels.cpp
  options.cpp
  placement.cpp
  plugin.cpp
  pragma.cpp
  remark.cpp
  resolve.cpp
  survey.cpp
)
target_link_libraries(mdh PRIVATE mdh_plugin_text mdh_directive $<TARGET_NAME_IF_EXISTS:mdh_translate>
                                  $<TARGET_NAME_IF_EXISTS:mdh_codegen>)
set_source_files_properties(kernels.cpp PROPERTIES COMPILE_DEFINITIONS MDH_VERSION="${PROJECT_VERSION}")
# Clang opens plugins with RTLD_GLOBAL, and our libraries are nobody else's business.
target_link_options(mdh PRIVATE LINKER:--exclude-libs,ALL)
