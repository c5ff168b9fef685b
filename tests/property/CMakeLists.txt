add_library(mdh_drawn_nests STATIC accesses.cpp call.cpp control_flow.cpp hom_drawer.cpp lanes.cpp nest_builder.cpp
  operators.cpp ordered_results.cpp problem.cpp rows.cpp scatters.cpp values.cpp)
target_link_libraries(mdh_drawn_nests PUBLIC mdh_ir)

add_executable(property-tests compile.cpp main.cpp process.cpp)
target_link_libraries(property-tests PRIVATE mdh_drawn_nests mdh_codegen mdhrt ${CMAKE_DL_LIBS})

if(NOT MDH_TESTS)
  set_target_properties(mdh_drawn_nests property-tests PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

add_executable(drawn-nest-tests problem_test.cpp)
target_link_libraries(drawn-nest-tests PRIVATE mdh_drawn_nests GTest::gtest_main)
add_test(NAME property.nests COMMAND drawn-nest-tests)

find_program(MDH_TEST_CLANG NAMES clang-19 clang REQUIRED)
find_program(MDH_TEST_GCC NAMES gcc REQUIRED)
find_library(MDH_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind REQUIRED)

# The runtime reads its variables once, so each configuration is a process. Each draws other nests.
function(mdh_property_test name environment)
  if("MDH_DEVICE=cuda" IN_LIST environment)
    set(emulator $<TARGET_FILE:mdh-cuda-emulator>)
  endif()
  add_test(NAME property.${name} COMMAND ${emulator} $<TARGET_FILE:property-tests> --cc ${MDH_TEST_CLANG} ${ARGN})
  set_tests_properties(property.${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endfunction()

set(cpu MDH_DEVICE=cpu)
set(opencl MDH_DEVICE=opencl)
set(gpu MDH_DEVICE=opencl MDH_AS_GPU=1)
set(cuda MDH_DEVICE=cuda)
set(oclgrind --oclgrind ${MDH_OCLGRIND_ICD} --points 400 --calls 3)
mdh_property_test(baseline "${cpu};MDH_ISA=baseline;MDH_THREADS=1" --seed 1000 --count 16)
mdh_property_test(baseline-random "${cpu};MDH_ISA=baseline;MDH_THREADS=3" --seed 2000 --count 16 --schedules 1)
mdh_property_test(avx2 "${cpu};MDH_ISA=avx2;MDH_THREADS=3" --seed 3000 --count 16)
mdh_property_test(avx2-random "${cpu};MDH_ISA=avx2;MDH_THREADS=1" --seed 4000 --count 16 --schedules 2)
mdh_property_test(avx512 "${cpu};MDH_ISA=avx512" --seed 5000 --count 8)
mdh_property_test(avx512-random "${cpu};MDH_ISA=avx512" --seed 6000 --count 8 --schedules 3)
mdh_property_test(wide-vectors "${cpu};MDH_ISA=baseline;MDH_VECTOR_BYTES=64" --seed 7000 --count 8)
mdh_property_test(wide-vectors-random "${cpu};MDH_ISA=baseline;MDH_VECTOR_BYTES=64" --seed 8000 --count 8 --schedules 4)
mdh_property_test(gcc-random "${cpu};MDH_ISA=avx2;MDH_THREADS=3" --seed 9000 --count 8 --schedules 5 --cc ${MDH_TEST_GCC})
mdh_property_test(opencl "${opencl}" --seed 10000 --count 3 --calls 3)
mdh_property_test(opencl-random "${opencl}" --seed 11000 --count 3 --schedules 6)
mdh_property_test(gpu "${gpu}" --seed 12000 --count 3 --calls 3)
mdh_property_test(gpu-random "${gpu}" --seed 13000 --count 3 --schedules 7)
mdh_property_test(oclgrind "${gpu}" --seed 14000 --count 6 ${oclgrind})
mdh_property_test(oclgrind-random "${gpu}" --seed 15000 --count 16 --schedules 8 ${oclgrind})
mdh_property_test(cuda "${cuda}" --seed 16000 --count 16)
mdh_property_test(cuda-random "${cuda}" --seed 17000 --count 32 --schedules 10)
mdh_property_test(cuda-wide-index "${cuda}" --seed 18000 --count 8 --wide-index)
mdh_property_test(cuda-wide-index-random "${cuda}" --seed 19000 --count 8 --schedules 11 --wide-index)

set(operators --operators --calls 4 --points 2000)
# With these seeds and sizes the default schedules cut scans into parts, and copy the bins or share them out.
set(long ${operators} --points 32768)
mdh_property_test(operators-avx2 "${cpu};MDH_ISA=avx2;MDH_THREADS=8" --seed 1319 --count 3 ${long})
mdh_property_test(operators-ranges "${cpu};MDH_ISA=baseline;MDH_THREADS=8" --seed 1339 --count 1 ${long})
mdh_property_test(operators-random "${cpu};MDH_ISA=avx2;MDH_THREADS=3" --seed 100 --count 3 --schedules 1 ${operators})
mdh_property_test(operators-gcc "${cpu};MDH_ISA=baseline" --seed 1500 --count 2 ${operators} --cc ${MDH_TEST_GCC})
mdh_property_test(operators-opencl "${opencl}" --seed 1700 --count 1 ${operators})
mdh_property_test(operators-oclgrind "${gpu}" --seed 400 --count 2 ${operators} ${oclgrind})
mdh_property_test(operators-oclgrind-random "${gpu}" --seed 610 --count 4 --schedules 4 ${operators} ${oclgrind})
mdh_property_test(operators-cuda "${cuda}" --seed 500 --count 3 ${operators})
mdh_property_test(operators-cuda-random "${cuda}" --seed 203 --count 4 --schedules 2 ${operators} --wide-index)

set(rows --rows --points 20000)
mdh_property_test(rows "${cpu};MDH_ISA=avx2;MDH_THREADS=3" --seed 11 --count 10 ${rows})
mdh_property_test(rows-random "${cpu};MDH_THREADS=3" --seed 100 --count 8 --schedules 1 ${rows})

set(tuned --configurations --calls 4)
mdh_property_test(tuned-avx2 "${cpu};MDH_ISA=avx2;MDH_THREADS=3" --seed 30000 --count 8 --schedules 1 ${tuned})
mdh_property_test(tuned-cuda "${cuda}" --seed 32000 --count 8 --schedules 3 ${tuned})
mdh_property_test(tuned-operators "${cpu};MDH_ISA=avx2;MDH_THREADS=3" --seed 31000 --count 4 --schedules 2 ${operators} ${tuned})
mdh_property_test(tuned-operators-cuda "${cuda}" --seed 33000 --count 4 --schedules 4 ${operators} ${tuned})

# Draws that once found a fault.
mdh_property_test(mask-under-uniform-branch "${cpu};MDH_ISA=avx2" --seed 16 --count 1)
mdh_property_test(negated-mask "${opencl};OCLGRIND_BUILD_OPTIONS=-cl-opt-disable" --seed 330 --count 1 --schedules 3
  ${oclgrind} --points 1000)
mdh_property_test(staged-in-place "${gpu}" --seed 110 --count 1 --schedules 9 ${oclgrind} --points 1000)
# A product that only turns 0.0 into -0.0 must be stored.
mdh_property_test(signed-zero "${cpu}" --seed 21301 --count 1)
mdh_property_test(scanned-bins-in-parts "${cpu};MDH_ISA=baseline;MDH_THREADS=8" --seed 1365 --count 1 ${long})
mdh_property_test(scatter-without-reduction "${cpu};MDH_ISA=baseline" --seed 1348 --count 1 ${operators})
mdh_property_test(listed-nan "${cuda}" --seed 202 --count 1 --schedules 2 ${operators})
mdh_property_test(unset-lanes "${cpu};MDH_ISA=baseline" --seed 1411 --count 1 --schedules 15 ${operators} --points 3000
  --cc ${MDH_TEST_GCC})
