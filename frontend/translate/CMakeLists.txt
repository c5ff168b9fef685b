add_library(mdh_translate STATIC
  ast_walk.cpp bytes.cpp calls.cpp complex.cpp complex_math.cpp expressions.cpp function_facts.cpp library.cpp
  locals.cpp objects.cpp operators.cpp outer.cpp places.cpp shapes.cpp statements.cpp translate.cpp types.cpp)
target_link_libraries(mdh_translate PUBLIC mdh_analysis)
