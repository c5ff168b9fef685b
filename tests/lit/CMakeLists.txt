find_package(Python3 REQUIRED COMPONENTS Interpreter)
# That of LLVM 19 also serves for Clang 22, whose package lays it out in another way.
find_program(MDH_LIT lit.py PATHS ${LLVM_TOOLS_BINARY_DIR}/../build/utils/lit /usr/lib/llvm-19/build/utils/lit
             NO_DEFAULT_PATH REQUIRED)
configure_file(lit.site.cfg.in lit.site.cfg @ONLY)

# Each folder is one test for ctest. LIT_FILTER=REGEX in the environment picks files within them.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS entries)
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder} AND NOT folder MATCHES "^(Inputs|__pycache__)$")
    add_test(NAME lit.${folder} COMMAND Python3::Interpreter ${MDH_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  endif()
endforeach()
