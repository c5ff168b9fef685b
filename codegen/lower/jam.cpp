#include "codegen/lower/jam.h"

#include "codegen/lower/dead_code.h"
#include "codegen/lower/lane_operations.h"
#include "codegen/schedule/reduction.h"
#include "ir/walk.h"

namespace mdh::codegen {
namespace {

using namespace ir;

bool isWaitingLoop(const Stmt& stmt) {
  const auto* loop = stmt.as<For>();
  return stmt.as<Loop>() || (loop && !loop->unrolled && asInteger(loop->end - loop->begin).value_or(17) > 16 &&
                             anyStmt(loop->body, [](const Stmt& inner) { return inner.as<Assign>() != nullptr; }));
}

bool is(const Expr& expr, Primitive primitive) { return expr.as<Primitive>() && *expr.as<Primitive>() == primitive; }

/// Variables that differ between registers become arrays. The others, and the control flow, are shared.
class Jammer {
public:
  explicit Jammer(const For& registers) : registers_(registers), differing_{registers.var} {}

  std::optional<Block> run() {
    Block block = jammed(removeDeadCode(registers_.body));
    return failed_ ? std::nullopt : std::optional(block);
  }

private:
  bool differs(const Expr& expr) const { return expr.type().isVector || usesAny(expr, differing_); }
  Stmt forEachRegister(Block body) const { return countTo(registers_.var, registers_.end, std::move(body), true); }

  Block inRegister(const Stmt& stmt) const {
    const Block stored = replaceStmts({stmt}, [&](const Stmt& inner) -> std::optional<Block> {
      const auto* assign = inner.as<Assign>();
      if (!assign || !elements_.contains(assign->var))
        return std::nullopt;
      return Block{storeTo(elements_.at(assign->var), assign->value)};
    });
    return substitute(stored, elements_);
  }

  bool isShared(const Stmt& stmt) const {
    const Var defined = stmt.as<Let>() ? stmt.as<Let>()->var : stmt.as<Declare>() ? stmt.as<Declare>()->var : nullptr;
    if (defined)
      return !differs(expressionsOf(stmt).front());
    return mayExit(stmt) || anyStmt({stmt}, [&](const Stmt& inner) {
             return isWaitingLoop(inner) || (inner.as<Assign>() && shared_.contains(inner.as<Assign>()->var));
           });
  }

  /// A test of the lanes of one register becomes a test of the lanes of all.
  Expr acrossRegisters(const Expr& condition, Block& block) {
    if (condition.is(Op::Not) && is(condition.operand(0), Primitive::AnyLane))
      return negation(acrossRegisters(condition.operand(0), block));
    const bool needsAll = is(condition, Primitive::AllLanes);
    if (!needsAll && !is(condition, Primitive::AnyLane)) {
      failed_ |= differs(condition);
      return condition;
    }
    const Var joint = makeVar("joint", vectorOf(Scalar::Bool));
    const Expr mask = substitute(condition.operand(0), elements_);
    block.emplace_back(Declare{joint, splat(boolConstant(needsAll))});
    block.push_back(forEachRegister({Assign{joint, needsAll ? both(joint, mask) : either(joint, mask)}}));
    return withOperands(condition, {joint});
  }

  void share(const Stmt& stmt, Block& block) {
    if (const auto* declare = stmt.as<Declare>())
      shared_.insert(declare->var);
    const auto onExpr = [&](const Expr& expr) {
      failed_ |= !stmt.as<If>() && differs(expr);
      return stmt.as<If>() ? acrossRegisters(expr, block) : expr;
    };
    Stmt result = mapParts(stmt, onExpr, [&](const Block& inner) { return jammed(inner); });
    block.push_back(std::move(result));
  }

  Stmt defineInArray(const Var& variable, const Expr& value, Block& block) {
    const Buffer array = makeBuffer(
        {.name = variable->name, .element = variable->type, .memory = Memory::Private, .shape = {registers_.end}});
    block.emplace_back(Allocate{array});
    differing_.insert(variable);
    elements_[variable] = load(array, {registers_.var});
    return Assign{variable, value};
  }

  Block jammed(const Block& statements) {
    Block block, run;
    const auto endRun = [&] {
      if (!run.empty())
        block.push_back(forEachRegister(std::exchange(run, {})));
    };
    for (const Stmt& stmt : statements) {
      failed_ |= stmt.as<Allocate>() != nullptr;
      if (isShared(stmt)) {
        endRun();
        share(stmt, block);
      } else if (const auto* let = stmt.as<Let>()) {
        append(run, inRegister(defineInArray(let->var, let->value, block)));
      } else if (const auto* declare = stmt.as<Declare>()) {
        append(run, inRegister(defineInArray(declare->var, declare->value, block)));
      } else {
        append(run, inRegister(stmt));
      }
    }
    endRun();
    return block;
  }

  const For& registers_;
  VarSet differing_, shared_;
  Substitution elements_;
  bool failed_ = false;
};

} // namespace

bool waitsInLoop(const Block& block) { return anyStmt(block, isWaitingLoop); }

Block jam(const For& registers) {
  if (!registers.unrolled || !waitsInLoop(registers.body))
    return {registers};

  const std::optional<Block> jammed = Jammer(registers).run();
  return jammed ? Block{Scope{makeLabel("registers"), *jammed}} : Block{registers};
}

} // namespace mdh::codegen
