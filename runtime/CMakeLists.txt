# The runtime needs only a C++ compiler and the C library: it loads drivers itself, when they are asked for.
add_library(mdhrt_core STATIC
  address_set.cpp
  auto_device.cpp
  background.cpp
  byte_set.cpp
  byte_set_union.cpp
  call.cpp
  capture/capture.cpp
  capture/snapshot.cpp
  costs.cpp
  cpu/cpu_device.cpp
  cpu/machine.cpp
  cpu/memory.cpp
  cpu/thread_pool.cpp
  cuda/api.cpp
  cuda/catalog.cpp
  cuda/compiler.cpp
  cuda/cuda_device.cpp
  cuda/engine.cpp
  cuda/modules.cpp
  cuda/presence.cpp
  cuda/program_arrays.cpp
  cuda/program_state.cpp
  cuda/shadows.cpp
  cuda/staging.cpp
  device.cpp
  device_memory.cpp
  driver_device.cpp
  drivers.cpp
  exit_guard.cpp
  kernel_cache.cpp
  lone_call.cpp
  mpi/api.cpp
  mpi/holding.cpp
  mpi/job.cpp
  mpi/link.cpp
  mpi/modules.cpp
  mpi/order.cpp
  mpi/ranks.cpp
  mpi/server.cpp
  opencl/api.cpp
  opencl/catalog.cpp
  opencl/engine.cpp
  opencl/opencl_device.cpp
  opencl/programs.cpp
  overlap.cpp
  placement.cpp
  recent_calls.cpp
  regions/at_once.cpp
  regions/auto_stage.cpp
  regions/chain.cpp
  regions/foresight.cpp
  regions/fusion_window.cpp
  regions/gpu_stage.cpp
  regions/mirrors.cpp
  regions/passes.cpp
  regions/region.cpp
  regions/residency.cpp
  regions/time_tiles.cpp
  row_pointers.cpp
  row_table.cpp
  runtime.cpp
  settings.cpp
  split/conveyor.cpp
  split/cutter.cpp
  split/helpers.cpp
  split/member.cpp
  split/piece.cpp
  split/sharing.cpp
  split/split_device.cpp
  split/split_stage.cpp
  split/streaming.cpp
  support.cpp
  threads.cpp
  timeline.cpp
  trace.cpp
  transfer_plan.cpp
  verify/functions.cpp
  verify/half.cpp
  verify/number.cpp
  verify/pages.cpp
  verify/replay.cpp
  verify/shadow.cpp
  verify/spelling.cpp
  verify/verification.cpp)
target_include_directories(mdhrt_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/.. include)
target_compile_options(mdhrt_core PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(mdhrt_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(mdhrt SHARED bfloat_rounding.cpp entry.cpp)
target_include_directories(mdhrt PUBLIC include)
target_link_libraries(mdhrt PRIVATE mdhrt_core)
# A C program should not pay for loading libstdc++. nodelete: the workers and the drivers' threads outlive a dlclose.
target_link_options(mdhrt PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections,--as-needed,-z,nodelete)
set_target_properties(mdhrt PROPERTIES SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(mdhrt_core mdhrt PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_executable(mdh-devices tools/mdh_devices.cpp)
target_link_libraries(mdh-devices PRIVATE mdhrt_core)
target_compile_definitions(mdh-devices PRIVATE MDH_VERSION="${mdh_VERSION}") # A bundle has none.
