find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_program(MDH_TEST_GCC NAMES gcc REQUIRED)

function(mdh_random_c_test name)
  add_test(NAME random_c.${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run
           --mdhcc $<TARGET_FILE:mdhcc> --gcc ${MDH_TEST_GCC} --flag=--kernel-opt=0 ${ARGN})
endfunction()

mdh_random_c_test(nests --seed 0 --count 60 --devices cpu,opencl/30,gpu/30,cuda/15,mpi)
mdh_random_c_test(regions --regions --seed 0 --count 30 --devices cpu,gpu/2,cuda/15,mpi)

# The harness must notice a wrong result.
mdh_random_c_test(wrong-result --count 4 "--flag=-DEXACT(e)=((e)+1)")
set_tests_properties(random_c.wrong-result PROPERTIES PASS_REGULAR_EXPRESSION "FAULT in seed [0-9]+: wrong on cpu")
