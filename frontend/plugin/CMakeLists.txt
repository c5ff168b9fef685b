add_library(mdh_plugin MODULE
  advice.cpp
  assembly.cpp
  bundle/assumptions.cpp
  bundle/calls.cpp
  bundle/emit.cpp
  bundle/hidden_statics.cpp
  bundle/macro_uses.cpp
  bundle/recording.cpp
  bundle/settings.cpp
  bundle/user_files.cpp
  call_text.cpp
  child_process.cpp
  collector.cpp
  directive_edits.cpp
  inject.cpp
  kernels.cpp
  options.cpp
  placement.cpp
  plugin.cpp
  pragma.cpp
  region/copies.cpp
  region/function_copies.cpp
  region/hook_text.cpp
  region/hooks.cpp
  region/host_walk.cpp
  region/library_calls.cpp
  region/loop_hooks.cpp
  region/render.cpp
  region/sequences.cpp
  region/shared_statics.cpp
  region/tokens.cpp
  region/unhooked.cpp
  region/variables.cpp
  remark.cpp
  report.cpp
  resolve.cpp
  survey.cpp
  tunings.cpp
  watchdog.cpp
)
set_target_properties(mdh_plugin PROPERTIES PREFIX "" OUTPUT_NAME plugin
                      LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/mdh>)
target_link_libraries(mdh_plugin PRIVATE mdh_directive mdh_ir mdh_fusion mdh_translate mdh_codegen mdh_bundle mdh_tuning_file)
set_source_files_properties(kernels.cpp PROPERTIES COMPILE_DEFINITIONS MDH_VERSION="${PROJECT_VERSION}")
# Clang opens plugins with RTLD_GLOBAL, and our libraries are nobody else's business.
target_link_options(mdh_plugin PRIVATE LINKER:--exclude-libs,ALL)
