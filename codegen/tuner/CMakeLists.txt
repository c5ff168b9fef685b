file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(mdh_tuner STATIC ${sources})
target_link_libraries(mdh_tuner PUBLIC mdh_codegen mdhrt_core nlohmann_json::nlohmann_json)
