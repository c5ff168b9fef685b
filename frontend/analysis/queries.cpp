#include "frontend/analysis/queries.h"

#include <cctype>

namespace mdh::analysis {
namespace {

bool spend(const Expr& expr, int& nodes) {
  --nodes;
  return nodes >= 0 && std::ranges::all_of(expr.operands(), [&](const Expr& part) { return spend(part, nodes); });
}

enum class FirstUse : std::uint8_t { None, MayRead, Overwrites };

FirstUse firstUse(const Block& block, const Var& variable);

FirstUse firstUse(const Stmt& stmt, const Var& variable) {
  if (std::ranges::any_of(expressionsOf(stmt), [&](const Expr& expr) { return uses(expr, variable); }))
    return FirstUse::MayRead;
  const auto* assign = stmt.as<Assign>();
  const auto* declare = stmt.as<Declare>();
  if ((assign != nullptr && assign->var == variable) || (declare != nullptr && declare->var == variable))
    return FirstUse::Overwrites;
  int overwriting = 0;
  for (const Block* block : blocksOf(stmt)) {
    const FirstUse use = firstUse(*block, variable);
    if (use == FirstUse::MayRead)
      return use;
    overwriting += use == FirstUse::Overwrites ? 1 : 0;
  }
  // Only an `If` has two blocks. A loop may not run, and a scope may be left early.
  return overwriting == 2 ? FirstUse::Overwrites : FirstUse::None;
}

FirstUse firstUse(const Block& block, const Var& variable) {
  for (const Stmt& stmt : block)
    if (const FirstUse use = firstUse(stmt, variable); use != FirstUse::None)
      return use;
  return FirstUse::None;
}

void addConjuncts(const Expr& condition, bool holds, std::vector<Expr>& conjuncts) {
  if (condition.is(Op::Not)) {
    addConjuncts(condition.operand(0), !holds, conjuncts);
  } else if (const auto sides = logicalOperands(condition, holds ? Op::And : Op::Or)) {
    addConjuncts(sides->first, holds, conjuncts);
    addConjuncts(sides->second, holds, conjuncts);
  } else {
    conjuncts.push_back(holds ? condition : negation(condition));
  }
}

} // namespace

bool fitsIn(const Expr& expr, int nodes) { return spend(expr, nodes); }

bool anyVariable(const Expr& expr, const std::function<bool(const Var&)>& test) {
  return anyNode(expr, [&](const Expr& node) { return node.as<Var>() != nullptr && test(*node.as<Var>()); });
}

bool anyLoad(const Expr& expr, const std::function<bool(const Buffer&)>& test) {
  return anyNode(expr, [&](const Expr& node) { return node.as<Load>() != nullptr && test(node.as<Load>()->buffer); });
}

BufferSet storedIn(const Block& block) {
  BufferSet buffers;
  forEachStmt(block, [&](const Stmt& stmt) {
    if (const auto* store = stmt.as<Store>())
      buffers.insert(store->buffer);
  });
  return buffers;
}

BufferSet loadedIn(const Block& block) {
  BufferSet buffers;
  forEachNode(block, [&](const Expr& node) {
    if (const auto* access = node.as<Load>())
      buffers.insert(access->buffer);
  });
  return buffers;
}

BufferSet accessedIn(const Block& block) {
  BufferSet buffers = loadedIn(block);
  buffers.merge(storedIn(block));
  return buffers;
}

BufferSet allocatedIn(const Block& block) {
  BufferSet arrays;
  forEachStmt(block, [&](const Stmt& stmt) {
    if (const auto* allocate = stmt.as<Allocate>())
      arrays.insert(allocate->buffer);
  });
  return arrays;
}

bool hasStores(const Block& block) { return anyStmt(block, isSharedStore); }

bool mayAliasAny(const Program& program, const Buffer& site, const BufferSet& others) {
  return std::ranges::any_of(
      others, [&](const Buffer& other) { return mayAlias(program.siteOf(site), program.siteOf(other)); });
}

VarSet outerVariablesOf(const Program& program) {
  VarSet variables;
  for (const OuterVariable& outer : program.outerVariables)
    variables.insert(outer.var);
  return variables;
}

bool mentions(const Block& block, const Var& variable) {
  return readIn(block).contains(variable) || assignedIn(block).contains(variable);
}

bool readsOnEntry(const Block& block, const Var& variable) { return firstUse(block, variable) == FirstUse::MayRead; }

Expr logicalAnd(const Expr& lhs, const Expr& rhs) {
  return isSpeculatable(rhs) ? both(lhs, rhs) : select(lhs, rhs, boolConstant(false));
}

Expr logicalOr(const Expr& lhs, const Expr& rhs) {
  return isSpeculatable(rhs) ? either(lhs, rhs) : select(lhs, boolConstant(true), rhs);
}

std::optional<std::pair<Expr, Expr>> logicalOperands(const Expr& expr, Op op) {
  if (expr.type() != Scalar::Bool)
    return std::nullopt;
  if (expr.is(op) || (expr.is(Op::Select) && op == Op::And && isFalse(expr.operand(2))))
    return std::pair(expr.operand(0), expr.operand(1));
  if (expr.is(Op::Select) && op == Op::Or && isTrue(expr.operand(1)))
    return std::pair(expr.operand(0), expr.operand(2));
  return std::nullopt;
}

std::vector<Expr> conjunctsOf(const Expr& condition) {
  std::vector<Expr> conjuncts;
  addConjuncts(condition, true, conjuncts);
  return conjuncts;
}

Expr floorOfQuotient(const Expr& dividend, std::int64_t divisor) {
  if (divisor == 1)
    return dividend;
  const Expr isNegative = less(dividend, indexConstant(0));
  return select(isNegative, dividend - indexConstant(divisor - 1), dividend) / indexConstant(divisor);
}

bool preservesValues(Scalar from, Scalar to) {
  if (from == to || from == Scalar::Bool)
    return true;
  if (isFloat(to))
    return sizeOf(from) < sizeOf(to);
  if (isFloat(from) || to == Scalar::Bool)
    return false;
  return isSigned(from) == isSigned(to) ? sizeOf(to) >= sizeOf(from) : isSigned(to) && sizeOf(to) > sizeOf(from);
}

Expr withoutWidening(Expr expr) {
  while (expr.is(Op::Cast) && preservesValues(expr.operand(0).type().scalar, expr.type().scalar))
    expr = Expr(expr.operand(0));
  return expr;
}

Expr withoutLoads(const Expr& expr) {
  return rewrite(expr, [](const Expr& node) { return node.as<Load>() ? Expr(makeVar("data", node.type())) : Expr(); });
}

Expr zeroIfNull(const Root& root, const Expr& element) {
  return root.isNonNull ? select(root.isNonNull, element, zeroOf(element.type().scalar)) : element;
}

std::string identifierFrom(const std::string& text) {
  std::string name;
  for (const char letter : text) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || static_cast<signed char>(letter) < 0)
      name += letter;
    else if (!name.empty() && name.back() != '_')
      name += '_';
  }
  if (!name.empty() && name.back() == '_')
    name.pop_back();
  return name;
}

} // namespace mdh::analysis
