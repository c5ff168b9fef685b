#include "codegen/lower/vector_builder.h"

#include "codegen/lower/struct_accesses.h"

namespace mdh::codegen {

using namespace ir;

namespace {

Expr wholeVectorAt(const Expr& element) { return {Primitive::VectorLoad, vectorOf(element.type()), {element}}; }

/// An integer of the user's in a subscript. As a vector it keeps its own width, and only single lanes are widened.
bool isKey(const Expr& node) {
  return node.is(Op::Cast) && node.type() == Scalar::Index && isInteger(node.operand(0).type().scalar);
}

/// A truth value is one byte in memory, and a whole lane of a mask.
bool liesAsInVectors(const Expr& element) { return element.type().scalar != Scalar::Bool; }

} // namespace

VectorBuilder::VectorBuilder(const Block& block, Lanes lanes)
    : lanes_(std::move(lanes)), accumulators_(lanes_.arrays()), variance_(block, lanes_.consecutive, accumulators_) {}

Block VectorBuilder::nested(Expr mask, const std::function<void()>& fill) {
  Block outer = std::exchange(out_, {});
  const Expr outerMask = std::exchange(mask_, std::move(mask));
  const std::size_t outerLoads = safeLoads_.size(), outerCertain = certainLoads_.size();
  fill();
  safeLoads_.resize(outerLoads);
  certainLoads_.resize(outerCertain);
  mask_ = outerMask;
  return std::exchange(out_, std::move(outer));
}

void VectorBuilder::masked(const Expr& condition, bool skipsIfUnused, const std::function<void()>& fill) {
  const Expr mask = named(out_, "active", mask_ ? both(mask_, condition) : condition);
  append(out_, branch(skipsIfUnused ? anyLane(mask) : boolConstant(true), nested(mask, fill)));
}

Expr VectorBuilder::inLane(const Expr& expr, const Expr& lane) const {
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

Block VectorBuilder::inLane(const Block& block, const Expr& lane) const {
  Block result;
  for (const Stmt& stmt : block) {
    const auto* store = stmt.as<Store>();
    if (store && lanes_.wide.contains(store->buffer))
      result.push_back(setLane(wideElement(load(store->buffer, store->subscripts)), lane, inLane(store->value, lane)));
    else
      result.push_back(mapParts(
          stmt, [&](const Expr& expr) { return inLane(expr, lane); },
          [&](const Block& inner) { return inLane(inner, lane); }));
  }
  return result;
}

/// Builds a vector from one scalar expression for each lane. Lanes outside the mask get zero.
Expr VectorBuilder::byLane(Scalar scalar, const std::function<Expr(const Expr&)>& valueIn) {
  const Var vector = makeVar("gathered", {scalar, true});
  const Var lane = indexVar("lane");
  const Expr source = lanes_.count ? minOf(lane, lanes_.count - number(1)) : lane;
  emit(Declare{vector, splat(zeroOf(scalar))});
  const Expr isActive = mask_ ? laneOf(mask_, lane) : boolConstant(true);
  emit(countTo(lane, lanes_.width, branch(isActive, {setLane(vector, lane, valueIn(source))}), true));
  return vector;
}

Expr VectorBuilder::realMask() {
  return realMask_ ? realMask_
                   : named(out_, "real", less(laneNumbers(Scalar::I32), splat(cast(Scalar::I32, lanes_.count))));
}

/// The first lane's value plus the number of each lane. That needs no mask.
Expr VectorBuilder::counting(const Expr& first) {
  const Scalar scalar = first.type().scalar;
  if (!lanes_.count)
    return splat(first) + laneNumbers(scalar);
  const Expr last = named(out_, "last", splat(cast(Scalar::I32, lanes_.count - number(1))));
  return splat(first) + cast(scalar, minOf(laneNumbers(Scalar::I32), last));
}

Expr VectorBuilder::wideElement(const Expr& element) const {
  return load(lanes_.wide.at(element.as<Load>()->buffer), element.operands());
}

/// A load that every lane has made already needs no mask, as in `x[i] > 0 ? x[i] : 0`.
bool VectorBuilder::isSafe(const Expr& element) const { return contains(safeLoads_, element); }

bool VectorBuilder::isHarmless(const Expr& expr) const {
  return isSpeculatable(rewrite(expr, [&](const Expr& node) {
    const bool known = node.as<Load>() && (isSafe(node) || isAccumulator(node.as<Load>()->buffer));
    return known ? Expr(makeVar("loaded", node.type())) : Expr();
  }));
}

Expr VectorBuilder::loadContiguous(const Expr& element) {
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

bool VectorBuilder::isWorthShuffling(const Expr& element) const {
  if (lanes_.count || usesAny(element, assigned_))
    return false;
  if (variance_.strideOf(element) == -1)
    return hasUnitStride(element.as<Load>()->buffer);
  const std::optional<std::int64_t> size = structSizeOf(element, variance_);
  if (!size)
    return false;
  const auto [before, after] = membersAround(element, *size, certainLoads_);
  return *size <= 4 * (before + 1 + after);
}

/// The vectors stay between the first and the last element that some lane reads, so the last ones may overlap.
/// All members of a struct load the same vectors, and the compiler keeps one copy.
Expr VectorBuilder::loadShuffled(const Expr& element) {
  const Expr& width = lanes_.width;
  const std::string name = element.as<Load>()->buffer->name + "_run";
  if (variance_.strideOf(element) == -1) {
    const Expr run = named(out_, name, wholeVectorAt(elementAfter(element, number(1) - width)));
    return permute(run, run, width - number(1), width - number(1));
  }
  const std::int64_t size = structSizeOf(element, variance_).value_or(1);
  const auto [before, after] = membersAround(element, size, certainLoads_);
  const std::int64_t unread = size - (before + 1 + after);
  std::vector<Expr> run;
  for (std::int64_t at = 0; at < size; ++at) {
    const std::int64_t following = size - 1 - at;
    const Expr excess = number(unread) - width * number(following);
    const Expr back = unread <= 2 * following ? number(0) : select(less(number(0), excess), excess, number(0));
    const Expr part =
        named(out_, name, wholeVectorAt(elementAfter(element, width * number(at) - back - number(before))));
    run.push_back(isNumber(back, 0) ? part : named(out_, name, permute(part, part, back, number(1))));
  }
  return deinterleave(run, before, width, out_);
}

/// The element with each key that varies replaced by a variable, which stands for the adjusted vector.
Expr VectorBuilder::withKeys(const Expr& element, const std::function<Expr(const Expr&)>& adjust) {
  return rewrite(element, [&](const Expr& node) -> Expr {
    if (node.is(Op::Select)) // Its sides may never be evaluated.
      return node;
    if (!isKey(node) || !variance_.varies(node))
      return {};
    if (!adjust && (node.operand(0).as<Load>() || node.operand(0).as<Var>())) // Its lanes are at hand.
      return node;
    const Expr keys = vector(node.operand(0));
    const Var key = makeVar("key", keys.type().scalar), wide = makeVar("keys", keys.type());
    emit(Let{wide, adjust ? adjust(keys) : keys});
    vectors_[key] = wide;
    return cast(Scalar::Index, key);
  });
}

/// By scalar loads: gather instructions are no faster on Zen, and much slower on Intel's cores with the microcode
/// against Downfall. Lanes that are switched off borrow the keys of an active one, since branches would be
/// mispredicted.
Expr VectorBuilder::gather(const Expr& element) {
  const auto loaded = [&](const Expr& keyed) {
    return byLane(element.type().scalar, [&](const Expr& lane) { return inLane(keyed, lane); });
  };
  const Expr keyless = rewrite(element, [](const Expr& node) {
    return isKey(node) ? indexVar("key") : node.is(Op::Select) ? node : Expr();
  });
  if (!mask_ || variance_.varies(keyless))
    return loaded(withKeys(element, nullptr));
  const Var result = makeVar("gathered", vectorOf(element.type()));
  emit(Declare{result, splat(zeroOf(element.type().scalar))});
  emit(If{anyLane(mask_), nested(mask_, [&] {
            const Expr active = select(mask_, laneNumbers(Scalar::I32), splat(zeroOf(Scalar::I32)));
            const Expr lender = named(out_, "lender", foldLanes(active, maxOf, lanes_.width, out_));
            const Expr keyed = withKeys(element, [&](const Expr& keys) {
              const Var own = makeVar("own", keys.type());
              emit(Let{own, keys});
              return select(mask_, own, splat(laneOf(own, lender)));
            });
            mask_ = {};
            emit(Assign{result, loaded(keyed)});
          })});
  return result;
}

Expr VectorBuilder::vectorLoad(const Expr& element) {
  if (lanes_.wide.contains(element.as<Load>()->buffer))
    return wideElement(element);
  if (!liesAsInVectors(element))
    return gather(element);
  if (variance_.strideOf(element) == 1)
    return loadContiguous(element);
  if (!isWorthShuffling(element))
    return gather(element);
  if (!mask_ || contains(certainLoads_, element))
    return loadShuffled(element);
  const Var result = makeVar(element.as<Load>()->buffer->name + "_masked", vectorOf(element.type()));
  emit(Declare{result, splat(zeroOf(element.type().scalar))});
  emit(If{allLanes(mask_), nested({}, [&] { emit(Assign{result, loadShuffled(element)}); }),
          nested(mask_, [&] { emit(Assign{result, gather(element)}); })});
  return result;
}

Expr VectorBuilder::vectorSelect(const Expr& expr) {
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

Expr VectorBuilder::vector(const Expr& expr) {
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
  if (expr.is(Op::Rem) && sizeOf(expr.type().scalar) == 4 && !asInteger(expr.operand(1))) { // Only `/` is in doubles.
    const Expr dividend = named(out_, "dividend", operands[0]), divisor = named(out_, "divisor", operands[1]);
    return dividend - dividend / divisor * divisor;
  }
  if (expr.is(Op::Popcount) || expr.is(Op::Clz) || expr.is(Op::Ctz)) {
    const Expr bits = named(out_, "bits", operands[0]);
    if (const Expr counted = countBits(*expr.as<Op>(), bits, out_))
      return counted;
    return byLane(expr.type().scalar, [&](const Expr& lane) { return withOperands(expr, {laneOf(bits, lane)}); });
  }
  if (expr.is(Op::Min) || expr.is(Op::Max)) // They are spelled with each operand twice.
    for (Expr& operand : operands)
      operand = operand.as<Load>() ? operand : named(out_, "term", operand);
  return withOperands(expr, std::move(operands));
}

void VectorBuilder::assign(const Var& target, const Expr& value) {
  const Expr next = vector(value);
  const Scalar scalar = value.type().scalar;
  const bool counts = isInteger(scalar) && next == target + splat(intConstant(scalar, 1));
  emit(Assign{target, !mask_ ? next : counts ? target + cast(scalar, mask_) : select(mask_, next, target)});
}

void VectorBuilder::store(const Store& stmt) {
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
  if (liesAsInVectors(element) && variance_.strideOf(element) == 1) {
    storeContiguous(element, value);
    return;
  }
  if (liesAsInVectors(element) && hasAllLanes() && variance_.strideOf(element) == -1 && hasUnitStride(stmt.buffer)) {
    const Expr last = lanes_.width - number(1);
    emit(Effect{Effect::Kind::VectorStore,
                {elementAfter(element, number(0) - last), permute(value, value, last, last)}});
    return;
  }
  const Expr keyed = withKeys(element, nullptr);
  const Var lane = indexVar("lane");
  const Expr isActive = mask_ ? laneOf(mask_, lane) : boolConstant(true);
  const Stmt single = Store{stmt.buffer, inLane(keyed, lane).operands(), laneOf(value, lane)};
  emit(countTo(lane, realLanes(), branch(isActive, {single}), !lanes_.count));
}

void VectorBuilder::storeContiguous(const Expr& element, const Expr& value) {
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

void VectorBuilder::storeStruct(const Expr& first, const std::vector<Expr>& members) {
  const std::vector<Expr> run = interleave(members, lanes_.width, out_);
  for (std::int64_t at = 0; at < std::ssize(run); ++at)
    storeContiguous(elementAfter(first, lanes_.width * number(at)), run[at]);
}

} // namespace mdh::codegen
