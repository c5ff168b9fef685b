// Everything that runs one nest on one kind of machine: kernels, their launches and their scratch.
#pragma once

#include "codegen/lower/kernel.h"
#include "codegen/schedule/defaults.h"
#include "codegen/tuning/tuning.h"

#include <functional>

namespace mdh::codegen {

struct Variant {
  std::string name; ///< Unique in the nest, and an identifier.
  Schedule schedule;
  Kernel kernel;
  const TunedDevice* device = nullptr; ///< If given, it runs on no other kind.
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

struct PlannedSchedule {
  Schedule schedule;
  const TunedDevice* device = nullptr;
};
/// Gives the variants for a form that belongs to the hom with this position.
using Scheduler = std::function<std::vector<PlannedSchedule>(std::size_t hom, const Form& form, Role role)>;

/// `forms` has the form of each hom; plans for several machines share them, and so their scratch.
Plan planFor(const ir::Nest& nest, const std::vector<Form>& forms, const Machine& machine, const Scheduler& scheduler);

} // namespace mdh::codegen
