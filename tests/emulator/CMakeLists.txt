# The emulator needs only a C++ compiler, so this folder also builds as a project of its own.
cmake_minimum_required(VERSION 3.18)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(mdh-cuda-emulator CXX)
endif()

# Kernels are checked through g++'s instrumentation, whichever compiler builds the rest.
find_program(MDH_EMULATOR_CXX g++)
set(compiler g++)
if(MDH_EMULATOR_CXX)
  set(compiler ${MDH_EMULATOR_CXX})
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS link.h prelude.inc ptx.inc compiler.cpp)
file(READ link.h link)
file(READ prelude.inc prelude)
file(READ ptx.inc ptx)
file(READ compiler.cpp recipe)
file(CONFIGURE OUTPUT embedded/prelude.inc CONTENT "R\"embedded(@link@@prelude@@ptx@)embedded\"\n" @ONLY)
string(SHA1 fingerprint "${link}${prelude}${ptx}${recipe}")
string(SUBSTRING ${fingerprint} 0 8 fingerprint)

set(folder ${PROJECT_BINARY_DIR}/lib/cuda-emulator)
add_library(mdh_cuda_emulator SHARED
  block.cpp compiler.cpp context.cpp driver_devices.cpp driver_work.cpp image.cpp launch.cpp memory.cpp module.cpp
  nvrtc.cpp ptx_copy.cpp ptx_load.cpp ptx_multiply.cpp settings.cpp stream.cpp support.cpp)
target_include_directories(mdh_cuda_emulator PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(mdh_cuda_emulator PRIVATE MDH_COMPILER="${compiler}" MDH_FINGERPRINT="${fingerprint}")
# Every access and barrier of a kernel passes through these. A fortified longjmp refuses to change stacks.
set_source_files_properties(block.cpp launch.cpp ptx_copy.cpp ptx_load.cpp ptx_multiply.cpp
  PROPERTIES COMPILE_OPTIONS "-O2;-U_FORTIFY_SOURCE")
target_link_libraries(mdh_cuda_emulator PRIVATE ${CMAKE_DL_LIBS})
target_link_options(mdh_cuda_emulator PRIVATE LINKER:-z,nodelete,-soname,libcuda.so.1)
set_target_properties(mdh_cuda_emulator PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${folder} NO_SONAME ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
foreach(name libcuda.so.1 libnvrtc.so.13 libnvrtc.so)
  add_custom_command(TARGET mdh_cuda_emulator POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:mdh_cuda_emulator> ${folder}/${name})
endforeach()

add_executable(mdh-cuda-emulator launcher.cpp settings.cpp)
set_target_properties(mdh-cuda-emulator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(mdh-cuda-emulator mdh_cuda_emulator)

foreach(target mdh_cuda_emulator mdh-cuda-emulator)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
endforeach()

if(MDH_TESTS)
  add_executable(emulator-tests driver_test.cpp kernels_test.cpp ptx_test.cpp)
  target_include_directories(emulator-tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(emulator-tests PRIVATE mdh_cuda_emulator GTest::gtest_main)
  add_test(NAME emulator.checks COMMAND emulator-tests)
  add_test(NAME emulator.options
    COMMAND mdh-cuda-emulator --devices 2 --memory 1000 --fail cuMemAlloc:999:3 --lose-device-at 6
      $<TARGET_FILE:emulator-tests> --gtest_also_run_disabled_tests --gtest_filter=Options.*)
endif()
