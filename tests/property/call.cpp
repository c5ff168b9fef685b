#include "tests/property/call.h"

#include "ir/arithmetic.h"
#include "ir/support.h"
#include "ir/walk.h"
#include "tests/property/random.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>

namespace mdh::property {

using namespace ir;

namespace {

Constant drawConstant(Random& random, Scalar scalar, Data data) {
  if (data.hasNaNs && random.percent(20))
    return {.real = NAN};
  if (data.format)
    return {.integer = bitsOfHalf(random.between(data.low, data.high), *data.format)};
  return *evaluateCast(Scalar::I64, scalar, {.integer = random.between(data.low, data.high)});
}

/// Primes, and the neighbours of likely tile sizes. `fair` is what this size gets if the remaining ones share evenly.
std::int64_t drawSize(Random& random, std::int64_t most, double fair) {
  if (random.percent(10))
    return random.percent(25) ? 0 : 1;
  std::vector<std::int64_t> sizes{1,  2,  3,  4,  5,  7,  8,   9,   13,  16,   17,   24,   31,
                                  32, 33, 48, 64, 67, 70, 128, 131, 257, 1024, 1031, 4099, 20011};
  const double aim = fair * random.oneOf({0.3, 1.0, 1.0, 2.0, 4.0});
  std::erase_if(sizes, [&](std::int64_t size) {
    return size > 1 && (size > most || static_cast<double>(size) > std::max(aim, 3.0));
  });
  return sizes[std::max(0, static_cast<int>(sizes.size()) - random.between(1, 3))];
}

/// Constants for the parameters and for the variables of the setup.
Substitution drawUniformValues(const Problem& problem, Random& random, std::int64_t points) {
  Substitution values;
  std::vector<Var> sizes = random.shuffled(problem.nest.parameters);
  std::erase_if(sizes,
                [&](const Var& variable) { return problem.parameters.at(variable).kind != Parameter::Kind::Size; });
  std::int64_t left = points / problem.fixedPoints;
  if (problem.longSize && random.percent(60)) {
    const std::int64_t share = left / (sizes.size() == 1 ? 1 : random.oneOf({1, 3, 9}));
    const std::int64_t size = 1 + share * random.between(60, 99) / 100;
    values[problem.longSize] = intConstant(problem.longSize->type.scalar, size);
    left /= size;
    std::erase(sizes, problem.longSize);
  }
  for (; !sizes.empty(); sizes.pop_back()) {
    const std::int64_t size = drawSize(random, left, std::pow(left, 1.0 / static_cast<double>(sizes.size())));
    values[sizes.back()] = intConstant(sizes.back()->type.scalar, size);
    left /= std::max<std::int64_t>(size, 1);
  }
  for (const Stmt& stmt : problem.nest.setup)
    if (const auto* let = stmt.as<Let>())
      values[let->var] = substitute(let->value, values);
  for (const Var& variable : problem.nest.parameters) {
    const Parameter& parameter = problem.parameters.at(variable);
    if (parameter.kind == Parameter::Kind::Drawn)
      values[variable] = Expr(drawConstant(random, variable->type.scalar, parameter.data), variable->type, {});
    else if (parameter.kind == Parameter::Kind::Derived)
      values[variable] = cast(variable->type.scalar, substitute(parameter.value, values));
  }
  return values;
}

/// The elements of all footprints of the buffer, some of them more than once.
std::vector<std::int64_t> positionsIn(const Nest& nest, const Buffer& buffer, const Substitution& values) {
  const auto valueOf = [&](const Expr& expr) { return asInteger(substitute(expr, values)).value(); };
  std::vector<std::int64_t> all;
  for (const Footprint& footprint : nest.footprints) {
    if (footprint.buffer != buffer || (footprint.when && valueOf(footprint.when) == 0))
      continue;
    std::vector<std::int64_t> positions{valueOf(footprint.first)};
    for (const Footprint::Step& step : footprint.steps) {
      const std::size_t period = positions.size();
      const std::int64_t stride = valueOf(step.stride);
      positions.resize(period * valueOf(step.count));
      for (std::size_t next = period; next < positions.size(); ++next)
        positions[next] = positions[next - period] + stride;
    }
    all.insert(all.end(), positions.begin(), positions.end());
  }
  return all;
}

Expr elementAt(std::span<const unsigned char> bytes, std::size_t element, Scalar scalar) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[element * sizeOf(scalar)], sizeOf(scalar));
  return {fromBits(scalar, bits), scalar, {}};
}

} // namespace

