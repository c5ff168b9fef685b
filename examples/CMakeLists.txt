# Each example is built the way a user would build it, by the mdhcc of this build.
if(NOT TARGET mdhcc)
  return()
endif()

set(names matmul record_linkage bottom_box welford integral_image k_means
    hotspot srad mri_q n_body spmv mandelbrot neural_network)
set(programs)
foreach(name IN LISTS names)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${program}
                     COMMAND mdhcc -O2 -Wall -Wextra ${source} -o ${program} -lm
                     DEPENDS ${source} mdhcc mdh mdhrt
                     VERBATIM)
  list(APPEND programs ${program})
endforeach()
add_custom_target(examples DEPENDS ${programs})

# The app's bundle is checked in, and so also shows that today's runtime still runs what an older mdhcc wrote.
if(MDH_TESTS AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_subdirectory(app)
  add_test(NAME examples.app COMMAND app)
  set_tests_properties(examples.app PROPERTIES ENVIRONMENT "MDH_DEVICE=cpu;MDH_TRACE=/dev/stdout"
                       PASS_REGULAR_EXPRESSION "\"fallback\":null.*the peak falls from 64 to 24")
endif()

if(MDH_TESTS)
  # The examples are not part of `all`, so a faulty compiler fails this test instead of the build.
  add_test(NAME examples.build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target examples)
  set_tests_properties(examples.build PROPERTIES FIXTURES_SETUP examples RUN_SERIAL TRUE)
  foreach(name IN LISTS names)
    add_test(NAME examples.${name} COMMAND ${CMAKE_CURRENT_BINARY_DIR}/${name})
    set_tests_properties(examples.${name} PROPERTIES FIXTURES_REQUIRED examples)
  endforeach()
endif()
