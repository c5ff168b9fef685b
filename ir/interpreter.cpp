#include "ir/interpreter.h"

#include "ir/access_checks.h"
#include "ir/arithmetic.h"
#include "ir/evaluator.h"
#include "ir/support.h"
#include "ir/walk.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace mdh::ir {
namespace {

Constant apply(Op op, Scalar scalar, Constant lhs, Constant rhs) { return *evaluateBinary(op, scalar, lhs, rhs); }

Constant combineTruths(Op op, Scalar scalar, Constant sofar, Constant term) {
  const Constant truth =
      apply(op, Scalar::Bool, *evaluateCast(scalar, Scalar::Bool, sofar), *evaluateCast(scalar, Scalar::Bool, term));
  return *evaluateCast(Scalar::Bool, scalar, truth);
}

/// Written apart from `combine`, which builds the kernels' expressions: an oracle must not share their mistakes.
Constant combineValues(Combine op, Scalar scalar, Constant sofar, Constant term) {
  switch (op) {
  case Combine::Add:
    return apply(Op::Add, scalar, sofar, term);
  case Combine::Mul:
    return apply(Op::Mul, scalar, sofar, term);
  case Combine::Min:
    return apply(Op::Min, scalar, sofar, term);
  case Combine::Max:
    return apply(Op::Max, scalar, sofar, term);
  case Combine::MinNumber:
    return std::isnan(sofar.real) ? term : apply(Op::Min, scalar, sofar, term);
  case Combine::MaxNumber:
    return std::isnan(sofar.real) ? term : apply(Op::Max, scalar, sofar, term);
  case Combine::And:
    return apply(Op::And, scalar, sofar, term);
  case Combine::Or:
    return apply(Op::Or, scalar, sofar, term);
  case Combine::Xor:
    return apply(Op::Xor, scalar, sofar, term);
  case Combine::All:
    return combineTruths(Op::And, scalar, sofar, term);
  case Combine::Any:
    return combineTruths(Op::Or, scalar, sofar, term);
  case Combine::User:
    break;
  }
  MDH_FAIL("not a built-in operator");
}

/// The label of the scope that is being left, or null.
using Leaving = const LabelNode*;

class Interpreter {
public:
  Interpreter(const Nest& nest, const InterpreterOptions& options) : nest_(nest), options_(options) {}

  void run(std::span<const Argument> arguments) {
    bind(arguments);
    execute(nest_.setup);
    AccessChecks& checks = checks_.emplace(nest_, state_, options_);
    for (const OverlapCheck& check : nest_.overlapChecks)
      if (!checks.passes(check))
        throw Outcome{Outcome::Kind::Declined, "'" + check.first->name + "' and '" + check.second->name + "' overlap"};
    for (const Buffer& buffer : nest_.buffers)
      if (buffer->memory == Memory::Temporary)
        state_.allocate(buffer);
    if (options_.checkFootprints || options_.checkIndependence)
      state_.observe(
          [&](const Buffer& buffer, std::int64_t position, bool writes) { checks.record(buffer, position, writes); });
    for (const Hom& hom : nest_.homs)
      if (state_.holds(hom.when))
        run(hom);
    checks.checkOverwritten();
    state_.observe(nullptr);
    execute(nest_.epilogue);
  }

private:
  /// The concatenated or the reduced dimensions of a hom, and the constraints that can be tested once they are set.
  struct Box {
    std::vector<std::pair<Constant*, std::int64_t>> counters;
    std::vector<Expr> constraints;
  };

  void bind(std::span<const Argument> arguments) {
    const std::size_t expected =
        nest_.parameters.size() + std::ranges::count(nest_.buffers, Memory::Argument, &BufferNode::memory);
    if (arguments.size() != expected)
      fault("the nest takes " + std::to_string(expected) + " arguments, not " + std::to_string(arguments.size()));
    auto next = arguments.begin();
    for (const Var& parameter : nest_.parameters)
      state_[parameter] = fromBits(parameter->type.scalar, std::bit_cast<std::uint64_t>(*next++));
    for (const Buffer& buffer : nest_.buffers)
      if (buffer->memory == Memory::Argument)
        state_.bind(buffer, std::bit_cast<unsigned char*>(*next++));
  }

