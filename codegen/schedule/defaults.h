// The schedules that run without tuning, and random ones for tests.
#pragma once

#include "codegen/schedule/schedule.h"

#include <random>

namespace mdh::codegen {

/// A recomposition must finish in one kernel, and must cope with a reduced extent of zero. So must a merge of bins,
/// which may have millions of results.
enum class Role : std::uint8_t { Main, Recomposition, Merge };

/// A few variants, in the order in which `choose` tries them. The last applies to all sizes.
/// On a CPU neither the variant nor the cuts of a reduced axis depend on the number of threads, unless the form is
/// exact. So results repeat.
std::vector<Schedule> cpuSchedules(const Form& form, Role role);
std::vector<Schedule> gpuSchedules(const Form& form, const Machine& machine, Role role);
inline std::vector<Schedule> defaultSchedules(const Form& form, const Machine& machine, Role role) {
  return machine.hasItems ? gpuSchedules(form, machine, role) : cpuSchedules(form, role);
}

Expr threadsFor(const Expr& operations, const Expr& workers); ///< How many are worth waking on a CPU.

/// The schedule with which a form of `totalsOf` follows that of its scan. Its groups cut the axes alike.
Schedule scheduleOfTotals(const Form& totals, Schedule scan);

/// What `cpuSchedules` and `gpuSchedules` return for a form with scatters.
std::vector<Schedule> cpuScatterSchedules(const Form& form);
std::vector<Schedule> gpuScatterSchedules(const Form& form);

/// Any valid schedule, small enough for any device.
Schedule randomSchedule(const Form& form, const Machine& machine, Role role, std::mt19937_64& random);

} // namespace mdh::codegen
