add_executable(ir-tests expr_test.cpp interpreter_test.cpp operators_test.cpp text_test.cpp verify_test.cpp
  views_test.cpp walk_test.cpp)
target_link_libraries(ir-tests PRIVATE mdh_ir GTest::gtest_main)
add_test(NAME ir COMMAND ir-tests)
