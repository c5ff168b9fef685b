add_library(mdh_analysis STATIC
  accesses.cpp analyze.cpp bins.cpp compactions.cpp conflicts.cpp control_flow.cpp corners.cpp counted_loops.cpp
  declarations.cpp domains.cpp examples.cpp extents.cpp followers.cpp guards.cpp homs.cpp index_forms.cpp inductions.cpp
  inspectors.cpp intervals.cpp late_loads.cpp leaves.cpp legality.cpp loop_headers.cpp memory.cpp nan_starts.cpp
  normalize.cpp operators.cpp private_copies.cpp queries.cpp reductions.cpp results.cpp rows.cpp running_values.cpp
  scans.cpp searches.cpp setup.cpp siblings.cpp subscripts.cpp tables.cpp updates.cpp variables.cpp)
target_link_libraries(mdh_analysis PUBLIC mdh_ir mdh_clang PRIVATE ${MDH_PRESBURGER_LIBRARY})
