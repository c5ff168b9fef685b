add_library(mdh_ir STATIC
  access_checks.cpp
  arithmetic.cpp
  evaluator.cpp
  expr.cpp
  half.cpp
  interpreter.cpp
  lexer.cpp
  math_functions.cpp
  nest.cpp
  parse.cpp
  parse_expr.cpp
  polynomial.cpp
  print.cpp
  print_expr.cpp
  slice.cpp
  stmt.cpp
  syntax.cpp
  type.cpp
  typing.cpp
  verify.cpp
  views.cpp
  walk.cpp
)
target_include_directories(mdh_ir PUBLIC ${PROJECT_SOURCE_DIR})
# Folding and the interpreter round after each operation, as the IR prescribes.
target_compile_options(mdh_ir PRIVATE -ffp-contract=off)
