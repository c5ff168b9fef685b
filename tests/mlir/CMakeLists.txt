add_executable(mlir-tests drawn_test.cpp ../property/process.cpp)
target_link_libraries(mlir-tests PRIVATE mdh_drawn_nests mdh_codegen GTest::gtest_main ${CMAKE_DL_LIBS})
target_compile_definitions(mlir-tests PRIVATE MDH_COMPILE_MLIR="${CMAKE_CURRENT_SOURCE_DIR}/compile")
add_test(NAME mlir.drawn COMMAND mlir-tests)
