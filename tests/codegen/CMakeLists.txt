add_executable(codegen-tests form_test.cpp inspection_test.cpp text_test.cpp vectorize_test.cpp)
target_link_libraries(codegen-tests PRIVATE mdh_codegen GTest::gtest_main)
add_test(NAME codegen COMMAND codegen-tests)
