set(folder ${CMAKE_CURRENT_BINARY_DIR}/folder)
add_test(NAME gpu.emulated
         COMMAND sh -c [[rm -rf "$1" && "$0" prepare "$1" --build "$2" && "$1/run" --emulate --prebuilt "$2"]]
                 ${CMAKE_CURRENT_SOURCE_DIR}/run ${folder} ${PROJECT_BINARY_DIR})
set_tests_properties(gpu.emulated PROPERTIES PROCESSORS 2)
