# Each example is built the way a user would build it, by the mdhcc of this build.
if(NOT TARGET mdhcc)
  return()
endif()

set(programs)
foreach(name matmul)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${program}
                     COMMAND mdhcc -O2 -Wall -Wextra ${source} -o ${program} -lm
                     DEPENDS ${source} mdhcc mdh mdhrt
                     VERBATIM)
  list(APPEND programs ${program})
endforeach()
add_custom_target(examples DEPENDS ${programs})

if(MDH_TESTS)
  # The examples are not part of `all`, so a faulty compiler fails this test instead of the build.
  add_test(NAME examples.build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target examples)
  add_test(NAME examples.matmul COMMAND ${CMAKE_CURRENT_BINARY_DIR}/matmul)
  set_tests_properties(examples.build PROPERTIES FIXTURES_SETUP examples RUN_SERIAL TRUE)
  set_tests_properties(examples.matmul PROPERTIES FIXTURES_REQUIRED examples)
endif()
