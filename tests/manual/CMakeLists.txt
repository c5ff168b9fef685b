find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  add_test(NAME manual.${name}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_page.py ${PROJECT_BINARY_DIR} ${page})
endforeach()

add_test(NAME manual.notices-faults COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_page.py
         ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/faulty.md)
set_tests_properties(manual.notices-faults PROPERTIES PASS_REGULAR_EXPRESSION "5 faults")
