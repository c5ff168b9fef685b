// Sequences of nests from a few words each.
#pragma once

#include "frontend/fusion/plan.h"

namespace mdh::fusion {

/// Each nest has the parameters n, m, k, ld and o. A buffer needs no declaration, since its name gives its view: a
/// capital is a matrix with rows `ld` apart, and a small letter a vector. `A.flat` is a vector in the array `A`,
/// `A.from` starts at the offset `o`, and `A.pairs` is a vector of structs. `b` and `B` hold u8, the others i32, and
/// `total` is a variable. Footprints and overlap checks follow from the hom.
struct Chain {
  Chain() = default;
  Chain(std::initializer_list<std::string> homs, std::set<std::string> shortLived = {});
  void add(const std::string& hom, const std::string& setup = "");
  std::vector<ir::Fusion> plan() const { return planFusions(nests, {&sequence, 1}); }

  std::vector<ir::Nest> nests;
  Sequence sequence;
};

} // namespace mdh::fusion
