add_executable(fusion-tests chain.cpp drawn_test.cpp plan_test.cpp)
target_link_libraries(fusion-tests PRIVATE mdh_fusion GTest::gtest_main)
add_test(NAME fusion COMMAND fusion-tests)
