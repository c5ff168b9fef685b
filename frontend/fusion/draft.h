// The homs of consecutive nests in one list, joined wherever that is possible and gains.
#pragma once

#include "frontend/fusion/alignment.h"
#include "frontend/fusion/plan.h"

namespace mdh::fusion {

struct Draft {
  struct Piece {
    Hom hom;
    std::size_t firstMember = 0, lastMember = 0; ///< Of those whose homs it joins.
  };

  std::vector<ir::Nest> members; ///< Copies that share no variable or buffer.
  Premises premises;
  std::vector<Piece> pieces;
  std::vector<std::string> joins;
};

/// `dead` names arrays whose stores may be left out.
Draft draftOf(std::span<const ir::Nest> nests, std::span<const Sequence::Use> uses, const std::set<std::string>& dead,
              bool isForGpu);

/// The nest and what the runtime must check, without `members`. None if an array's views cannot become one.
std::optional<ir::Fusion> assemble(Draft draft);

} // namespace mdh::fusion
