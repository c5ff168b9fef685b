if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "MDH_FUZZ needs Clang, for libFuzzer")
endif()

# A fuzzer compiles its own instrumented copy of a library, so the rest of the build stays as it is.
function(mdh_fuzzer name library)
  get_target_property(sources ${library} SOURCES)
  get_target_property(folder ${library} SOURCE_DIR)
  list(TRANSFORM sources PREPEND ${folder}/)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(fuzz-${name} ${name}_fuzzer.cpp ${sources})
  target_include_directories(fuzz-${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(fuzz-${name} PRIVATE ${sanitizers} -O1 -gline-tables-only -ffp-contract=off)
  target_compile_definitions(fuzz-${name} PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(fuzz-${name} PRIVATE ${sanitizers})
endfunction()

mdh_fuzzer(ir mdh_ir)
if(MDH_FRONTEND)
  mdh_fuzzer(directive mdh_directive)
  target_link_libraries(fuzz-directive PRIVATE mdh_clang)
  # It uses only inline parts of Clang's headers, and links none of LLVM.
  target_compile_definitions(fuzz-directive PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
endif()
