add_library(mdh_translate STATIC
  calls.cpp expressions.cpp function_facts.cpp objects.cpp places.cpp statements.cpp translate.cpp)
target_link_libraries(mdh_translate PUBLIC mdh_analysis)
