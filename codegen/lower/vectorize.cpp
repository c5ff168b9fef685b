// Whole-function vectorisation of structured code, as in ISPC (Pharr and Mark 2012): values that are the same in all
// lanes stay scalar, and a branch that no lane takes is skipped, which also makes its scalar loads safe.
#include "codegen/lower/vectorize.h"

#include "codegen/lower/variance.h"
#include "codegen/schedule/profile.h"
#include "ir/polynomial.h"
#include "ir/support.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

Type vectorOf(Type type) { return {type.scalar, true}; }
Expr anyLane(const Expr& mask) { return {Primitive::AnyLane, Scalar::Bool, {mask}}; }
Expr allLanes(const Expr& mask) { return {Primitive::AllLanes, Scalar::Bool, {mask}}; }
Stmt setLane(const Expr& vector, const Expr& lane, const Expr& value) {
  return Effect{Effect::Kind::SetLane, {vector, lane, value}};
}

/// Its lane loops make it look too large to a compiler, which then cannot hoist what an enclosing loop repeats.
bool isShort(const For& loop) {
  const std::int64_t trips = asInteger(loop.begin) ? asInteger(loop.end - loop.begin).value_or(0) : 0;
  return trips > 0 && trips <= 16 && trips * operationsIn(loop.body) <= 128 &&
         !anyStmt(loop.body, [](const Stmt& stmt) { return stmt.as<For>() != nullptr; });
}

std::unordered_set<Buffer> keysOf(const WideBuffers& buffers) {
  std::unordered_set<Buffer> keys;
  for (const auto& entry : buffers)
    keys.insert(entry.first);
  return keys;
}

class Vectorizer {
public:
  Vectorizer(const Block& block, Lanes lanes)
      : lanes_(std::move(lanes)), variance_(block, lanes_.consecutive, keysOf(lanes_.wide)) {}

  Block run(const Block& block) {
    if (!variance_.staysTogether()) {
      const Var lane = indexVar("lane");
      return {countTo(lane, realLanes(), inLane(block, lane), false)};
    }
    return nested({}, [&] {
      if (lanes_.count && !lanes_.protectedArrays.empty())
        realMask_ = realMask();
      mask_ = lanes_.masksRest ? realMask_ : Expr();
      statements(block);
    });
  }

private:
  Expr realLanes() const { return lanes_.count ? lanes_.count : lanes_.width; }
  void emit(Stmt stmt) { out_.push_back(std::move(stmt)); }

  /// What `fill` emits, under a mask. That is a copy, because callers pass `mask_` itself.
  Block nested(Expr mask, const std::function<void()>& fill) {
    Block outer = std::exchange(out_, {});
    const Expr outerMask = std::exchange(mask_, std::move(mask));
    const std::size_t outerLoads = safeLoads_.size();
    fill();
    safeLoads_.resize(outerLoads);
    mask_ = outerMask;
    return std::exchange(out_, std::move(outer));
  }

  // One lane's scalar view of the vector state.

  Expr inLane(const Expr& expr, const Expr& lane) const {
    return rewrite(expr, [&](const Expr& node) -> Expr {
      if (const auto* variable = node.as<Var>()) {
        if (lanes_.consecutive.contains(*variable))
          return node + lane;
        auto vector = vectors_.find(*variable);
        return vector == vectors_.end() ? node : laneOf(vector->second, lane);
      }
      if (node.as<Load>() && lanes_.wide.contains(node.as<Load>()->buffer))
        return laneOf(wideElement(node), lane);
      return {};
    });
  }

  Block inLane(const Block& block, const Expr& lane) const {
    Block result;
    for (const Stmt& stmt : block) {
      const auto* store = stmt.as<Store>();
      if (store && lanes_.wide.contains(store->buffer))
        result.push_back(
            setLane(wideElement(load(store->buffer, store->subscripts)), lane, inLane(store->value, lane)));
      else
        result.push_back(mapParts(
            stmt, [&](const Expr& expr) { return inLane(expr, lane); },
            [&](const Block& inner) { return inLane(inner, lane); }));
    }
    return result;
  }

