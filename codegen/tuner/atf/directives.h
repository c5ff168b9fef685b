// What the directives of one file say. The syntax is that of Rasch and Gorlatch, "ATF: A generic directive-based
// auto-tuning framework", as the Lift compiler writes it; the clauses `default` and `when` are ours.
#pragma once

#include "codegen/tuner/atf/expression_parser.h"

namespace mdh::tuner::atf {

struct Interval {
  Expression first, last, step = {.constant = 1};
  std::optional<Expression> generator = {}; ///< Of the parameter itself, which stands for a member of the interval.
};

struct TuningParameter {
  std::string name, location;
  Type type = Type::Integer;
  std::variant<std::vector<Expression>, Interval> range = {};
  std::optional<Expression> constraint = {}, defaultValue = {};
};

struct Script {
  std::vector<std::string> words;
  std::string location;
};

struct Directives {
  Scope scope;
  std::vector<TuningParameter> parameters; ///< At least one.
  std::optional<Script> compile, run;
  std::string costFile;
  std::optional<std::string> technique;
  std::optional<double> seconds;
  std::optional<std::size_t> trials, patience;
  std::string code; ///< The file without its directives.
};

/// A define overrides a constant, and fixes a parameter. Throws a std::runtime_error that says where and why.
Directives parseDirectives(const std::string& file, std::string_view text,
                           const std::map<std::string, std::string>& defines);

} // namespace mdh::tuner::atf
