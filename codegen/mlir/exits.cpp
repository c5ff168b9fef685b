#include "codegen/mlir/exits.h"

#include "ir/walk.h"

#include <span>

namespace mdh::codegen::mlir {
namespace {

using namespace ir;

class Flagger {
public:
  Block rewritten(std::span<const Stmt> block) {
    Block out;
    for (std::size_t at = 0; at < block.size(); ++at) {
      add(block[at], out);
      if (mayExit(block[at]) && at + 1 < block.size()) {
        out.emplace_back(If{goesOnAfter(block[at]), rewritten(block.subspan(at + 1))});
        break;
      }
    }
    return out;
  }

private:
  Expr goesOnAfter(const Stmt& stmt) const {
    Expr goesOn = boolConstant(true);
    VarSet seen;
    forEachStmt({stmt}, [&](const Stmt& inner) {
      if (const auto* exit = inner.as<Exit>())
        if (const auto flag = isInside_.find(exit->label); flag != isInside_.end() && seen.insert(flag->second).second)
          goesOn = both(goesOn, flag->second);
    });
    return goesOn;
  }

  static Loop repeat(Block body, const Expr& condition) {
    body.emplace_back(Let{makeVar("again", Scalar::Bool), condition});
    return {std::move(body)};
  }

  void add(const Stmt& stmt, Block& out) {
    if (const auto* scope = stmt.as<Scope>()) {
      const Var flag = makeVar("in_" + scope->label->name, Scalar::Bool);
      isInside_[scope->label] = flag;
      out.emplace_back(Declare{flag, boolConstant(true)});
      append(out, rewritten(scope->body));
      isInside_.erase(scope->label);
    } else if (const auto* exit = stmt.as<Exit>()) {
      out.emplace_back(Assign{isInside_.at(exit->label), boolConstant(false)});
    } else if (const auto* endless = stmt.as<Loop>()) {
      out.emplace_back(repeat(rewritten(endless->body), goesOnAfter(stmt)));
    } else if (const auto* loop = stmt.as<For>(); loop != nullptr && mayExit(stmt)) {
      const Var end = makeVar("end", Scalar::Index);
      Block body = rewritten(loop->body);
      body.emplace_back(Assign{loop->var, loop->var + loop->step});
      const Expr isInRange = less(loop->var, end);
      append(out, {Declare{loop->var, loop->begin}, Let{end, loop->end},
                   If{isInRange, {repeat(std::move(body), both(goesOnAfter(stmt), isInRange))}}});
    } else {
      out.push_back(mapParts(stmt, std::identity(), [&](const Block& inner) { return rewritten(inner); }));
    }
  }

  std::unordered_map<Label, Var> isInside_; ///< For the scopes around the statement at hand.
};

} // namespace

Block withoutExits(const Block& block) { return Flagger().rewritten(block); }

} // namespace mdh::codegen::mlir
