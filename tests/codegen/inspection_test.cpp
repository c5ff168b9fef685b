#include "codegen/print/inspection.h"
#include "codegen/schedule/arithmetic.h"
#include "ir/evaluator.h"
#include "ir/nest.h"
#include "ir/walk.h"

#include <gtest/gtest.h>

#include <set>

namespace mdh::codegen {
namespace {

using namespace ir;
using Log = std::vector<std::string>;

class InspectionTest : public testing::Test {
protected:
  Buffer array(const char* name, std::vector<int> contents) {
    Buffer buffer = makeBuffer({.name = name, .element = Scalar::I32, .strides = {number(1)}});
    evaluator_.bind(buffer, reinterpret_cast<unsigned char*>(arrays_.emplace_back(std::move(contents)).data()));
    return buffer;
  }
  static Expr at(const Buffer& buffer, const Expr& position) { return cast(Scalar::Index, load(buffer, {position})); }
  static For loop(const Var& counter, const Expr& begin, const Expr& end, Block body) {
    return {counter, begin, end, number(1), std::move(body)};
  }
  /// A pass that finds the greatest value, as `setup` does for a gather.
  Stmt count(const Expr& value) const { return Assign{highest, maxOf(highest, value)}; }

  /// The touches, and the loads that come before theirs.
  Log inspect(Block code) {
    code.insert(code.begin(), Declare{highest, number(0)});
    evaluator_.observe([&](const Buffer& buffer, std::int64_t position, bool) {
      loaded.insert(buffer->name);
      if (!touched_.contains({buffer->name, position}))
        log_.push_back("unannounced " + buffer->name);
    });
    run(inspectionOf(code));
    return log_;
  }

  Var i = indexVar("i"), k = indexVar("k"), highest = indexVar("highest");
  std::set<std::string> loaded;

private:
  /// Returns the label of an exit that is under way.
  Label run(const Block& block) {
    for (const Stmt& stmt : block)
      if (Label exit = run(stmt))
        return exit;
    return nullptr;
  }

  Label run(const Stmt& stmt) {
    std::visit(
        [&](const auto& each) {
          if constexpr (requires { each.var, each.value; })
            evaluator_[each.var] = evaluator_.evaluate(each.value);
        },
        stmt.kind);
    if (const auto* touch = stmt.as<Effect>())
      note(touch->operands);
    if (const auto* test = stmt.as<If>())
      return run(evaluator_.holds(test->condition) ? test->then : test->otherwise);
    if (const auto* scope = stmt.as<Scope>()) {
      const Label exit = run(scope->body);
      return exit == scope->label ? nullptr : exit;
    }
    if (const auto* each = stmt.as<For>())
      for (std::int64_t trip = evaluator_.integer(each->begin); trip < evaluator_.integer(each->end); ++trip) {
        evaluator_[each->var].integer = trip;
        if (Label exit = run(each->body))
          return exit;
      }
    return stmt.as<Exit>() ? stmt.as<Exit>()->label : nullptr;
  }

  void note(const std::vector<Expr>& touch) {
    const std::string& name = touch[0].as<Load>()->buffer->name;
    const std::int64_t first = evaluator_.integer(touch[0].operand(1)), end = first + evaluator_.integer(touch[1]);
    bool isNew = false;
    for (std::int64_t position = first; position < end; ++position)
      isNew = touched_.insert({name, position}).second || isNew;
    if (isNew)
      log_.push_back((isNumber(touch[2], 0) ? "read " : "write ") + name + ' ' + std::to_string(first) + ':' +
                     std::to_string(end));
  }

  Evaluator evaluator_;
  std::vector<std::vector<int>> arrays_;
  std::set<std::pair<std::string, std::int64_t>> touched_;
  Log log_;
};

TEST_F(InspectionTest, CodeWithoutAccessesNeedsNone) {
  EXPECT_TRUE(inspectionOf({Let{i, number(1)}, Require{less(i, k), "small"}}).empty());
}

TEST_F(InspectionTest, APassIsOneRangeAfterTheLoadOfItsBound) {
  const Buffer size = array("size", {5}), keys = array("keys", {});
  EXPECT_EQ(inspect({loop(i, number(0), at(size, number(0)), {count(at(keys, number(20) - i * number(2)))})}),
            (Log{"read size 0:1", "read keys 12:21"}));
  EXPECT_EQ(loaded, std::set<std::string>{"size"});
}

TEST_F(InspectionTest, SparseRowsAreOneRangeWithoutAPassOverThem) {
  const Buffer starts = array("starts", {2, 4, 4, 9}), columns = array("columns", {});
  const For row = loop(k, at(starts, i), at(starts, i + number(1)), {count(at(columns, k))});
  EXPECT_EQ(inspect({loop(i, number(0), number(3), {row})}),
            (Log{"read starts 0:3", "read starts 1:4", "read columns 2:9"}));
  EXPECT_EQ(loaded, std::set<std::string>{"starts"});
}

TEST_F(InspectionTest, AGuardOrAChoiceKeepsLaterLoadsFromHappening) {
  const Buffer size = array("size", {0}), absent = array("absent", {});
  const Expr isFilled = less(number(0), at(size, number(0))), deep = at(absent, at(absent, number(0)));
  EXPECT_EQ(inspect({count(select(isFilled, deep, number(0))), Require{isFilled, "empty"}, count(deep)}),
            Log{"read size 0:1"});
}

TEST_F(InspectionTest, ASearchEndsWhereItWould) {
  const Buffer flags = array("flags", {0, 1});
  const Label found = makeLabel("found");
  EXPECT_EQ(inspect({Scope{found, {loop(i, number(0), number(1000), {If{isSet(at(flags, i)), {Exit{found}}}})}}}),
            (Log{"read flags 0:1", "read flags 1:2"}));
}

TEST_F(InspectionTest, AStoreIsReportedAndNotMade) {
  const Block code{Store{array("counter", {}), {number(0)}, zeroOf(Scalar::I32)}};
  EXPECT_EQ(inspect(code), Log{"write counter 0:1"});
  EXPECT_FALSE(anyStmt(inspectionOf(code), [](const Stmt& stmt) { return stmt.as<Store>(); }));
}

} // namespace
} // namespace mdh::codegen
