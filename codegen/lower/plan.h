// Everything that runs one nest on one kind of machine: kernels, their launches and their scratch.
#pragma once

#include "codegen/lower/kernel.h"

#include <cstdint>

namespace mdh::codegen {

struct Variant {
  std::string name; ///< Unique in the nest, and an identifier.
  Schedule schedule;
  Kernel kernel;
};

/// The variants of one kernel. `choose` launches the first that applies.
struct Stage {
  Form form;
  std::vector<Variant> variants;
};

struct HomPlan {
  const ir::Hom* hom = nullptr;
  /// Run first where `main` cuts a scan into parts. Their variants have the schedules of its own.
  std::vector<Stage> totals;
  Stage main;
  /// Runs where `main` cut the reduction into parts, or in place of it where there are no terms. For scanned bins it
  /// runs before `main`.
  std::optional<Stage> recomposition;

  std::vector<const Stage*> stages() const;
};

struct Plan {
  const Machine* machine = nullptr;
  std::vector<HomPlan> homs;

  std::vector<const Stage*> stages() const;
};

/// `forms` has the form of each hom; plans for several machines share them, and so their scratch.
/// A seed other than zero draws random schedules.
Plan planFor(const ir::Nest& nest, const std::vector<Form>& forms, const Machine& machine, std::uint64_t seed);

} // namespace mdh::codegen
