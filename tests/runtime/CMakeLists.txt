add_library(runtime_test_support STATIC device_checks.cpp fixture.cpp stage_checks.cpp test_nest.cpp)
target_link_libraries(runtime_test_support PUBLIC mdhrt_core GTest::gtest_main)

add_executable(runtime-tests
  address_set_test.cpp
  auto_test.cpp
  cpu_test.cpp
  cuda_compiler_test.cpp
  footprints_test.cpp
  fusion_window_test.cpp
  kernel_cache_test.cpp
  mpi_test.cpp
  opencl_api_test.cpp
  opencl_test.cpp
  recent_calls_test.cpp
  runtime_test.cpp
  time_tiles_test.cpp
  verify_test.cpp)
target_compile_definitions(runtime-tests PRIVATE MDH_TEST_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
target_link_libraries(runtime-tests PRIVATE runtime_test_support)
add_test(NAME runtime.host COMMAND runtime-tests --gtest_filter=-*OpenCl*)
add_test(NAME runtime.opencl COMMAND runtime-tests --gtest_filter=*OpenCl*)
# The tests ask for more memory than there is, and start threads in a forked child.
set_tests_properties(runtime.host PROPERTIES ENVIRONMENT
  "ASAN_OPTIONS=allocator_may_return_null=1;TSAN_OPTIONS=allocator_may_return_null=1:die_after_fork=0")

find_path(MDH_CUDA_HEADERS nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
if(MDH_CUDA_HEADERS AND EXISTS ${MDH_CUDA_HEADERS}/cuda.h)
  target_sources(runtime-tests PRIVATE cuda_api_test.cpp)
  target_include_directories(runtime-tests SYSTEM PRIVATE ${MDH_CUDA_HEADERS})
  target_compile_definitions(runtime-tests PRIVATE MDH_CUDA_TOOLKIT="${MDH_CUDA_HEADERS}/..")
endif()

find_path(MDH_MPICH_HEADERS mpich/mpi.h)
if(MDH_MPICH_HEADERS)
  set_source_files_properties(mpi_test.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${MDH_MPICH_HEADERS}/mpich")
endif()

add_executable(runtime-cuda-tests cuda_program_test.cpp cuda_region_test.cpp cuda_test.cpp)
target_link_libraries(runtime-cuda-tests PRIVATE runtime_test_support)
add_test(NAME runtime.cuda COMMAND mdh-cuda-emulator --devices 2 $<TARGET_FILE:runtime-cuda-tests>)
add_test(NAME runtime.cuda-devices COMMAND mdh-cuda-emulator --devices 2 $<TARGET_FILE:mdh-devices>)
set_tests_properties(runtime.cuda-devices PROPERTIES
  PASS_REGULAR_EXPRESSION "cuda:0 [^\n]*: GPU, [^\n]*sm_90\ncuda:1 ")

add_executable(runtime-library-test library_test.c)
target_include_directories(runtime-library-test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(runtime-library-test PRIVATE ${CMAKE_DL_LIBS})
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
  target_compile_definitions(runtime-library-test PRIVATE MDH_SANITIZED)
endif()
add_test(NAME runtime.library COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/library_test.sh
  $<TARGET_FILE:runtime-library-test> $<TARGET_FILE:mdhrt> $<TARGET_FILE:mdh-devices>)
