# Apart from mdh_codegen, which builds where there is only a compiler.
add_library(mdh_tuning_file STATIC tuning_file.cpp)
target_link_libraries(mdh_tuning_file PUBLIC mdh_codegen PRIVATE nlohmann_json::nlohmann_json)
