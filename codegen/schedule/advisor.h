// Tells a search which parameters of a schedule matter, and which values to try first. A minute has room for a few
// hundred trials at best, and most choices pay only together: lanes on a strided axis need a copy, and a copy needs
// tiles. So each piece of advice follows from the choices before it. Nothing that is valid depends on it.
#pragma once

#include "codegen/schedule/configurable.h"
#include "codegen/schedule/profile.h"
#include "codegen/schedule/questions.h"

namespace mdh::codegen {

constexpr std::int64_t usualDepth = 256; ///< Of a copy along a reduced axis, in steps, on a CPU.

/// An axis with what has been chosen for it so far.
struct Cut {
  std::int64_t extent = 1, step = 1, tileSteps = 0;
  std::int64_t steps() const { return (extent + step - 1) / step; }
};

class Advisor {
public:
  /// `schedule` and `cuts` are those that are being chosen.
  Advisor(const Form& form, const Machine& machine, const Situation& situation, const Schedule& schedule,
          const std::vector<Cut>& cuts);

  /// Those along which some access is contiguous, the likeliest first.
  std::vector<std::size_t> contiguousAxes() const;
  Advice onItems(std::size_t axis) const;
  Advice onRegisters(std::size_t axis) const;
  Advice onStaging(std::size_t operand) const;
  Advice onTile(std::size_t axis, const std::vector<std::size_t>& staged) const;
  Advice onUnrolling() const;
  Advice onCaching(std::size_t operand) const;
  Advice onGroups(std::size_t axis, std::int64_t made) const;

  const Profile profile;

private:
  bool isReduced(std::size_t axis) const { return schedule_.axes[axis].reduced; }
  bool follows(std::size_t operand, std::size_t axis) const;
  bool streams(std::size_t operand) const;
  /// The axis on which lanes or neighbouring items lie.
  std::optional<std::size_t> innerAxis() const;
  /// A concatenated axis along which an operand of `axis` stays the same.
  std::optional<std::size_t> partnerOf(std::size_t axis) const;
  std::int64_t accumulatorRoom() const;

  const Form& form_;
  const Machine& machine_;
  const Situation& situation_;
  const Schedule& schedule_;
  const std::vector<Cut>& cuts_;
  std::vector<Access> accesses_; ///< The results' too.
};

} // namespace mdh::codegen
