add_library(mdh_analysis STATIC
  corners.cpp examples.cpp inductions.cpp siblings.cpp
  accesses.cpp analyze.cpp conflicts.cpp control_flow.cpp counted_loops.cpp dead_code.cpp extents.cpp guards.cpp
  domains.cpp homs.cpp index_forms.cpp leaves.cpp legality.cpp memory.cpp normalize.cpp private_copies.cpp queries.cpp
  followers.cpp nan_starts.cpp reductions.cpp searches.cpp rows.cpp setup.cpp subscripts.cpp updates.cpp variables.cpp)
target_link_libraries(mdh_analysis PUBLIC mdh_ir mdh_clang PRIVATE ${MDH_PRESBURGER_LIBRARY})