  template <class Visit> void forEachPoint(const Box& box, const Visit& visit, std::size_t axis = 0) {
    if (axis < box.counters.size()) {
      const auto [counter, extent] = box.counters[axis];
      for (counter->integer = 0; counter->integer < extent; ++counter->integer)
        forEachPoint(box, visit, axis + 1);
      return;
    }
    for (const Expr& constraint : box.constraints)
      if (!state_.holds(constraint))
        return;
    visit();
  }

  void run(const Hom& hom) {
    hom_ = &hom;
    checks_->enterHom(hom);
    Box outer;
    Box inner;
    VarSet reduced;
    for (const Dimension& dimension : hom.dimensions) {
      const std::int64_t extent = state_.integer(dimension.extent);
      if (extent < 0)
        fault("the extent of '" + dimension.index->name + "' is negative");
      (dimension.reduced ? inner : outer).counters.emplace_back(&state_[dimension.index], extent);
      if (dimension.reduced)
        reduced.insert(dimension.index);
    }
    for (const Expr& constraint : hom.constraints)
      (usesAny(constraint, reduced) ? inner : outer).constraints.push_back(constraint);
    readInFinish_ = readIn(hom.finish);
    forEachPoint(outer, [&] { runPoint(hom, inner); });
  }

  void runPoint(const Hom& hom, const Box& inner) {
    checks_->enterPoint(&hom - nest_.homs.data());
    execute(hom.init);
    starts_.clear();
    const auto isRead = [&](const Var& component) { return readInFinish_.contains(component); };
    for (const Accumulator& result : hom.results)
      if (result.target && !result.bins &&
          (!result.writesOnlyChanges || result.isScan || std::ranges::any_of(result.components(), isRead)))
        start(result);
    forEachPoint(inner, [&] {
      checks_->enterBody();
      execute(hom.body);
    });
    checks_->leaveBody();
    for (const Accumulator& result : hom.results)
      if (!result.bins && starts_.contains(result.var))
        end(result);
    execute(hom.finish);
  }

  void start(const Accumulator& result) {
    const std::vector<Var> components = result.components();
    const std::vector<Element> targets = result.targets();
    for (std::size_t at = 0; at < targets.size(); ++at)
      state_[components[at]] = starts_[components[at]] = state_.load(targets[at].buffer, targets[at].subscripts);
  }

  void end(const Accumulator& result) {
    const std::vector<Var> components = result.components();
    const std::vector<Element> targets = result.targets();
    for (std::size_t at = 0; at < targets.size(); ++at) {
      const Var& component = components[at];
      const Scalar scalar = component->type.scalar;
      if (!result.writesOnlyChanges || toBits(scalar, starts_.at(component)) != toBits(scalar, state_[component]))
        state_.store(targets[at].buffer, targets[at].subscripts, state_[component]);
    }
  }

  Leaving execute(const Block& block) {
    for (const Stmt& stmt : block)
      if (const Leaving leaving = std::visit([&](const auto& statement) { return this->step(statement); }, stmt.kind))
        return leaving;
    return nullptr;
  }

  Leaving set(const Var& variable, const Expr& value) {
    state_[variable] = state_.evaluate(value);
    return nullptr;
  }

  Leaving step(const Let& let) { return set(let.var, let.value); }
  Leaving step(const Declare& declare) { return set(declare.var, declare.value); }
  Leaving step(const Assign& assign) { return set(assign.var, assign.value); }
  Leaving step(const If& branch) { return execute(state_.holds(branch.condition) ? branch.then : branch.otherwise); }
  static Leaving step(const Exit& exit) { return exit.label.get(); }
  static Leaving step(const Comment& /*comment*/) { return nullptr; }
  static Leaving step(const Effect& /*effect*/) { fault("an effect belongs in a lowered kernel"); }

  Leaving step(const Allocate& allocate) {
    state_.allocate(allocate.buffer);
    return nullptr;
  }

