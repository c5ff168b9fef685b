file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(mdh_tuner STATIC ${sources})
target_link_libraries(mdh_tuner PUBLIC mdh_tuning_file mdhrt_core nlohmann_json::nlohmann_json)
target_compile_definitions(mdh_tuner PUBLIC MDH_VERSION="${PROJECT_VERSION}")

add_executable(mdh-tune main.cpp)
target_link_libraries(mdh-tune PRIVATE mdh_tuner)
# One file that can be copied to another machine.
target_link_options(mdh-tune PRIVATE -static-libstdc++ -static-libgcc)
