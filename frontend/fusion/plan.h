// Proposes fusions. Nothing here is taken on trust: the runtime uses one only if its members come in that order, the
// host leaves their arrays alone meanwhile, and the fused nest's guards hold.
#pragma once

#include "ir/fusion.h"

#include <set>
#include <span>

namespace mdh::fusion {

/// Nests that a region seems to call one after the other.
struct Sequence {
  struct Use {
    std::size_t nest = 0;
    /// A name for each `Argument` buffer, in their order. Buffers with one name are probably one array, and others are
    /// probably apart. An empty name equals no other.
    std::vector<std::string> arrays = {};
  };
  std::vector<Use> uses = {};
  /// Arrays that may well be dead after the last use that names them: they are freed or leave their scope in the
  /// region.
  std::set<std::string> shortLived = {};
};

/// No fusion is there twice. Of those that start with the same nest, the better comes first.
std::vector<ir::Fusion> planFusions(std::span<const ir::Nest> nests, std::span<const Sequence> sequences);

/// The members, and how they were joined, in a few words for `-Rmdh`.
std::string describe(const ir::Fusion& fusion, std::span<const ir::Nest> nests);

} // namespace mdh::fusion
