add_library(mdh_fusion STATIC plan.cpp)
target_link_libraries(mdh_fusion PUBLIC mdh_ir)
