find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_library(MDH_NVRTC_LIBRARY nvrtc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES lib64 lib)

function(mdh_nvrtc_test name)
  add_test(NAME nvrtc.${name}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/compile.py --nvrtc ${MDH_NVRTC_LIBRARY} ${ARGN})
  set_tests_properties(nvrtc.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

set(draw $<TARGET_FILE:property-tests> --print-cuda)
mdh_nvrtc_test(drawn -- ${draw} --seed 16000 --count 3)
mdh_nvrtc_test(drawn-random --allow-spills -- ${draw} --seed 17000 --count 5 --schedules 10)
mdh_nvrtc_test(drawn-operators --allow-spills -- ${draw} --operators --seed 202 --count 2 --schedules 2)

mdh_nvrtc_test(notices-spills -- ${CMAKE_COMMAND} -E cat ${CMAKE_CURRENT_SOURCE_DIR}/spills.cu)
set_tests_properties(nvrtc.notices-spills PROPERTIES PASS_REGULAR_EXPRESSION "crowded.* spills [0-9]+ bytes")

if(MDH_FRONTEND)
  # Not all of them: NVRTC takes up to 40 s for a deep nest.
  set(kernels argmax bottom_box convolution depthwise dot gemm gemm_batched gemm_f64 gemm_tt
      spmv gemv gemv_t histogram histogram_bytes min_plus prefix_sum record_linkage row_scans)
  set(examples bottom_box integral_image k_means matmul record_linkage welford)
  list(TRANSFORM kernels REPLACE .+ ${PROJECT_SOURCE_DIR}/tests/benchmarks/kernels/\\0.c)
  list(TRANSFORM examples REPLACE .+ ${PROJECT_SOURCE_DIR}/examples/\\0.c)
  foreach(source IN LISTS kernels examples)
    cmake_path(GET source STEM name)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME kind)
    mdh_nvrtc_test(${kind}.${name} -- $<TARGET_FILE:mdhcc> --emit=cuda ${source})
  endforeach()
  mdh_nvrtc_test(half -- $<TARGET_FILE:mdhcc> --emit=cuda ${PROJECT_SOURCE_DIR}/tests/lit/bundle/gcc-instructions.c)
  mdh_nvrtc_test(bfloat -- $<TARGET_FILE:mdhcc> --emit=cuda ${PROJECT_SOURCE_DIR}/tests/lit/mlir/bfloat.c)

  # The tiles with the most registers, and a small one. Without --kernels it would take minutes.
  function(mdh_matrix_test name source kernels instruction)
    mdh_nvrtc_test(matrix.${name} --kernels ${kernels} --expect "mma.sync.aligned.${instruction}" --expect cp.async.cg ${ARGN}
      -- $<TARGET_FILE:mdhcc> --tensor-cores --allow-tf32 --emit=cuda ${PROJECT_SOURCE_DIR}/tests/${source})
  endfunction()
  set(cases lit/tensor_cores/Inputs/products.c)
  mdh_matrix_test(half ${cases} "layer.*matrix_(large|tiles|flat)" m16n8k16.row.col.f32.f16 --expect ldmatrix.*trans)
  mdh_matrix_test(bfloat ${cases} "skipping.*matrix_large" m16n8k16.row.col.f32.bf16 --expect ldmatrix)
  mdh_matrix_test(tf32 ${cases} "rounded.*matrix_large" m16n8k8.row.col.f32.tf32 --expect ldmatrix)
  mdh_matrix_test(double ${cases} "doubles.*matrix_large" "m(8|16)n8k4.row.col.f64")
  mdh_matrix_test(int8 lit/tensor_cores/remarks.c "bytes.*matrix_large" m16n8k32.row.col.s32.u8.s8 --expect ldmatrix)
endif()
