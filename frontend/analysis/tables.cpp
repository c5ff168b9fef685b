#include "frontend/analysis/tables.h"

#include "frontend/analysis/intervals.h"
#include "frontend/analysis/queries.h"

namespace mdh::analysis {
namespace {

constexpr std::int64_t largestTableBytes = 1024;

class Tables {
public:
  explicit Tables(const Program& program) : program_(program), stored_(storedIn(program.body)) {}

  Block run(const Block& block) {
    Block result;
    for (const Stmt& stmt : block) {
      ahead_.clear();
      findIn(stmt, false);
      std::unordered_map<Expr, Expr> values;
      for (const Expr& element : ahead_) {
        const Var value = makeVar(element.as<Load>()->buffer->name, element.type());
        result.emplace_back(Let{value, element});
        values[element] = value;
      }
      const Replacement replace = [&](const Expr& node) { return values.contains(node) ? values.at(node) : Expr(); };
      const auto* loop = stmt.as<For>();
      if (loop != nullptr && loop->var != program_.chain[0].var && asInteger(loop->begin) && asInteger(loop->end))
        counters_[loop->var] = {asInteger(loop->begin).value_or(0), asInteger(loop->end).value_or(0) - 1};
      result.push_back(mapParts(values.empty() ? stmt : rewrite(Block{stmt}, replace)[0], std::identity(),
                                [&](const Block& inner) { return run(inner); }));
      if (loop != nullptr)
        counters_.erase(loop->var);
    }
    return result;
  }

private:
  void findIn(const Stmt& stmt, bool isConditional) {
    for (const Expr& expr : expressionsOf(stmt))
      forEachNode(expr, [&](const Expr& node) {
        if (isConditional)
          take(node);
        for (std::size_t side = 1; node.is(Op::Select) && side < 3; ++side)
          forEachNode(node.operand(side), [&](const Expr& inner) { take(inner); });
      });
    for (const Block* branch : stmt.as<If>() != nullptr ? blocksOf(stmt) : std::vector<const Block*>())
      for (const Stmt& inner : *branch)
        if (inner.as<Scope>() == nullptr)
          findIn(inner, true);
  }

  void take(const Expr& node) {
    const auto* access = node.as<Load>();
    if (access == nullptr || access->buffer->memory != Memory::Argument)
      return;
    const Root& root = *program_.siteOf(access->buffer).root;
    const std::int64_t bytes = root.bytes ? asInteger(root.bytes).value_or(0) : 0;
    if (bytes <= largestTableBytes && isBelow(Polynomial(node.operand(0)), bytes / sizeOf(node.type().scalar)) &&
        !mayAliasAny(program_, access->buffer, stored_))
      addOnce(ahead_, node);
  }

  bool isBelow(const Polynomial& position, std::int64_t count) const {
    Interval sum;
    for (const auto& [coefficient, atoms] : position.terms()) {
      const Var* counter = atoms.size() == 1 ? atoms[0].as<Var>() : nullptr;
      if (!atoms.empty() && (counter == nullptr || !counters_.contains(*counter)))
        return false;
      const Interval values = atoms.empty() ? Interval{1, 1} : counters_.at(*counter);
      if (std::abs(coefficient) > count || std::abs(values.lowest) > count || std::abs(values.highest) > count)
        return false;
      sum.lowest += std::min(coefficient * values.lowest, coefficient * values.highest);
      sum.highest += std::max(coefficient * values.lowest, coefficient * values.highest);
    }
    return sum.lowest >= 0 && sum.highest < count;
  }

  const Program& program_;
  BufferSet stored_;
  std::unordered_map<Var, Interval> counters_;
  std::vector<Expr> ahead_;
};

} // namespace

Block withTablesReadAhead(const Program& program) { return Tables(program).run(program.body); }

} // namespace mdh::analysis
