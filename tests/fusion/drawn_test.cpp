// Draws chains of nests, and runs each proposed fusion and its members in the interpreter. Many calls break what the
// compiler guessed; the fusion must then decline, or be right all the same.
#include "frontend/fusion/guards.h"
#include "ir/interpreter.h"
#include "ir/text.h"
#include "tests/fusion/chain.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <map>
#include <random>

namespace mdh::fusion {
namespace {

using namespace ir;

/// X, Y and Z stand for matrices, and p, q and r for vectors.
// NOLINTBEGIN(bugprone-suspicious-missing-comma): long lines are broken
constexpr std::string_view patterns[] = {
    "(i < n, j < m) { body { X[i, j] = 3i32 } }",
    "(i < n, j < m) { body { X[i, j] = Y[i, j] * 3i32 + p[j] } }",
    "(i < n, j < m) { body { X[i, j] = Y[i, j] - Z[i, j] } }",
    "(j < m, i < n) { body { X[i, j] = X[i, j] * 2i32 + p[i] } }",
    "(i < n, j < m) { body { X[i, j] = Y[j, i] } }",
    "(i < n, j < m) { body { X[i, j] = p[j] } }",
    "(i < n, j < m) { body { X.from[i, j] = Y.from[i, j] + 1i32 } }",
    "(i < n, j < m) { body { if X[i, j] < 0i32 { X[i, j] = 0i32 } } }",
    "(i < n, j < m) { body { if i == 0 { p[j] = X[i, j] } } }",
    "(i < n, j < m) { body { B[i, j] = u8(X[i, j] * 77i32) } }",
    "(i < n, j < m) { body { X[i, j] = i32(B[i, j]) + i32(i) } }",
    "(i < n, j < m) when 1 < k { body { X[i, j] = X[i, j] + 1i32  Y[i, j] = X[i, j] * Y[i, j] } }",
    "(i < n, j < m) where 0 <= i - j { body { X[i, j] = Y[i, j] } }",
    "(i < n * m) { body { X.flat[i] = max(Y.flat[i], 0i32) } }",
    "(i < n * m) { body { X.flat[i] = 1i32 } }",
    "(i < n) { body { X.pairs[i, 0] = Y.pairs[i, 1]  X.pairs[i, 1] = Y.pairs[i, 0] + p[i] } }",
    "(i < max(n - 2, 0), j < max(m - 2, 0)) { body { X[i + 1, j + 1] = Y[i, j + 1] + Y[i + 2, j] - Y[i, j + 2] } }",
    "(i < n, j < m) { body { X[i, j] = Y[i, j] + Y[i, j + 1] } }",
    "(i < n) { body { p[i] = q[i] * 2i32 + p[i] } }",
    "(i < n) { body { p[i] = q[n - 1 - i] } }",
    "(i < m) { body { p[i] = 0i32 } }",
    "(i < n, j < m, reduce l < k) when 0 < k { result s: i32 by + into X[i, j] body { update s by Y[i, l] * Z[l, j] } "
    "}",
    "(i < n, j < m, reduce l < k) where 0 <= i - l { result s: i32 by max init { s = p[j] } "
    "body { update s by Y[i, l] + Z[l, j] } finish { X[i, j] = s } }",
    "(i < n, reduce j < m) { result s: i32 by + init { s = 0i32 } body { update s by X[i, j] * q[j] } "
    "finish { p[i] = s } }",
    "(i < n, reduce j < m) { result s: i32 by + into p[i] body { update s by X[i, j] * q[j] } }",
    "(i < n, reduce j < m) { result s: i32 by max into p[i] if changed body { update s by X[i, j] } }",
    "(reduce i < n, j < m) when 0 < n { result s: i32 by + into p[j] body { update s by X[i, j] * q[i] } }",
    "(reduce i < n) { result s: i32 by scan(+) into p[0] body { update s by q[i]  r[i] = s } }",
    "(reduce i < n) { result s: i32 by + into total[] body { update s by p[i] * q[i] } }",
    "(reduce i < n * m) { result s: i32 by + into total[] body { update s by X.flat[i] } }",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

class Drawer {
public:
  explicit Drawer(unsigned seed) : engine_(seed) {}

  std::int64_t below(std::size_t bound) { return static_cast<std::int64_t>(engine_() % bound); }

  Chain chain() {
    Chain chain;
    for (std::int64_t count = 2 + below(3); count > 0; --count) {
      std::string hom(patterns[below(std::size(patterns))]);
      const std::int64_t matrix = below(3), vector = below(3), step = 1 + below(2);
      for (std::size_t at = 1; at + 1 < hom.size(); ++at) {
        if (hom[at] >= 'X' && hom[at] <= 'Z')
          hom[at] = "CDE"[(matrix + (hom[at] - 'X') * step) % 3];
        else if (hom[at] >= 'p' && hom[at] <= 'r' && hom[at + 1] == '[')
          hom[at] = "uvw"[(vector + (hom[at] - 'p') * step) % 3];
      }
      chain.add(hom);
    }
    for (const char* array : {"B", "C", "D", "E", "u", "v", "w"})
      if (below(2) == 0)
        chain.sequence.shortLived.insert(array);
    return chain;
  }

private:
  std::mt19937 engine_;
};

/// One call of each member, on arrays that lie in slots of their own unless a draw says otherwise.
class Trial {
public:
  Trial(const Chain& chain, const Fusion& fusion, Drawer& draw) : chain_(chain), fusion_(fusion) {
    const bool isTall = !fusion.nest.buffers.empty() && fusion.nest.buffers.back()->memory == Memory::Temporary;
    const std::int64_t n = isTall ? draw.below(140) : draw.below(6), m = draw.below(2) && !isTall ? n : draw.below(6);
    const std::array<std::int64_t, 5> usual{n, m, draw.below(4), m + (draw.below(3) == 0 ? 1 : 0), draw.below(4) / 3};
    const bool strays = draw.below(2) == 0;
    for (const std::size_t member : fusion.members) {
      std::vector<std::int64_t>& values = values_.emplace_back(usual.begin(), usual.end());
      if (strays && draw.below(3) == 0)
        values[draw.below(usual.size())] = draw.below(6);
      for (const std::string& array : chain.sequence.uses[member].arrays) {
        auto slot = static_cast<std::int64_t>(names.find(array[0]));
        if (strays && draw.below(8) == 0)
          slot = draw.below(names.size());
        values.push_back(slot * slotBytes + (strays && draw.below(16) == 0 ? 4 : 0));
      }
    }
    for (std::int32_t& element : alone_)
      element = static_cast<std::int32_t>(draw.below(19) - 9);
    fused_ = alone_;
  }

  /// Returns whether the fusion ran.
  bool run() {
    for (std::size_t at = 0; at < values_.size(); ++at)
      if (interpret(chain_.nests[fusion_.members[at]], argumentsOf(at, alone_), checks).kind != Outcome::Kind::Done)
        return false;
    std::set<std::int64_t> omitted;
    if (!tiesHold() || !findOmittedSlots(omitted))
      return false;
    std::vector<Argument> arguments;
    for (const auto& [member, position] : fusion_.arguments)
      arguments.push_back(argumentsOf(member, fused_).at(position));
    Nest nest = fusion_.nest;
    std::erase_if(nest.setup,
                  [](const Stmt& stmt) { return stmt.as<Require>() && stmt.as<Require>()->reason == wouldLose; });
    const Outcome outcome = interpret(nest, arguments, checks);
    EXPECT_NE(outcome.kind, Outcome::Kind::Fault) << outcome.reason << '\n' << print(nest);
    for (const std::int64_t slot : omitted)
      std::copy_n(alone_.begin() + slot * slotBytes / 4, slotBytes / 4, fused_.begin() + slot * slotBytes / 4);
    EXPECT_TRUE(outcome.kind != Outcome::Kind::Done || alone_ == fused_) << print(nest);
    return outcome.kind == Outcome::Kind::Done;
  }

private:
  static constexpr std::string_view names = "BCDEuvwt";
  static constexpr std::int64_t slotBytes = 4096;
  static constexpr std::size_t parameters = 5;
  static constexpr InterpreterOptions checks{.checkFootprints = true, .checkIndependence = true};
  using Arena = std::array<std::int32_t, names.size() * slotBytes / 4>;

  std::vector<Argument> argumentsOf(std::size_t member, Arena& arena) const {
    std::vector<Argument> arguments;
    for (const std::int64_t value : values_[member])
      arguments.push_back(arguments.size() < parameters ? Argument::of(value) : Argument::of(&arena.at(value / 4)));
    return arguments;
  }

  std::int64_t addressOf(Fusion::Place buffer) const { return values_[buffer.member][parameters + buffer.position]; }

  bool tiesHold() const {
    return std::ranges::all_of(fusion_.ties,
                               [&](const auto& tie) { return addressOf(tie.first) == addressOf(tie.second); });
  }

  /// Returns false if one is shared.
  bool findOmittedSlots(std::set<std::int64_t>& slots) const {
    std::map<std::int64_t, std::size_t> arrays;
    for (const auto& [footprint, array] : fusion_.omissions) {
      const Nest& nest = chain_.nests[fusion_.members[footprint.member]];
      const auto buffer = std::ranges::find(nest.buffers, nest.footprints[footprint.position].buffer);
      const std::int64_t slot =
          addressOf({footprint.member, static_cast<std::size_t>(buffer - nest.buffers.begin())}) / slotBytes;
      slots.insert(slot);
      if (arrays.try_emplace(slot, array).first->second != array)
        return false;
    }
    return std::ranges::none_of(fusion_.arguments, [&](const Fusion::Place& place) {
      return place.position >= parameters && slots.contains(values_[place.member][place.position] / slotBytes);
    });
  }

  const Chain& chain_;
  const Fusion& fusion_;
  std::vector<std::vector<std::int64_t>> values_; ///< Of each member; an address counts from the arena's start.
  Arena alone_{}, fused_{};
};

/// `--gtest_repeat=N --gtest_shuffle` draws other chains.
TEST(DrawnChains, FusionsDoWhatTheirMembersDo) {
  constexpr unsigned chains = 300;
  const unsigned first = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * chains : 0;
  std::map<std::string, int> runs;
  for (unsigned seed = first; seed < first + chains && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Drawer draw(seed);
    const Chain chain = draw.chain();
    for (const Fusion& fusion : chain.plan())
      for (int call = 0; call < 12 && !HasFailure(); ++call)
        for (const std::string& join : Trial(chain, fusion, draw).run() ? fusion.joins : std::vector<std::string>())
          ++runs[join];
  }
  if (first == 0) {
    EXPECT_EQ(runs.size(), 5) << "some kind of join never ran: " << testing::PrintToString(runs);
  }
}

} // namespace
} // namespace mdh::fusion