FencedMemory::FencedMemory(std::size_t leastBytes) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const std::size_t size = (leastBytes + page - 1) / page * page;
  void* start = mmap(nullptr, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MDH_CHECK(start != MAP_FAILED, "cannot map ", size, " bytes");
  mapping_.reset(start, [=](void* mapped) { munmap(mapped, size + 2 * page); });
  bytes_ = {static_cast<unsigned char*>(start) + page, size};
  MDH_CHECK(mprotect(bytes_.data(), size, PROT_READ | PROT_WRITE) == 0, "cannot unprotect ", size, " bytes");
}

Call::Call(const Problem& problem, std::uint64_t seed, std::int64_t points) {
  MDH_CHECK(points <= mostPoints, "sums over ", points, " points may round");
  Random random(problem.seed * 1000003 + seed);
  const Substitution values = drawUniformValues(problem, random, points);
  std::ostringstream text;
  for (const Var& variable : problem.nest.parameters) {
    const Expr& value = values.at(variable);
    text << (arguments_.empty() ? "" : ", ") << variable->name << " = " << value;
    arguments_.push_back(Argument::of(toBits(variable->type.scalar, *value.as<Constant>())));
  }
  parameters_ = text.str();

  for (const Buffer& buffer : problem.nest.buffers) {
    if (buffer->memory != Memory::Argument)
      continue;
    const Scalar scalar = buffer->element.scalar;
    const std::int64_t size = sizeOf(scalar);
    const std::vector<std::int64_t> positions = positionsIn(problem.nest, buffer, values);
    const std::int64_t begin = positions.empty() ? 0 : std::ranges::min(positions);
    const std::int64_t end = positions.empty() ? 0 : std::ranges::max(positions) + 1;
    const FencedMemory memory((end - begin) * size);
    const std::span<unsigned char> bytes = memory.bytes();
    const std::int64_t first = random.percent(30) ? begin : end - std::ssize(bytes) / size;
    // A large number. A NaN would hide in a minimum, and survive a stray `+=` unchanged.
    std::memset(bytes.data(), random.oneOf({0x4b, 0xcb}), bytes.size());
    const Data data = problem.contents.at(buffer);
    for (const std::int64_t position : positions) {
      const std::uint64_t bits = toBits(scalar, drawConstant(random, scalar, data));
      std::memcpy(&bytes[(position - first) * size], &bits, size);
    }
    arguments_.push_back(Argument::of(std::bit_cast<std::uintptr_t>(bytes.data()) - first * size));
    arrays_.push_back({buffer, memory, first});
    dataBytes_ += (end - begin) * size;
  }
}

std::vector<std::span<unsigned char>> Call::memory() const {
  std::vector<std::span<unsigned char>> all;
  all.reserve(arrays_.size());
  for (const Array& array : arrays_)
    all.push_back(array.memory.bytes());
  return all;
}

std::optional<std::string> Call::differenceFrom(const Call& expected) const {
  for (std::size_t number = 0; number < arrays_.size(); ++number) {
    const auto& [buffer, memory, first] = arrays_[number];
    const std::span<const unsigned char> got = memory.bytes();
    const std::span<const unsigned char> wanted = expected.arrays_[number].memory.bytes();
    if (std::memcmp(got.data(), wanted.data(), got.size()) == 0)
      continue;
    const Scalar scalar = buffer->element.scalar;
    std::ostringstream text;
    int count = 0;
    for (std::size_t element = 0; element < got.size() / sizeOf(scalar); ++element)
      if (elementAt(got, element, scalar) != elementAt(wanted, element, scalar) && ++count <= 6)
        text << "\n  element " << first + static_cast<std::int64_t>(element) << " is "
             << elementAt(got, element, scalar) << ", not " << elementAt(wanted, element, scalar);
    return std::to_string(count) + " elements of '" + buffer->name + "' differ:" + text.str();
  }
  return std::nullopt;
}

} // namespace mdh::property