  /// Builds a vector from one scalar expression for each lane. Lanes outside the mask get zero.
  Expr byLane(Scalar scalar, const std::function<Expr(const Expr&)>& valueIn, bool repeatsLast = true) {
    const Var vector = makeVar("gathered", {scalar, true});
    const Var lane = indexVar("lane");
    const Expr source = lanes_.count && repeatsLast ? minOf(lane, lanes_.count - number(1)) : lane;
    emit(Declare{vector, splat(zeroOf(scalar))});
    const Expr isActive = mask_ ? laneOf(mask_, lane) : boolConstant(true);
    emit(countTo(lane, lanes_.width, branch(isActive, {setLane(vector, lane, valueIn(source))}), true));
    return vector;
  }

  Expr byLane(const Expr& expr) {
    return byLane(expr.type().scalar, [&](const Expr& lane) { return inLane(expr, lane); });
  }

  Expr laneNumbers(Scalar scalar) {
    const Expr mask = std::exchange(mask_, {});
    Expr numbers = byLane(scalar, [&](const Expr& lane) { return cast(scalar, lane); }, false);
    mask_ = mask;
    return numbers;
  }

  Expr realMask() {
    return realMask_ ? realMask_
                     : named(out_, "real", less(laneNumbers(Scalar::I32), splat(cast(Scalar::I32, lanes_.count))));
  }

  /// The first lane's value plus the number of each lane. That needs no mask.
  Expr counting(const Expr& first) {
    const Scalar scalar = first.type().scalar;
    if (!lanes_.count)
      return splat(first) + laneNumbers(scalar);
    const Expr last = named(out_, "last", splat(cast(Scalar::I32, lanes_.count - number(1))));
    return splat(first) + cast(scalar, minOf(laneNumbers(Scalar::I32), last));
  }

  // Expressions.

  Expr wideElement(const Expr& element) const {
    return load(lanes_.wide.at(element.as<Load>()->buffer), element.operands());
  }

  bool isContiguous(const Expr& element) const { return hasStride(element, 1); }

  bool hasStride(const Expr& element, std::int64_t elements) const {
    const Expr address = flatIndex(element.as<Load>()->buffer, element.operands());
    const Polynomial polynomial(address);
    Polynomial stride;
    for (const Var& variable : lanes_.consecutive) {
      const std::optional<Polynomial> coefficient = polynomial.coefficientOf(variable);
      if (!coefficient)
        return false;
      stride = stride + *coefficient;
    }
    return stride.asConstant() == elements &&
           !variance_.varies(polynomial.withoutTermsUsing(lanes_.consecutive).toExpr()) &&
           !anyNode(address, [&](const Expr& node) { return node.as<Var>() && vectors_.contains(*node.as<Var>()); });
  }

  /// A load that every lane has made already needs no mask, as in `x[i] > 0 ? x[i] : 0`.
  bool isSafe(const Expr& element) const { return std::ranges::find(safeLoads_, element) != safeLoads_.end(); }

  bool isHarmless(const Expr& expr) const {
    return isSpeculatable(rewrite(expr, [&](const Expr& node) {
      const bool known = node.as<Load>() && (isSafe(node) || isFixedElement(node));
      return known ? Expr(makeVar("loaded", node.type())) : Expr();
    }));
  }

  bool isFixedElement(const Expr& element) const { return accumulators_.contains(element.as<Load>()->buffer); }

