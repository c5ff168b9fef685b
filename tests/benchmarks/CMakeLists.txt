find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_test(NAME benchmarks.harness COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_harness.py)
if(TARGET mdhcc)
  add_test(NAME benchmarks.cluster-model
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run --check --build ${PROJECT_BINARY_DIR} ranks-bytes)
endif()

# The peers are large, so only `run` installs them.
find_library(MDH_OPENBLAS_LIBRARY openblas)
find_library(MDH_ONEDNN_LIBRARY dnnl)
find_library(MDH_LIBXSMM_LIBRARY xsmm)
if(TARGET mdhcc AND MDH_OPENBLAS_LIBRARY AND MDH_ONEDNN_LIBRARY AND MDH_LIBXSMM_LIBRARY)
  # Not every row: deep nests and further products are slow to compile.
  add_test(NAME benchmarks.results
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run --check --build ${PROJECT_BINARY_DIR}
                   gemm-1024 gemv-4096 "histogram-256" "prefix*" "gaussian*" "spmv*" "Any size" "Tiny" huge-array)
endif()
