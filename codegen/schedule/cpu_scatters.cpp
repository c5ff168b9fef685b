// Default schedules for scatters on CPUs. Few bins are copied for each part of the terms. Many bins are copied only as
// often as the scratch allows, and the remaining threads share them out by range. Integers give the same bits however
// they are cut, so only their parts may follow the number of threads.
#include "codegen/schedule/builder.h"
#include "codegen/schedule/defaults.h"
#include "codegen/schedule/profile.h"
#include "codegen/schedule/scatters.h"

namespace mdh::codegen {
namespace {

using Axes = std::vector<std::size_t>;
using enum Binning::Home;
using enum Binning::Method;

constexpr std::int64_t operationsPerThread = 1 << 14; ///< Fewer than for other homs, since these are scalar.
constexpr std::int64_t mostParts = 64;
/// An update waits for the last one of its bin, so a bin that most terms pick needs this many copies in flight.
constexpr std::int64_t interleavedCopies = 4, mostInterleavedBins = 1024;
constexpr std::int64_t enoughRows = 32;
constexpr std::int64_t mostUnrolledOperations = 4;
/// Each range repeats the scalar function, which pays only if it costs less than the update's cache miss.
constexpr std::int64_t mostRepeatedOperations = 16;

class CpuScatters {
public:
  explicit CpuScatters(const Form& form) : form_(form), profile_(form), lanes_(conflictFreeDimensionOf(form)) {}

  std::vector<Schedule> variants() const {
    if (profile_.reduced.empty())
      return {inPlace()};
    const Expr copies = affordableCopiesOf(form_);
    const Expr hasFewRows = less(form_.pointsWhere(false), number(enoughRows));
    const Expr isShared = both(hasFewRows, less(number(1), form_.isExact() ? threads() : worthwhileParts()));
    const bool takesRanges = !form_.scansBins() && profile_.operations <= mostRepeatedOperations;
    std::vector<Schedule> all;
    const auto add = [&](Schedule schedule, const Expr& when) {
      schedule.when = when;
      if (!isNumber(when, 0))
        all.push_back(std::move(schedule));
    };
    if (!form_.isOrdered() && !lanes_ && profile_.operations <= mostRepeatedOperations)
      add(privateBins("few_bins", interleavedCopies),
          both(both(hasFewRows, lessEqual(binCountOf(form_), number(mostInterleavedBins))),
               lessEqual(number(2 * interleavedCopies), copies)));
    const Expr enough = !takesRanges ? number(2) : form_.isExact() ? threads() : minOf(worthwhileParts(), number(16));
    const Expr isPiece = both(both(hasFewRows, isSet(form_.role)), lessEqual(number(1), copies));
    add(privateBins("private_bins", 1),
        either(both(isShared, lessEqual(enough, copies)), form_.scansBins() ? ir::boolConstant(false) : isPiece));
    if (takesRanges) {
      add(binRanges("private_ranges", Scratch), both(isShared, lessEqual(number(4), copies)));
      add(binRanges("ranges", Target), isShared);
    }
    all.push_back(inPlace());
    return all;
  }

private:
  Expr worthwhileParts() const { return form_.points() * number(profile_.operations) / number(operationsPerThread); }
  Expr threads() const { return clamp(worthwhileParts(), number(1), deviceFacts().workers); }

  /// A power of two, which the usual numbers of threads share out evenly.
  Expr parts(std::int64_t copiesEach) const {
    const Expr most = affordableCopiesOf(form_) / number(copiesEach);
    if (form_.isExact())
      return minOf(threads(), most);
    // Each copy is cleared and merged, so only bins that are very few get all that is affordable.
    const Expr cheap = form_.points() / (binCountOf(form_) * number(16 * copiesEach) + number(1));
    const Expr wanted =
        clamp(minOf(minOf(worthwhileParts(), most), maxOf(cheap, number(4))), number(1), number(mostParts));
    return binary(
        ir::Op::Shl, number(1),
        cast(ir::Scalar::Index, intConstant(ir::Scalar::I64, 63) - unary(ir::Op::Clz, cast(ir::Scalar::I64, wanted))));
  }

  struct Layout {
    Axes concatenated, reduced;
  };

  Layout layOut(ScheduleBuilder& builder, std::int64_t registers = 1) const {
    Layout layout;
    for (std::size_t dimension : profile_.concatenated)
      layout.concatenated.push_back(builder.axis({dimension}));
    for (std::size_t dimension : profile_.reduced)
      layout.reduced.push_back(builder.axis({dimension}));
    if (lanes_ && builder.schedule.binning.method == Plain)
      builder.lanes(layout.reduced.back());
    if (registers > 1)
      builder.registers(layout.reduced.back(), number(registers));
    // A cache line of keys at a time: that takes a histogram of 2^20 bins from 23 to 13 ms on two Zen 3 cores.
    const bool unrolls = !lanes_ && !layout.reduced.empty() && builder.schedule.binning.method == Plain &&
                         profile_.operations <= mostUnrolledOperations;
    for (std::size_t axis : joined(layout.concatenated, layout.reduced))
      builder.steps(axis, unrolls && axis == layout.reduced.back() ? 16 / registers : 1);
    if (unrolls)
      builder.prefetch(Binding::Macro, number(512));
    return layout;
  }

  Schedule privateBins(std::string name, std::int64_t copiesEach) const {
    ScheduleBuilder builder(form_, std::move(name));
    builder.bin(Scratch, Plain);
    builder.spreadGroupsWithin(layOut(builder, copiesEach).reduced, parts(copiesEach));
    return builder.finish();
  }

  Schedule binRanges(std::string name, Binning::Home home) const {
    ScheduleBuilder builder(form_, std::move(name));
    builder.bin(home, lanes_ ? Plain : Queued, 512);
    const Layout layout = layOut(builder);
    const Expr groups = home == Scratch ? builder.spreadGroupsWithin(layout.reduced, parts(1))
                                        : builder.spreadGroups(layout.concatenated, threads());
    builder.binRanges(divideUp(threads(), groups));
    return builder.finish();
  }

  Schedule inPlace() const {
    ScheduleBuilder builder(form_, "in_place");
    builder.bin(Target, Plain);
    builder.spreadGroups(layOut(builder).concatenated,
                         select(less(number(1), threads()), threads() * number(4), number(1)));
    return builder.finish();
  }

  const Form& form_;
  Profile profile_;
  std::optional<std::size_t> lanes_;
};

} // namespace

std::vector<Schedule> cpuScatterSchedules(const Form& form) { return CpuScatters(form).variants(); }

} // namespace mdh::codegen