  /// One member of a pair, such as a complex number's real part, is shuffled out of two whole vectors. They overlap in
  /// one element, so that both end at elements that some lane reads anyway. Absent for any other load.
  Expr loadFromPairs(const Expr& element) {
    const Buffer& buffer = element.as<Load>()->buffer;
    if (mask_ || lanes_.count || buffer->memory != Memory::Argument || !hasStride(element, 2) ||
        asInteger(buffer->strides.back()) != 1 || !asInteger(element.operands().back()))
      return {};
    const auto vectorFrom = [&](const Expr& distance) {
      std::vector<Expr> subscripts = element.operands();
      subscripts.back() = subscripts.back() + distance;
      return named(out_, "pairs", {Primitive::VectorLoad, vectorOf(element.type()), {load(buffer, subscripts)}});
    };
    const Expr low = vectorFrom(number(0)), high = vectorFrom(lanes_.width - number(1));
    return byLane(element.type().scalar, [&](const Expr& lane) {
      const Expr at = lane * number(2);
      return select(less(at, lanes_.width), laneOf(low, at % lanes_.width),
                    laneOf(high, (at + number(1)) % lanes_.width));
    });
  }

  Expr vectorLoad(const Expr& element) {
    if (lanes_.wide.contains(element.as<Load>()->buffer))
      return wideElement(element);
    if (const Expr member = loadFromPairs(element))
      return member;
    if (!isContiguous(element))
      return byLane(element);
    std::vector<Expr> operands{element};
    if (lanes_.count)
      operands.push_back(lanes_.count);
    Expr whole(Primitive::VectorLoad, vectorOf(element.type()), std::move(operands));
    if (!mask_ && !usesAny(element, assigned_))
      safeLoads_.push_back(element);
    if (!mask_ || isSafe(element))
      return whole;
    const auto where = [&](const Expr& mask) {
      return named(out_, element.as<Load>()->buffer->name + "_masked",
                   {Primitive::VectorLoad, whole.type(), {element, named(out_, "wanted", mask)}});
    };
    if (!lanes_.count || lanes_.masksRest)
      return where(mask_);
    const Expr real = realMask(), loaded = where(both(mask_, real));
    return select(real, loaded, splat(laneOf(loaded, lanes_.count - number(1))));
  }

  Expr vectorSelect(const Expr& expr) {
    const Expr& condition = expr.operand(0);
    if (variance_.varies(condition)) {
      const Expr mask = named(out_, "chosen", vector(condition));
      if (isHarmless(expr.operand(1)) && isHarmless(expr.operand(2))) {
        const Expr ifTrue = vector(expr.operand(1));
        return select(mask, ifTrue, vector(expr.operand(2)));
      }
      const Var result = makeVar("choice", vectorOf(expr.type()));
      emit(Declare{result, splat(zeroOf(expr.type().scalar))});
      masked(mask, true, [&] { assign(result, expr.operand(1)); });
      masked(negation(mask), true, [&] { assign(result, expr.operand(2)); });
      return result;
    }
    Expr ifTrue, ifFalse;
    Block then = nested(mask_, [&] { ifTrue = vector(expr.operand(1)); });
    Block otherwise = nested(mask_, [&] { ifFalse = vector(expr.operand(2)); });
    if (then.empty() && otherwise.empty())
      return select(condition, ifTrue, ifFalse);
    const Var result = makeVar("choice", vectorOf(expr.type()));
    then.emplace_back(Assign{result, ifTrue});
    otherwise.emplace_back(Assign{result, ifFalse});
    emit(Declare{result, splat(zeroOf(expr.type().scalar))});
    emit(If{condition, std::move(then), std::move(otherwise)});
    return result;
  }

