add_library(mdh_fusion STATIC accesses.cpp alignment.cpp assembly.cpp crossing.cpp draft.cpp forwarding.cpp guards.cpp
  inlining.cpp joins.cpp plan.cpp traits.cpp)
target_link_libraries(mdh_fusion PUBLIC mdh_ir)