  Leaving step(const Store& store) {
    state_.store(store.buffer, store.subscripts, state_.evaluate(store.value));
    return nullptr;
  }

  Leaving step(const For& loop) {
    const std::int64_t end = state_.integer(loop.end);
    const std::int64_t stride = state_.integer(loop.step);
    if (stride <= 0)
      fault("the step of '" + loop.var->name + "' is not positive");
    std::int64_t& counter = state_[loop.var].integer;
    for (counter = state_.integer(loop.begin); counter < end;) {
      if (const Leaving leaving = execute(loop.body))
        return leaving;
      if (__builtin_add_overflow(counter, stride, &counter))
        fault("the counter '" + loop.var->name + "' overflows");
    }
    return nullptr;
  }

  Leaving step(const Loop& loop) {
    while (true)
      if (const Leaving leaving = execute(loop.body))
        return leaving;
  }

  Leaving step(const Scope& scope) {
    const Leaving leaving = execute(scope.body);
    return leaving == scope.label.get() ? nullptr : leaving;
  }

  Leaving step(const Require& require) {
    if (!state_.holds(require.condition))
      throw Outcome{Outcome::Kind::Declined, require.reason};
    return nullptr;
  }

  Leaving step(const Update& update) {
    const Accumulator& result = *std::ranges::find(hom_->results, update.result, &Accumulator::var);
    const Constant term = state_.evaluate(update.term);
    std::vector<Constant> values;
    values.reserve(update.followers.size());
    for (const Expr& follower : update.followers)
      values.push_back(state_.evaluate(follower));
    if (result.bins) {
      const std::int64_t bin = state_.integer(update.bin);
      if (bin < 0 || bin >= state_.integer(result.bins->extent))
        fault("'" + result.var->name + "' has no bin " + std::to_string(bin));
      state_[result.bins->index].integer = bin;
    }
    if (result.bins || (result.target && !starts_.contains(result.var)))
      start(result);
    if (result.user)
      combineTuples(result, term, values);
    else if (result.followers.empty())
      state_[result.var] = combineValues(result.op, result.var->type.scalar, state_[result.var], term);
    else
      compete(result, term, values);
    if (result.bins)
      end(result);
    return nullptr;
  }

  void combineTuples(const Accumulator& result, Constant term, const std::vector<Constant>& others) {
    const Operator& user = *result.user;
    const std::vector<Var> components = result.components();
    for (std::size_t at = 0; at < components.size(); ++at) {
      state_[user.left[at]] = state_[components[at]];
      state_[user.right[at]] = at == 0 ? term : others[at - 1];
    }
    execute(user.block);
    for (std::size_t at = 0; at < components.size(); ++at)
      state_[components[at]] = state_.evaluate(user.values[at]);
  }

  void compete(const Accumulator& result, Constant term, const std::vector<Constant>& values) {
    const Scalar scalar = result.var->type.scalar;
    Constant& sofar = state_[result.var];
    const Var& tieBreaker = result.followers[0];
    const Constant better =
        result.op == Combine::Min ? apply(Op::Lt, scalar, term, sofar) : apply(Op::Lt, scalar, sofar, term);
    const bool winsTie = apply(Op::Eq, scalar, term, sofar).integer != 0 &&
                         apply(Op::Lt, tieBreaker->type.scalar, values[0], state_[tieBreaker]).integer != 0;
    if (better.integer != 0 || winsTie) {
      sofar = term;
      for (std::size_t position = 0; position < values.size(); ++position)
        state_[result.followers[position]] = values[position];
    }
  }

  const Nest& nest_;
  InterpreterOptions options_;
  Evaluator state_;
  std::optional<AccessChecks> checks_;
  const Hom* hom_ = nullptr;
  VarSet readInFinish_;
  std::unordered_map<Var, Constant> starts_; ///< Of the targets that this point has read.
};

} // namespace

Outcome interpret(const Nest& nest, std::span<const Argument> arguments, const InterpreterOptions& options) {
  try {
    Interpreter(nest, options).run(arguments);
  } catch (const Outcome& outcome) {
    return outcome;
  }
  return {};
}

} // namespace mdh::ir
