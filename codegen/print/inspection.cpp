// A touch goes in front of each access. Then as many as possible leave their loops, and what no touch needs is dropped.
// So a pass over the subscripts of a gather becomes one touch.
#include "codegen/print/inspection.h"

#include "codegen/schedule/arithmetic.h"
#include "ir/polynomial.h"
#include "ir/slice.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

/// The elements from `first` to `last`, counted from the buffer's address.
struct Touch {
  Buffer buffer;
  Expr first, last, use;
  Expr when = boolConstant(true);

  bool operator==(const Touch&) const = default;
};

/// The least or greatest of the values that a position takes.
struct Extreme {
  Declare start;
  Assign update;
  Expr result;
};

/// It is found in the type of the stored subscripts, of which a vector holds more.
Extreme extremeFor(const Expr& position, Op op) {
  const bool isShifted = (position.is(Op::Add) || position.is(Op::Sub)) && position.operand(1).as<Constant>();
  const Expr wide = isShifted ? position.operand(0) : position;
  const bool isWidened = wide.is(Op::Cast) && wide.operand(0).type() == Scalar::I32;
  const Expr value = isWidened ? wide.operand(0) : position;
  const Var extreme = makeVar(op == Op::Min ? "first" : "last", value.type());
  const Expr start = identityOf(op == Op::Min ? Combine::Min : Combine::Max, value.type().scalar);
  return {{extreme, start},
          {extreme, binary(op, extreme, value)},
          isWidened ? cast(Scalar::Index, extreme) + Polynomial(position - wide).toExpr() : extreme};
}

class Inspector {
public:
  Block inspect(const Block& code) {
    Block block = instrument(code);
    while (!block.empty() && !hasTouch(block.back())) // Guards that come last have nothing to prevent.
      block.pop_back();
    const Label done = makeLabel("inspection");
    block = replaceStmts(deferTouches(withoutDeadCode(block)), [&](const Stmt& stmt) -> std::optional<Block> {
      if (const auto* guard = stmt.as<Require>())
        return Block{If{negation(guard->condition), {Exit{done}}}};
      const std::optional<Touch> touch = touchIn(stmt);
      if (!touch)
        return std::nullopt;
      const Expr element(Load{touch->buffer}, touch->buffer->element, {number(0), touch->first});
      const Expr count = Polynomial(touch->last - touch->first + number(1)).toExpr();
      return branch(less(number(0), count), {Effect{Effect::Kind::Touch, {element, count, touch->use}}});
    });
    return mayExit(block) ? Block{Scope{done, block}} : block;
  }

private:
  /// Until the end a touch holds a number for its buffer, so that each `Load` is a real one.
  void add(const Touch& touch, Block& out) {
    if (std::ranges::count(buffers_, touch.buffer) == 0)
      buffers_.push_back(touch.buffer);
    const Expr position = number(std::ranges::find(buffers_, touch.buffer) - buffers_.begin());
    append(out, branch(touch.when, {Effect{Effect::Kind::Touch, {position, touch.first, touch.last, touch.use}}}));
  }

  std::optional<Touch> touchIn(const Stmt& stmt) const {
    const auto* effect = stmt.as<Effect>();
    if (effect == nullptr)
      return std::nullopt;
    const std::vector<Expr>& parts = effect->operands;
    return Touch{buffers_[asInteger(parts[0]).value_or(0)], parts[1], parts[2], parts[3]};
  }

  void addElement(const Buffer& buffer, const std::vector<Expr>& subscripts, Footprint::Use use, Block& out) {
    if (buffer->memory != Memory::Argument)
      return;
    const Expr position = flatIndex(buffer, subscripts);
    add({buffer, position, position, number(static_cast<std::int64_t>(use))}, out);
  }

  void addLoads(const Expr& expr, std::unordered_set<Expr>& seen, Block& out) {
    if (!readsMemory(expr) || !seen.insert(expr).second)
      return;
    if (expr.is(Op::Select)) {
      addLoads(expr.operand(0), seen, out);
      If sides{expr.operand(0), {}};
      std::unordered_set<Expr> seenIfTrue = seen, seenIfFalse = seen;
      addLoads(expr.operand(1), seenIfTrue, sides.then);
      addLoads(expr.operand(2), seenIfFalse, sides.otherwise);
      out.emplace_back(std::move(sides));
      return;
    }
    for (const Expr& operand : expr.operands())
      addLoads(operand, seen, out);
    if (const auto* access = expr.as<Load>())
      addElement(access->buffer, expr.operands(), Footprint::Use::Read, out);
  }

  Block instrument(const Block& code) {
    Block out;
    for (const Stmt& stmt : code) {
      std::unordered_set<Expr> seen;
      for (const Expr& expr : expressionsOf(stmt))
        addLoads(expr, seen, out);
      if (const auto* store = stmt.as<Store>(); store != nullptr && store->buffer->memory == Memory::Argument) {
        addElement(store->buffer, store->subscripts, Footprint::Use::Write, out);
        continue;
      }
      Stmt copy = mapParts(stmt, std::identity(), [&](const Block& inner) { return instrument(inner); });
      // The bound of a loop that is left early may lie far beyond the array.
      if (auto* loop = std::get_if<For>(&copy.kind); loop != nullptr && !mayExit(loop->body))
        hoistTouches(*loop, out);
      out.push_back(std::move(copy));
    }
    return out;
  }

