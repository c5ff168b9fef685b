#include "codegen/schedule/operands.h"

#include "codegen/lower/dead_code.h"
#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

/// Operands are printed wherever they are staged, and grow by substitution, so their size is limited.
constexpr int maxOperandNodes = 64;
constexpr std::size_t maxOperands = 32;

bool fitsIn(const Expr& expr, int& budget) {
  --budget;
  return budget >= 0 && std::ranges::all_of(expr.operands(), [&](const Expr& part) { return fitsIn(part, budget); });
}

bool storesOrLeaves(const ir::Stmt& stmt) {
  return ir::anyStmt({stmt}, [](const ir::Stmt& inner) {
    const auto* store = inner.as<ir::Store>();
    const bool scatters = inner.as<ir::Update>() && inner.as<ir::Update>()->bin;
    return inner.as<ir::Exit>() || scatters || (store && store->buffer->memory != ir::Memory::Private);
  });
}

class Extractor {
public:
  Extractor(const Block& block, const std::vector<ir::Dimension>& dimensions, ir::VarSet varying,
            std::span<const Buffer> changing)
      : dimensions_(dimensions), locals_(std::move(varying)), changing_(changing) {
    for (const ir::Stmt& stmt : block) {
      if (const auto* let = stmt.as<ir::Let>())
        locals_.insert(let->var);
      if (const auto* declare = stmt.as<ir::Declare>())
        locals_.insert(declare->var);
    }
  }

  ir::Stmt extractFrom(const ir::Stmt& stmt) {
    if (const auto* let = stmt.as<ir::Let>())
      if (Expr value = closedForm(let->value))
        closed_[let->var] = value;
    return mapParts(stmt, [&](const Expr& expr) { return extract(expr); }, [](const Block& block) { return block; });
  }

  std::vector<Operand> operands;

private:
  /// The expression in terms of dimensions and uniform values alone, if it has such a form.
  Expr closedForm(const Expr& expr) const {
    int budget = maxOperandNodes;
    if (!fitsIn(expr, budget))
      return {};
    Expr expanded = substitute(expr, closed_);
    const bool mayChange = anyNode(expanded, [&](const Expr& node) {
      const auto* access = node.as<ir::Load>();
      return access &&
             (access->buffer->memory == ir::Memory::Private || std::ranges::count(changing_, access->buffer) > 0);
    });
    budget = maxOperandNodes;
    return mayChange || usesAny(expanded, locals_) || !fitsIn(expanded, budget) ? Expr() : expanded;
  }

  bool isReused(const Expr& value) const {
    return std::ranges::any_of(dimensions_, [&](const ir::Dimension& each) { return !uses(value, each.index); });
  }

  Expr extract(const Expr& expr) {
    return rewrite(expr, [&](const Expr& node) -> Expr {
      Expr value = closedForm(node);
      if (value && readsMemory(value) && value.type() != ir::Scalar::Bool && (value.as<ir::Load>() || isReused(value)))
        return operandFor(value, node);
      if (node.is(ir::Op::Select)) // Its sides may never be evaluated.
        return select(extract(node.operand(0)), node.operand(1), node.operand(2));
      return {};
    });
  }

  Expr operandFor(const Expr& value, const Expr& original) {
    if (auto known = std::ranges::find(operands, value, &Operand::value); known != operands.end())
      return known->var;
    if (operands.size() == maxOperands)
      return original;
    std::string name;
    forEachNode(value, [&](const Expr& node) {
      if (name.empty() && node.as<ir::Load>())
        name = node.as<ir::Load>()->buffer->name;
    });
    operands.push_back({ir::makeVar(name, value.type()), value});
    return operands.back().var;
  }

  const std::vector<ir::Dimension>& dimensions_;
  ir::VarSet locals_;
  std::span<const Buffer> changing_;
  ir::Substitution closed_;
};

} // namespace

Block Function::inlined() const {
  Block result;
  ir::Substitution values;
  for (const Operand& operand : operands)
    values[operand.var] = named(result, operand.var->name + "_value", operand.value);
  append(result, substitute(block, values));
  return result;
}

Function extractOperands(const Block& block, const std::vector<ir::Dimension>& dimensions, const ir::VarSet& varying,
                         std::span<const Buffer> changing) {
  Extractor extractor(block, dimensions, varying, changing);
  Block result;
  bool nothingStored = true;
  for (const ir::Stmt& stmt : block) {
    result.push_back(nothingStored ? extractor.extractFrom(stmt) : stmt);
    nothingStored = nothingStored && !storesOrLeaves(stmt);
  }
  result = removeDeadCode(result);
  const std::vector<Var> used = freeVariables(result);
  std::erase_if(extractor.operands,
                [&](const Operand& operand) { return std::ranges::find(used, operand.var) == used.end(); });
  return {std::move(extractor.operands), std::move(result)};
}

} // namespace mdh::codegen
