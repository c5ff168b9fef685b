// A GPU computes 64-bit integers in several steps and keeps them in pairs of registers, so its kernels come in a
// second form with 32-bit indices. Sums and products may then wrap on the way, as long as each address, each bound and
// each value that the user's code sees comes out right.
#include "codegen/print/host.h"

#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

/// Leaves room for a sum of two, and for the tile that a loop adds to its end.
constexpr std::int64_t limit = (std::int64_t{1} << 30) - (1 << 20);

class Conditions {
public:
  explicit Conditions(const Program& program) : uniforms_(program.uniforms.begin(), program.uniforms.end()) {}

  Expr all() const {
    Expr result = boolConstant(true);
    for (const Expr& condition : conditions_)
      result = both(result, condition);
    return result;
  }

  void require(const Expr& condition) {
    if (std::ranges::find(conditions_, condition) == conditions_.end())
      conditions_.push_back(condition);
  }
  static Expr magnitude(const Expr& value) { return maxOf(value, unary(Op::Neg, value)); }
  void requireSmall(const Expr& value) { require(less(magnitude(value), number(limit))); }

  /// Looks at the places where values enter and leave the type. Within a subscript only the final address counts.
  void visit(const Expr& expr, bool inSubscript) {
    const bool isIndex = expr.type().scalar == Scalar::Index;
    if (isIndex && isUniform(expr) && isSpeculatable(expr)) {
      requireSmall(expr);
      return;
    }
    if (expr.is(Op::Cast)) {
      const Expr& source = expr.operand(0);
      const Scalar from = source.type().scalar, to = expr.type().scalar;
      const bool entersWide = isIndex && !inSubscript && (sizeOf(from) == 8 || from == Scalar::U32);
      const bool leavesWide = from == Scalar::Index && (sizeOf(to) == 8 || !isInteger(to)) && hasProduct(source);
      if (entersWide || leavesWide)
        require(boolConstant(false));
    }
    const bool isAddress =
        expr.as<Load>() || (inSubscript && (expr.is(Op::Add) || expr.is(Op::Sub) || expr.is(Op::Mul)));
    for (const Expr& operand : expr.operands())
      visit(operand, isAddress);
  }

  void visit(const Block& block) {
    forEachStmt(block, [&](const Stmt& stmt) {
      const auto* store = stmt.as<Store>();
      const auto* let = stmt.as<Let>();
      if (let && let->var->type.scalar == Scalar::Index && (hasProduct(let->value) || usesAny(let->value, products_)))
        products_.insert(let->var);
      for (const Expr& expr :
           store ? std::vector{load(store->buffer, store->subscripts), store->value} : expressionsOf(stmt))
        visit(expr, stmt.as<Update>() && expr == stmt.as<Update>()->bin);
    });
  }

private:
  bool isUniform(const Expr& expr) const {
    return !anyNode(expr, [&](const Expr& node) {
      return node.as<Load>() || (node.as<Var>() && !uniforms_.contains(*node.as<Var>()));
    });
  }
  bool hasProduct(const Expr& expr) const {
    return usesAny(expr, products_) ||
           anyNode(expr, [](const Expr& node) { return node.is(Op::Mul) || node.is(Op::Shl); });
  }

  VarSet uniforms_, products_;
  std::vector<Expr> conditions_;
};

} // namespace

Expr fitsNarrowIndex(const Program& program) {
  Conditions conditions(program);
  for (const Footprint& footprint : program.nest.footprints) {
    Expr reach = footprint.first ? Conditions::magnitude(footprint.first) : number(0);
    for (const Footprint::Step& step : footprint.steps)
      reach = reach + Conditions::magnitude((step.count - number(1)) * step.stride);
    const Expr isSmall = less(reach, number(limit));
    conditions.require(footprint.when ? select(footprint.when, isSmall, boolConstant(true)) : isSmall);
  }
  for (const Buffer& buffer : program.nest.buffers)
    if (buffer->memory == Memory::Temporary)
      conditions.require(less(productOf(buffer->shape), number(limit)));
  // A reduction is only split while there are few results, so its partials are small too.
  for (const Form& form : program.forms)
    for (bool reduced : {false, true})
      conditions.require(less(form.pointsWhere(reduced), number(limit)));
  for (const Form& form : program.forms) {
    conditions.visit(form.allCode());
    for (const Scatter& scatter : form.scatters)
      for (const Expr& expr : joined(scatter.targets, {scatter.bins.extent}))
        conditions.visit(expr, false);
    for (const Dimension& dimension : form.dimensions)
      conditions.visit(dimension.extent, false);
    for (const Expr& constraint : form.constraints)
      conditions.visit(constraint, false);
  }
  return conditions.all();
}

} // namespace mdh::codegen
