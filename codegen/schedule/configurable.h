// Every schedule of a hom as a set of named parameters (docs/tuning.md lists them).
//
// Tuning files store these names, and leave out the usual values. So a name keeps its meaning and its usual value, and
// its valid values may only grow.
#pragma once

#include "codegen/schedule/choices.h"
#include "codegen/schedule/schedule.h"

namespace mdh::codegen {

/// The call and the device for which a schedule is meant. It is right for any other too, if it fits.
struct Situation {
  std::vector<std::int64_t> extents; ///< Of the form's dimensions; all positive.
  std::int64_t bins = 0;             ///< Of all scatters.
  std::int64_t vectorBytes = 16, workers = 1, localBytes = 0, groupItems = 1;
  std::int64_t matrixLocalBytes = 0; ///< Zero without tensor cores.
};

/// With the usual values throughout, it is one thread that takes one point after the other.
Schedule configuredSchedule(const Form& form, const Machine& machine, const Situation& situation, std::string name,
                            const Chooser& choose);

/// The parameters that come closest to `schedule`. `valueOf` evaluates an expression over its own parameters.
Configuration configurationOf(const Schedule& schedule, const Form& form,
                              const std::function<std::int64_t(const Expr&)>& valueOf);

/// The words by which parameters name the parts of a form. An axis has the word of its last dimension.
class Vocabulary {
public:
  explicit Vocabulary(const Form& form);

  const std::string& dimension(std::size_t position) const { return dimensions_[position]; }
  const std::string& axis(const Axis& axis) const { return dimensions_[axis.dimensions.back()]; }
  const std::string& operand(std::size_t position) const { return operands_[position]; }
  std::string loop(const Schedule& schedule, const ScheduledLoop& loop) const;

  static constexpr std::string_view none = "-";
  static constexpr std::array<std::string_view, 3> binHomes{"target", "scratch", "local"};
  static constexpr std::array<std::string_view, 4> binMethods{"plain", "queued", "listed", "atomic"};

private:
  std::vector<std::string> dimensions_, operands_;
};

} // namespace mdh::codegen