  /// What changes within a loop, and the definitions that can be put in place of their variables.
  struct LoopFacts {
    const For& loop;
    VarSet varying;
    Substitution definitions = {};
  };

  /// The least or greatest value of an affine position in the loop.
  static Expr extremeOf(const Expr& position, Op op, const LoopFacts& facts) {
    const Polynomial value(substitute(position, facts.definitions));
    const std::optional<Polynomial> slope = value.coefficientOf(facts.loop.var);
    if (!slope || !isSpeculatable(value.toExpr()) || usesAny(value.toExpr(), facts.varying))
      return {};
    const Expr start = substitute(value.toExpr(), {{facts.loop.var, facts.loop.begin}});
    const Expr distance = facts.loop.end - number(1) - facts.loop.begin;
    return Polynomial(start + binary(op, slope->toExpr(), number(0)) * distance).toExpr();
  }

  /// Takes the touches with affine positions out of `block`. They keep only those conditions that the loop cannot
  /// change.
  Block withoutAffineTouches(const Block& block, const Expr& when, LoopFacts& facts,
                             std::vector<Touch>& hoisted) const {
    return replaceStmts(block, [&](const Stmt& stmt) -> std::optional<Block> {
      if (const auto* let = stmt.as<Let>())
        facts.definitions[let->var] = substitute(let->value, facts.definitions);
      if (const auto* choice = stmt.as<If>()) {
        const Expr condition = substitute(choice->condition, facts.definitions);
        if (!isSpeculatable(condition) || usesAny(condition, facts.varying) || uses(condition, facts.loop.var))
          return std::nullopt;
        return Block{If{choice->condition, withoutAffineTouches(choice->then, both(when, condition), facts, hoisted),
                        withoutAffineTouches(choice->otherwise, both(when, negation(condition)), facts, hoisted)}};
      }
      const std::optional<Touch> touch = touchIn(stmt);
      if (!touch)
        return std::nullopt;
      const Touch whole{touch->buffer, extremeOf(touch->first, Op::Min, facts), extremeOf(touch->last, Op::Max, facts),
                        touch->use, when};
      if (!whole.first || !whole.last)
        return std::nullopt;
      if (std::ranges::count(hoisted, whole) == 0)
        hoisted.push_back(whole);
      return Block();
    });
  }

  void hoistTouches(For& loop, Block& out) {
    LoopFacts facts{loop, declaredIn(loop.body)};
    forEachStmt(loop.body, [&](const Stmt& stmt) {
      if (const auto* assign = stmt.as<Assign>())
        facts.varying.insert(assign->var);
    });
    std::vector<Touch> hoisted;
    loop.body = withoutAffineTouches(loop.body, less(loop.begin, loop.end), facts, hoisted);
    for (const Touch& touch : hoisted)
      add(touch, out);
  }

  /// An empty row lies among the others, and a pass without branches runs in vectors.
  Stmt withoutTestForEmptiness(const Stmt& stmt) const {
    const auto* test = stmt.as<If>();
    if (test == nullptr || !test->condition.is(Op::Lt) || test->then.size() != 1 || !test->otherwise.empty())
      return stmt;
    const std::optional<Touch> touch = touchIn(test->then.front());
    const bool isOnlyThat = touch && test->condition.operand(0) == touch->first &&
                            Polynomial(test->condition.operand(1)) == Polynomial(touch->last + number(1));
    return isOnlyThat ? test->then.front() : stmt;
  }

  /// A loop that does not itself read a buffer need only find the range of its touches, as for the rows of a sparse
  /// matrix.
  Block deferTouches(const Block& block) {
    return replaceStmts(block, [&](const Stmt& loop) -> std::optional<Block> {
      if (!loop.as<For>() || mayExit(loop) || anyStmt({loop}, [](const Stmt& stmt) { return stmt.as<Require>(); }))
        return std::nullopt;
      std::unordered_set<Buffer> read;
      forEachNode(Block{loop}, [&](const Expr& node) {
        if (const auto* access = node.as<Load>())
          read.insert(access->buffer);
      });
      Block before, after;
      const Block pass = replaceStmts({loop}, [&](const Stmt& stmt) -> std::optional<Block> {
        const std::optional<Touch> touch = touchIn(withoutTestForEmptiness(stmt));
        if (!touch || read.contains(touch->buffer))
          return std::nullopt;
        const Extreme first = extremeFor(touch->first, Op::Min), last = extremeFor(touch->last, Op::Max);
        append(before, {first.start, last.start});
        add({touch->buffer, first.result, last.result, touch->use, lessEqual(first.result, last.result)}, after);
        return Block{first.update, last.update};
      });
      return joined(joined(before, pass), after);
    });
  }

  std::vector<Buffer> buffers_;
};

} // namespace

Block inspectionOf(const Block& code) { return Inspector().inspect(code); }

bool hasTouch(const Stmt& stmt) {
  return anyStmt({stmt}, [](const Stmt& inner) { return inner.as<Effect>() != nullptr; });
}

} // namespace mdh::codegen
