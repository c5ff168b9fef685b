#include "codegen/tuner/nests/rounding.h"

#include "codegen/tuner/report/text.h"
#include "ir/walk.h"
#include "runtime/verify/half.h"

#include <cmath>
#include <cstring>

namespace mdh::tuner {
namespace {

using runtime::hostPointer;

/// In units of the last place: for any result, and for each square root of its terms.
constexpr double fixedErrors = 32, growingErrors = 4;
constexpr double halfErrors = 2;
constexpr double tf32Share = 16 * 0x1p-11; ///< The errors of its factors grow with the terms only as the sum does.
constexpr std::size_t mostSamples = 2048;

template <unsigned abiType> struct Half {
  static constexpr unsigned type = abiType;
  std::uint16_t bits;
};

template <class Bits> double numberAt(std::int64_t address) {
  Bits bits{};
  std::memcpy(&bits, hostPointer(address), sizeof bits);
  if constexpr (std::is_class_v<Bits>)
    return runtime::valueOfHalf(Bits::type, bits.bits);
  else
    return bits;
}

/// A sum that cancels is small, but its error is not. So the other results set a floor: their lower quartile, since
/// large ones may only be marks for "none".
template <class Bits> double usualMagnitude(const runtime::ByteSet& set, std::ptrdiff_t distance) {
  std::mt19937_64 random(1);
  std::vector<double> magnitudes;
  for (std::size_t sample = 0; sample < mostSamples; ++sample) {
    auto address = static_cast<std::int64_t>(set.base + random() % (set.width / sizeof(Bits)) * sizeof(Bits));
    for (const mdh_step& step : set.steps())
      address += static_cast<std::int64_t>(random() % step.count) * step.stride;
    if (const double number = numberAt<Bits>(address + distance); std::isfinite(number) && number != 0)
      magnitudes.push_back(std::abs(number));
  }
  std::ranges::sort(magnitudes);
  return magnitudes.empty() ? 0 : magnitudes[magnitudes.size() / 4];
}

/// Returns the address of the first number that is too far off.
template <class Bits>
std::optional<std::int64_t> reconcileAs(const runtime::ByteSet& set, std::ptrdiff_t distance, double share) {
  const double floor = usualMagnitude<Bits>(set, distance);
  std::optional<std::int64_t> first;
  runtime::forEachRun(set.steps(), set.base, [&](std::int64_t run) {
    for (std::int64_t address = run; address < run + set.width && !first; address += sizeof(Bits)) {
      const double actual = numberAt<Bits>(address), expected = numberAt<Bits>(address + distance);
      if (std::isfinite(expected) ? std::abs(actual - expected) <= share * (std::abs(expected) + floor)
                                  : actual == expected || (std::isnan(actual) && std::isnan(expected)))
        std::memcpy(hostPointer(address), hostPointer(address + distance), sizeof(Bits));
      else
        first = address;
    }
  });
  return first;
}

} // namespace

Rounding::Rounding(const Workload& workload) : workload_(workload) {
  ir::Evaluator evaluator;
  workload.bindUniforms(evaluator);
  double errors = 0, epsilon = std::numeric_limits<double>::epsilon();
  for (std::size_t hom = 0; hom < workload.forms.size(); ++hom) {
    const codegen::Form& form = workload.forms[hom];
    if (evaluator.holds(workload.nest.homs[hom].when))
      errors += fixedErrors + growingErrors * std::sqrt(evaluator.integer(form.pointsWhere(true)));
    forEachNode(form.allCode(), [&](const ir::Expr& node) {
      if (node.type().scalar == ir::Scalar::F32 && !node.as<ir::Load>())
        epsilon = std::numeric_limits<float>::epsilon();
    });
  }
  share_ = (errors * epsilon) + (workload.nest.allowsTf32 ? tf32Share : 0);
}

std::optional<std::string> Rounding::reconcile(const runtime::Call& call, unsigned access,
                                               std::ptrdiff_t distance) const {
  const unsigned position = call.accesses()[access].buffer;
  const ir::Buffer& buffer = workload_.nest.buffers[position];
  runtime::ByteSet set = byteSetOf(call, access);
  set.simplify();
  const auto reconcileWith = [&]<class Bits>(Bits, double share) -> std::optional<std::string> {
    const std::optional<std::int64_t> address = reconcileAs<Bits>(set, distance, share);
    if (!address)
      return std::nullopt;
    const std::int64_t offset = *address - reinterpret_cast<std::intptr_t>(call.pointerOf(call.buffers()[position]));
    return "element " + std::to_string(offset / static_cast<std::int64_t>(sizeof(Bits))) + " of '" + buffer->name +
           "' is " + formatNumber(numberAt<Bits>(*address), 9) + ", and the default gives " +
           formatNumber(numberAt<Bits>(*address + distance), 9);
  };
  const auto reconcileHalves = [&]<class Bits>(Bits half) {
    return reconcileWith(half, share_ + halfErrors * runtime::scalarTypes[Bits::type].epsilon);
  };
  using Halves = runtime::Snapshot::Halves;
  if (const Halves halves = workload_.snapshot.buffers[position].halves; halves != Halves::None)
    return halves == Halves::Ieee ? reconcileHalves(Half<MDH_F16>()) : reconcileHalves(Half<MDH_BF16>());
  if (buffer->element.scalar == ir::Scalar::F32)
    return reconcileWith(float(), share_ + std::numeric_limits<float>::epsilon());
  return buffer->element.scalar == ir::Scalar::F64 ? reconcileWith(double(), share_) : std::nullopt;
}

} // namespace mdh::tuner
