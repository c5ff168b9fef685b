#include "frontend/analysis/examples.h"

namespace mdh::analysis {
namespace {

class Example {
public:
  Example(const Program& program, const Setup& setup, const IndexForms& forms, const Conflict& conflict)
      : program_(program), setup_(setup), forms_(forms) {
    for (const auto& [variable, value] : conflict.parameters)
      if (!values_.contains(variable))
        choose(variable, value);
  }

  /// Such as "i = 1, j = 0". It ends before the first counter whose value is unknown.
  std::string iterationOf(const Access& access, const Substitution& loops) {
    std::string text;
    for (const ChainLoop& loop : program_.chain) {
      const Expr counter = loop.var && isInLoop(access.point.frame, loop.var) ? forms_.counterOf(loop.var) : Expr();
      const std::optional<std::int64_t> value =
          counter ? asInteger(evaluate(substitute(counter, loops))) : std::nullopt;
      if (!value)
        break;
      add(text, loop.counter, *value);
    }
    return text;
  }

  const std::string& parameters() const { return parameters_; }

private:
  static void add(std::string& text, const std::string& name, std::int64_t value) {
    text += (text.empty() ? "" : ", ") + name + " = " + std::to_string(value);
  }

  void choose(const Var& variable, std::int64_t value) {
    values_[variable] = cast(variable->type.scalar, indexConstant(value));
    if (std::ranges::find(program_.parameters, variable, &Parameter::var) != program_.parameters.end())
      add(parameters_, variable->name, value);
  }

  /// The conflict occurs for any value of a parameter that it leaves open, such as an offset of both accesses.
  Expr evaluate(const Expr& expr) {
    forEachNode(expr, [&](const Expr& node) {
      const Var* variable = node.as<Var>();
      if (variable == nullptr || values_.contains(*variable) || !setup_.isUniform(*variable))
        return;
      if (const Expr definition = setup_.definitionOf(*variable)) {
        const Expr value = evaluate(definition);
        values_[*variable] = value;
      } else if (std::ranges::find(program_.parameters, *variable, &Parameter::var) != program_.parameters.end()) {
        choose(*variable, 1);
      }
    });
    return substitute(expr, values_);
  }

  const Program& program_;
  const Setup& setup_;
  const IndexForms& forms_;
  Substitution values_;
  std::string parameters_;
};

Diagnostic noteAt(const Program& program, const Access& access, std::string iteration) {
  const Site& site = program.siteOf(access.buffer);
  const char* verb = access.update != nullptr ? "updates" : access.writes ? "writes" : "reads";
  return {Message::ConflictingAccess,
          access.writes ? site.storeLocation : site.location,
          {std::move(iteration), verb, site.text}};
}

} // namespace

frontend::Diagnostics describeConflict(const Program& program, const Setup& setup, const IndexForms& forms,
                                       const Access& first, const Access& second, const Conflict& conflict) {
  Example example(program, setup, forms, conflict);
  const std::string from = example.iterationOf(first, conflict.first);
  const std::string to = example.iterationOf(second, conflict.second);
  if (!conflict.hasExample || from.empty() || to.empty() || from == to)
    return {noteAt(program, first, "one iteration"), noteAt(program, second, "then a later one")};
  const std::string given = example.parameters().empty() ? "" : "with " + example.parameters() + ", ";
  return {noteAt(program, first, given + "iteration " + from), noteAt(program, second, "then iteration " + to)};
}

std::string arrayOf(const Site& site) {
  const std::string spelled = site.text.substr(0, site.text.find('['));
  return !spelled.starts_with('*') && !spelled.starts_with('(') && identifierFrom(spelled) == site.root->name
             ? spelled
             : site.root->name;
}

} // namespace mdh::analysis
