# Gives the target `timings` its peers: cuBLAS and cuDNN, as far as they are there.
if(NOT EMULATE)
  find_program(NVCC nvcc)
  get_filename_component(toolkit "${NVCC}" REALPATH)
  get_filename_component(toolkit "${toolkit}/../.." ABSOLUTE)
  # Python packages carry these libraries too, under their versioned names only.
  file(GLOB packages /usr/lib/python3*/*-packages/nvidia/* /usr/local/lib/python3*/*-packages/nvidia/*
       /opt/*/lib/python3*/site-packages/nvidia/* $ENV{HOME}/.local/lib/python3*/site-packages/nvidia/*
       $ENV{VIRTUAL_ENV}/lib/python3*/site-packages/nvidia/* $ENV{CONDA_PREFIX}/lib/python3*/site-packages/nvidia/*)
  set(roots $ENV{CUDNN_ROOT} $ENV{CUDA_HOME} ${toolkit} /usr/local/cuda)
  foreach(header cuda_runtime_api cublas_v2 cudnn)
    find_path(${header}_FOLDER ${header}.h HINTS ${roots} PATHS ${packages} PATH_SUFFIXES include)
  endforeach()
  foreach(name cudart cublas cublasLt cudnn)
    find_library(${name}_LIBRARY NAMES ${name} lib${name}.so.13 lib${name}.so.12 lib${name}.so.9 NAMES_PER_DIR
                 HINTS ${roots} PATHS ${packages} PATH_SUFFIXES lib64 lib)
  endforeach()
endif()

if(EMULATE OR NOT (cuda_runtime_api_FOLDER AND cublas_v2_FOLDER AND cudart_LIBRARY AND cublas_LIBRARY
                   AND cublasLt_LIBRARY))
  target_sources(timings PRIVATE ${CMAKE_CURRENT_LIST_DIR}/no_peers.cpp)
  return()
endif()
target_sources(timings PRIVATE ${CMAKE_CURRENT_LIST_DIR}/peers.cpp)
target_include_directories(timings SYSTEM PRIVATE ${cuda_runtime_api_FOLDER} ${cublas_v2_FOLDER})
target_link_libraries(timings PRIVATE ${cublas_LIBRARY} ${cublasLt_LIBRARY} ${cudart_LIBRARY})
# cuDNN loads its parts by name, and only the older kind of run path reaches those.
target_link_options(timings PRIVATE LINKER:--disable-new-dtags)
if(cudnn_FOLDER AND cudnn_LIBRARY)
  target_compile_definitions(timings PRIVATE MDH_HAS_CUDNN)
  target_include_directories(timings SYSTEM PRIVATE ${cudnn_FOLDER})
  target_link_libraries(timings PRIVATE ${cudnn_LIBRARY})
endif()
