// Which values of a block differ between lanes.
#pragma once

#include "ir/walk.h"

namespace mdh::codegen {

class Variance {
public:
  /// Buffers in `arrays`, and those that the block allocates, hold a value of their own for each lane.
  Variance(const ir::Block& block, ir::VarSet variables, std::unordered_set<ir::Buffer> arrays);

  bool varies(const ir::Expr& expr) const;
  /// No lane can leave a loop or a scope before the others, or pick another element of a private array.
  bool staysTogether() const { return staysTogether_; }

private:
  void visit(const ir::Block& block, bool isMasked);
  void checkSubscripts(const ir::Buffer& buffer, const std::vector<ir::Expr>& subscripts);

  ir::VarSet variables_;
  std::unordered_set<ir::Buffer> arrays_;
  bool staysTogether_ = true;
};

} // namespace mdh::codegen
