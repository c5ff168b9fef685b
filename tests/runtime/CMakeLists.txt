add_executable(runtime-tests
  cpu_test.cpp
  fixture.cpp
  footprints_test.cpp
  kernel_cache_test.cpp
  opencl_api_test.cpp
  opencl_test.cpp
  runtime_test.cpp
  test_nest.cpp)
target_compile_definitions(runtime-tests PRIVATE MDH_TEST_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
target_link_libraries(runtime-tests PRIVATE mdhrt_core GTest::gtest_main)
add_test(NAME runtime.host COMMAND runtime-tests --gtest_filter=-*OpenCl*)
add_test(NAME runtime.opencl COMMAND runtime-tests --gtest_filter=*OpenCl*)
# The tests ask for more memory than there is, and start threads in a forked child.
set_tests_properties(runtime.host PROPERTIES ENVIRONMENT
  "ASAN_OPTIONS=allocator_may_return_null=1;TSAN_OPTIONS=allocator_may_return_null=1:die_after_fork=0")

add_executable(runtime-library-test library_test.c)
target_include_directories(runtime-library-test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(runtime-library-test PRIVATE ${CMAKE_DL_LIBS})
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
  target_compile_definitions(runtime-library-test PRIVATE MDH_SANITIZED)
endif()
add_test(NAME runtime.library COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/library_test.sh
  $<TARGET_FILE:runtime-library-test> $<TARGET_FILE:mdhrt> $<TARGET_FILE:mdh-devices>)
