// The uniform values of a nest, and the host code that computes them.
#pragma once

#include "frontend/analysis/program.h"

namespace mdh::analysis {

class Setup {
public:
  explicit Setup(const Program& program);

  bool isUniform(const Var& variable) const { return uniform_.contains(variable); }
  bool isUniform(const Expr& expr) const; ///< It is also harmless to evaluate.

  /// A variable with this value; a leaf stays itself. Equal values share one variable.
  Expr name(const Expr& value, const std::string& hint);
  Expr definitionOf(const Var& variable) const; ///< Absent unless `name` made the variable.
  Var declare(const std::string& name, const Expr& value);
  void run(Block statements) { append(block_, std::move(statements)); }
  void require(const Expr& condition, const std::string& reason);

  const Block& block() const { return block_; }
  Setup nested() const; ///< For code that runs later, and sees these values.

  /// A load that the nest would repeat and that `setup` performs instead. The nest must not write the element.
  struct HoistedLoad {
    Expr load;
    Expr when;
  };
  std::vector<HoistedLoad> hoistedLoads;
  Var allowsRoughness; ///< See `ir::Nest`. May be null.

private:
  Block block_;
  VarSet uniform_;
  std::unordered_map<Expr, Var> named_;
  Substitution definitions_;
  std::unordered_set<Expr> required_;
};

} // namespace mdh::analysis