  Expr vector(const Expr& expr) {
    if (!variance_.varies(expr))
      return splat(expr);
    if (const auto* variable = expr.as<Var>())
      return lanes_.consecutive.contains(*variable) ? counting(expr) : vectors_.at(*variable);
    if (expr.is(Op::Cast) && isInteger(expr.type().scalar) && expr.operand(0).as<Var>() &&
        lanes_.consecutive.contains(*expr.operand(0).as<Var>()))
      return counting(expr);
    if (expr.as<Load>())
      return vectorLoad(expr);
    if (expr.is(Op::Select))
      return vectorSelect(expr);
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands())
      operands.push_back(vector(operand));
    const bool isDivision = (expr.is(Op::Div) || expr.is(Op::Rem)) && isInteger(expr.type().scalar);
    if (isDivision && mask_ && asInteger(expr.operand(1)).value_or(0) <= 0)
      operands[1] = select(mask_, operands[1], splat(intConstant(expr.type().scalar, 1)));
    if (expr.is(Op::Popcount) || expr.is(Op::Clz) || expr.is(Op::Ctz)) {
      const Expr bits = named(out_, "bits", operands[0]);
      return byLane(expr.type().scalar, [&](const Expr& lane) { return withOperands(expr, {laneOf(bits, lane)}); });
    }
    if (expr.is(Op::Min) || expr.is(Op::Max)) // They are spelled with each operand twice.
      for (Expr& operand : operands)
        operand = operand.as<Load>() ? operand : named(out_, "term", operand);
    return withOperands(expr, std::move(operands));
  }

  // Statements.

  void masked(const Expr& condition, bool skipsIfUnused, const std::function<void()>& fill) {
    const Expr mask = named(out_, "active", mask_ ? both(mask_, condition) : condition);
    append(out_, branch(skipsIfUnused ? anyLane(mask) : boolConstant(true), nested(mask, fill)));
  }

  void assign(const Var& target, const Expr& value) {
    const Expr next = vector(value);
    emit(Assign{target, mask_ ? select(mask_, next, target) : next});
  }

  /// A masked store reads the old lanes, and gcc may drop the new ones with those that were never set.
  void allocate(const Buffer& array) {
    const Buffer& wide = lanes_.wide[array] = widen(array);
    std::vector<Expr> subscripts(wide->shape.size());
    std::ranges::generate(subscripts, [] { return Expr(indexVar("element")); });
    Stmt clear = Store{wide, subscripts, splat(zeroOf(wide->element.scalar))};
    for (std::size_t axis = subscripts.size(); axis-- > 0;)
      clear = countTo(*subscripts[axis].as<Var>(), wide->shape[axis], {clear}, false);
    emit(Allocate{wide});
    emit(clear);
  }

  void store(const Store& stmt) {
    const Expr element = load(stmt.buffer, stmt.subscripts);
    if (lanes_.wide.contains(stmt.buffer)) {
      Expr value = vector(stmt.value);
      for (const Expr& mask : {mask_, lanes_.protectedArrays.contains(stmt.buffer) ? realMask_ : Expr()})
        if (mask)
          value = select(mask, value, wideElement(element));
      emit(Store{lanes_.wide.at(stmt.buffer), stmt.subscripts, value});
      return;
    }
    const Expr value = named(out_, stmt.buffer->name + "_new", vector(stmt.value));
    if (isContiguous(element)) {
      storeVector(element, value);
      return;
    }
    const Var lane = indexVar("lane");
    const Expr isActive = mask_ ? laneOf(mask_, lane) : boolConstant(true);
    const Stmt single = Store{stmt.buffer, inLane(element, lane).operands(), laneOf(value, lane)};
    emit(countTo(lane, realLanes(), branch(isActive, {single}), !lanes_.count));
  }

  void storeVector(const Expr& element, const Expr& value) {
    Effect store{Effect::Kind::VectorStore, {element, value}};
    if (mask_)
      store.operands.push_back(lanes_.count ? named(out_, "wanted", both(mask_, realMask())) : mask_);
    else if (lanes_.count)
      store.operands.push_back(lanes_.count);
    if (mask_ || !lanes_.streams || element.as<Load>()->buffer->memory != Memory::Argument) {
      emit(store);
      return;
    }
    const Effect stream{Effect::Kind::StreamStore, {element, value, isSet(lanes_.streams)}};
    append(out_, branch(lanes_.count ? equal(lanes_.count, lanes_.width) : boolConstant(true), {stream}, {store}));
  }

  bool isCheap(const Block& block) const {
    return block.size() <= 8 && std::ranges::all_of(block, [&](const Stmt& stmt) {
             const auto* store = stmt.as<Store>();
             return (stmt.as<Let>() || stmt.as<Assign>() ||
                     (store && accumulators_.contains(store->buffer) &&
                      !lanes_.seldomChanged.contains(store->buffer))) &&
                    std::ranges::all_of(expressionsOf(stmt), [&](const Expr& expr) {
                      return isHarmless(expr) && !anyNode(expr, [](const Expr& node) { return node.as<Call>(); });
                    });
           });
  }

  void choice(const If& stmt) {
    if (!variance_.varies(stmt.condition)) {
      emit(If{stmt.condition, nested(mask_, [&] { statements(stmt.then); }),
              nested(mask_, [&] { statements(stmt.otherwise); })});
      return;
    }
    // A copy, since the first side may assign what the condition reads.
    const Var condition = makeVar("taken", {Scalar::Bool, true});
    emit(Let{condition, vector(stmt.condition)});
    const auto bothSides = [&] {
      masked(condition, !isCheap(stmt.then), [&] { statements(stmt.then); });
      if (!stmt.otherwise.empty())
        masked(negation(condition), !isCheap(stmt.otherwise), [&] { statements(stmt.otherwise); });
    };
    if (soonHoldsEverywhere(stmt))
      emit(If{allLanes(condition), nested(mask_, [&] { statements(stmt.then); }), nested(mask_, bothSides)});
    else
      bothSides();
  }

  /// The test whether an accumulator holds a value yet.
  bool soonHoldsEverywhere(const If& stmt) const {
    return !stmt.otherwise.empty() && stmt.condition.is(Op::Ne) && stmt.condition.operand(0).as<Load>() &&
           isFixedElement(stmt.condition.operand(0));
  }

  template <class Definition> void define(const Definition& stmt) {
    if (!variance_.varies(stmt.var)) {
      emit(stmt);
      return;
    }
    const Var wide = makeVar(stmt.var->name, vectorOf(stmt.var->type));
    emit(Definition{wide, vector(stmt.value)});
    vectors_[stmt.var] = wide;
  }

  void statements(const Block& block) {
    for (const Stmt& stmt : block)
      std::visit(Overloaded{
                     [&](const Let& let) { define(let); },
                     [&](const Declare& declare) {
                       assigned_.insert(declare.var);
                       define(declare);
                     },
                     [&](const Assign& change) {
                       if (variance_.varies(change.var))
                         assign(vectors_.at(change.var), change.value);
                       else
                         emit(change);
                     },
                     [&](const Allocate& array) { allocate(array.buffer); },
                     [&](const Store& write) { store(write); },
                     [&](const If& test) { choice(test); },
                     [&](const For& loop) {
                       emit(For{loop.var, loop.begin, loop.end, loop.step,
                                nested(mask_, [&] { statements(loop.body); }), loop.unrolled || isShort(loop)});
                     },
                     [&](const Comment& comment) { emit(comment); },
                     [](const auto&) { MDH_FAIL("this statement has no vector form"); },
                 },
                 stmt.kind);
  }

  Lanes lanes_;
  Variance variance_;
  /// The wide buffers from outside the block. Unlike the user's arrays, their subscripts are always in range.
  std::unordered_set<Buffer> accumulators_ = keysOf(lanes_.wide);
  std::unordered_map<Var, Var> vectors_;
  VarSet assigned_;
  std::vector<Expr> safeLoads_;
  Expr mask_, realMask_;
  Block out_;
};

} // namespace

Buffer widen(const Buffer& buffer) {
  BufferNode wide = *buffer;
  wide.element.isVector = true;
  return makeBuffer(std::move(wide));
}

Block vectorize(const Block& block, const Lanes& lanes) { return Vectorizer(block, lanes).run(block); }

bool canVectorize(const Block& block, const VarSet& varying) { return Variance(block, varying, {}).staysTogether(); }

} // namespace mdh::codegen
