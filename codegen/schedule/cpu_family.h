// What the families of default schedules for CPUs share: how many threads, parts and registers a hom is worth.
#pragma once

#include "codegen/lower/jam.h"
#include "codegen/schedule/builder.h"
#include "codegen/schedule/defaults.h"
#include "codegen/schedule/profile.h"

#include <algorithm>

namespace mdh::codegen {

class CpuFamily {
public:
  CpuFamily(const Form& form, Role role) : form_(form), profile_(form), role_(role) {}

protected:
  using Axes = std::vector<std::size_t>;

  static constexpr std::int64_t operationsPerPart = 1 << 16;
  static constexpr std::int64_t mostParts = 128;
  static constexpr std::int64_t mostScannedParts = 1024;  ///< More, so that a part is still cached for its second pass.
  static constexpr std::int64_t streamedBytes = 32 << 20; ///< Such an output leaves the caches before anyone reads it.
  static constexpr std::int64_t panelDepth = 256;         ///< Long enough to hide a register tile's loads and stores.

  Expr operations() const { return form_.points() * number(profile_.operations); }
  Expr threads() const { return threadsFor(operations(), deviceFacts().workers); }
  /// Several groups for each thread even out unequal points and slow cores.
  Expr groupsForBalance() const {
    const bool isEven = form_.constraints.empty() && !waitsInLoop(form_.body.block);
    return select(less(number(1), threads()), threads() * number(isEven ? 4 : 16), number(1));
  }

  /// Fewer registers for a function that needs many of its own.
  std::int64_t fitted(std::int64_t registers) const {
    return std::max<std::int64_t>(1, registers / std::max(profile_.registerPressure(), profile_.accumulators));
  }

  static Axes axesFor(ScheduleBuilder& builder, const Dimensions& dimensions) {
    Axes axes;
    for (std::size_t dimension : dimensions)
      axes.push_back(builder.axis({dimension}));
    return axes;
  }

  /// Cuts the reduced axes where there are too few register tiles to keep a large machine busy.
  Expr splitReduction(ScheduleBuilder& builder, const Axes& concatenated, const Axes& reduced,
                      std::int64_t enoughTiles) const {
    if (role_ != Role::Main || reduced.empty())
      return number(1);
    Expr tiles = number(1);
    for (std::size_t axis : concatenated)
      tiles = tiles * builder.stepCount(axis);
    const bool scans = form_.scanLevels() > 0;
    const Expr parts =
        minOf(minOf(operations() / number(operationsPerPart), form_.pointsWhere(true) / number(panelDepth)),
              number(scans ? mostScannedParts : mostParts) / tiles);
    // The parts of a scan cost a second pass. Where they change no bit, they are made only for threads without work.
    const Expr enough = scans && form_.isExact() ? threads() : number(enoughTiles);
    return builder.spreadGroups(reduced, select(less(tiles, enough), parts, number(1)));
  }

  const Form& form_;
  Profile profile_;
  Role role_;
};

std::vector<Schedule> cpuProductSchedules(const Form& form, const OuterProduct& product);

} // namespace mdh::codegen
