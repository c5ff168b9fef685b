# Generated code carries the preludes and the ABI header, so each becomes a string literal.
file(GLOB embedded CONFIGURE_DEPENDS print/preludes/*.inc ${PROJECT_SOURCE_DIR}/runtime/include/mdh/abi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded})
foreach(path IN LISTS embedded)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  file(CONFIGURE OUTPUT embedded/${name} CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp schedule/*.cpp lower/*.cpp mlir/*.cpp print/*.cpp tuning/*.cpp)
add_library(mdh_codegen STATIC ${sources})
target_include_directories(mdh_codegen PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mdh_codegen PUBLIC mdh_ir)
add_subdirectory(bundle)
