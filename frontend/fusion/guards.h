// What a fused nest must check, since its members got their sizes and strides apart.
#pragma once

#include "ir/nest.h"
#include "ir/walk.h"

namespace mdh::fusion {

/// The reason of the guards that serve only speed.
inline constexpr std::string_view wouldLose = "the members are faster alone at these sizes";

/// It also guesses which guards will hold, by taking parameters of one name to be equal and extents to be positive.
/// A guess only ever saves a proposal.
class Guards {
public:
  void learn(const ir::Nest& member);

  void require(const ir::Expr& condition, std::string_view reason);
  void requireEqual(const ir::Expr& lhs, const ir::Expr& rhs, std::string_view reason);
  void requireAtMost(const ir::Expr& lhs, const ir::Expr& rhs, std::string_view reason);
  /// A new uniform variable.
  ir::Expr name(const std::string& name, const ir::Expr& value);

  /// The value that an `Index` will probably have, if that is a constant.
  std::optional<std::int64_t> guess(const ir::Expr& expr) const;
  bool mayHold() const { return mayHold_; }
  const ir::Block& statements() const { return statements_; }

private:
  ir::Substitution guesses_;
  std::vector<ir::Var> parameters_; ///< One of each name and type.
  ir::Block statements_;
  bool mayHold_ = true;
};

} // namespace mdh::fusion
