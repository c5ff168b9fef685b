// Recognises loops whose trips can be counted beforehand. The count is computed in `Index`, which holds each
// difference of two 32-bit values. It is right if the counter never wraps; where neither C's rules nor the loop's form
// rule that out, a guard does.
#include "frontend/analysis/control_flow.h"
#include "frontend/analysis/queries.h"
#include "ir/arithmetic.h"

namespace mdh::analysis {
namespace {

Expr toIndex(const Expr& value) { return cast(Scalar::Index, value); }

/// `variable += amount`, or `-=`.
struct Induction {
  Var variable;
  Expr amount;
  bool subtracts = false;
  bool cannotWrap = false; ///< Overflow is undefined.
};

/// `counter relation bound`.
struct Header {
  enum class Relation : std::uint8_t { Below, Above, Unequal };
  Induction counter;
  Relation relation = Relation::Below;
  bool isInclusive = false;
  Expr bound;
};

class LoopBuilder {
public:
  LoopBuilder(Program& program, SourceLoop loop)
      : program_(program), loop_(std::move(loop)), assignedInBody_(assignedIn(loop_.body)),
        assignedInStep_(assignedIn(loop_.step)), stored_(storedIn(loop_.body)), leavesEarly_(mayExit(loop_.body)) {
    stored_.merge(storedIn(loop_.step));
    description_.location = loop_.location;
  }

  BuiltLoop build() {
    const std::optional<Header> header = findHeader();
    if (header && (!leavesEarly_ || countsAnyBound(*header)))
      buildCounted(*header);
    else
      buildUncounted();
    return {scoped(loop_.end, std::move(statements_)), std::move(description_)};
  }

private:
  std::nullopt_t fail(Message message, Location location, std::vector<std::string> arguments = {}) {
    description_.problem = Diagnostic{message, location, std::move(arguments)};
    return std::nullopt;
  }

  Location assignmentOf(const Var& variable) const {
    const auto found = program_.assigned.find(variable);
    return found == program_.assigned.end() ? loop_.location : found->second.location;
  }

  /// The error for an expression that the loop changes.
  std::optional<Diagnostic> changeOf(const Expr& expr) const {
    std::optional<Diagnostic> change;
    forEachNode(expr, [&](const Expr& node) {
      const Var* variable = node.as<Var>();
      if (variable != nullptr && (assignedInBody_.contains(*variable) || assignedInStep_.contains(*variable)))
        change = Diagnostic{Message::ChangedBound, assignmentOf(*variable), {(*variable)->name}};
      if (const auto* access = node.as<Load>()) {
        const Site& site = program_.siteOf(access->buffer);
        if (std::ranges::any_of(stored_, [&](const Buffer& other) { return mayAlias(site, program_.siteOf(other)); }))
          change = Diagnostic{Message::ChangedBound, site.location, {site.text}};
      }
    });
    return change;
  }

  std::optional<Induction> inductionOf(const Stmt& stmt) const {
    const auto* assign = stmt.as<Assign>();
    if (assign == nullptr || !isInteger(assign->var->type.scalar))
      return std::nullopt;
    const Scalar type = assign->var->type.scalar;
    const Expr sum = assign->value.is(Op::Cast) ? assign->value.operand(0) : assign->value;
    if ((!sum.is(Op::Add) && !sum.is(Op::Sub)) || isFloat(sum.type().scalar) ||
        sizeOf(sum.type().scalar) < sizeOf(type))
      return std::nullopt;
    const auto isVariable = [&](const Expr& side) { return side == cast(sum.type().scalar, assign->var); };
    const bool isLeft = isVariable(sum.operand(0));
    if (!isLeft && !(sum.is(Op::Add) && isVariable(sum.operand(1))))
      return std::nullopt;
    const bool cannotWrap = sum.type() == type && isSigned(type) && !program_.signedOverflowWraps;
    return Induction{assign->var, sum.operand(isLeft ? 1 : 0), sum.is(Op::Sub), cannotWrap};
  }

  /// Whether the statement is the only one of the step that mentions its variable.
  bool standsAlone(const Stmt& stmt, const Var& variable) const {
    return std::ranges::none_of(loop_.step,
                                [&](const Stmt& other) { return &other != &stmt && mentions({other}, variable); });
  }

  /// `i + 1 < n` is `i < n - 1`, in a type in which that cannot overflow.
  static Expr withCounterAlone(const Expr& condition, const Induction& counter) {
    const Expr& side = condition.operand(0);
    if (!counter.cannotWrap || side.type() != Scalar::I32 || (!side.is(Op::Add) && !side.is(Op::Sub)) ||
        side.operand(0) != Expr(counter.variable))
      return condition;
    const Expr bound =
        binary(side.is(Op::Add) ? Op::Sub : Op::Add, toIndex(condition.operand(1)), toIndex(side.operand(1)));
    return withOperands(condition, {toIndex(counter.variable), bound});
  }

  static std::optional<Header> compare(const Expr& test, const Induction& counter) {
    if (!test.is(Op::Lt) && !test.is(Op::Le) && !test.is(Op::Ne))
      return std::nullopt;
    const Expr condition = withCounterAlone(test, counter);
    const Scalar type = condition.operand(0).type().scalar;
    if (!isInteger(type) || sizeOf(type) < sizeOf(counter.variable->type.scalar))
      return std::nullopt;
    const bool isLeft = condition.operand(0) == cast(type, counter.variable);
    if (!isLeft && condition.operand(1) != cast(type, counter.variable))
      return std::nullopt;
    const auto order = isLeft ? Header::Relation::Below : Header::Relation::Above;
    return Header{counter, condition.is(Op::Ne) ? Header::Relation::Unequal : order, condition.is(Op::Le),
                  condition.operand(isLeft ? 1 : 0)};
  }

  /// `i < a && i < b` is `i < min(a, b)`.
  static std::optional<Header> compareAll(const Expr& condition, const Induction& counter) {
    if (!condition.is(Op::And))
      return compare(condition, counter);
    std::optional<Header> first = compareAll(condition.operand(0), counter);
    const std::optional<Header> second = compareAll(condition.operand(1), counter);
    if (!first || !second || first->relation != second->relation || first->relation == Header::Relation::Unequal ||
        first->isInclusive != second->isInclusive || first->bound.type() != second->bound.type())
      return std::nullopt;
    first->bound = binary(first->relation == Header::Relation::Below ? Op::Min : Op::Max, first->bound, second->bound);
    return first;
  }

  std::optional<Header> findHeader() {
    Expr condition = asExpression(loop_.test, loop_.condition);
    if (condition && condition.is(Op::Cast) && isInteger(condition.operand(0).type().scalar))
      condition = notEqual(condition.operand(0), zeroOf(condition.operand(0).type().scalar));
    for (const Stmt& stmt : loop_.step) {
      const std::optional<Induction> counter = inductionOf(stmt);
      std::optional<Header> header = counter && condition ? compareAll(condition, *counter) : std::nullopt;
      if (!header || !standsAlone(stmt, counter->variable))
        continue;
      description_.counter = counter->variable->name;
      if (assignedInBody_.contains(counter->variable))
        return fail(Message::ChangedCounter, assignmentOf(counter->variable), {description_.counter});
      for (const Expr& invariant : {header->bound, counter->amount})
        if (const std::optional<Diagnostic> change = changeOf(invariant))
          return fail(change->message, change->location, change->arguments);
      if (!movesTowardsBound(*header))
        break;
      counterStep_ = &stmt;
      return header;
    }
    return fail(Message::UncountedLoop, loop_.location);
  }

  static Expr stepOf(const Induction& induction) {
    // An unsigned constant such as 0xffffffff steps down.
    const Scalar type = induction.amount.type().scalar;
    const bool isConstant = asInteger(induction.amount).has_value();
    const Expr amount = toIndex(cast(isConstant ? integerOfSize(sizeOf(type), true) : type, induction.amount));
    return induction.subtracts ? unary(Op::Neg, amount) : amount;
  }

  static bool movesTowardsBound(const Header& header) {
    const std::optional<std::int64_t> step = asInteger(stepOf(header.counter));
    if (!step || header.relation == Header::Relation::Unequal)
      return step != 0;
    return header.relation == Header::Relation::Below ? *step > 0 : *step < 0;
  }

  static bool hasUnitStep(const Header& header) {
    const std::optional<std::int64_t> step = asInteger(stepOf(header.counter));
    return step == 1 || step == -1;
  }

  static bool comparesValues(const Header& header) {
    return preservesValues(header.counter.variable->type.scalar, header.bound.type().scalar);
  }

  /// A loop that may be left early can have any bound, so nothing may be assumed about it.
  static bool countsAnyBound(const Header& header) {
    return sizeOf(header.bound.type().scalar) == 4 && header.relation != Header::Relation::Unequal &&
           header.counter.cannotWrap && comparesValues(header) && asInteger(header.counter.amount);
  }

  Var let(std::string name, const Expr& value) {
    Var variable = makeVar(std::move(name), value.type());
    statements_.emplace_back(Let{variable, value});
    return variable;
  }

  void require(const Expr& condition, const std::string& otherwise) {
    statements_.emplace_back(Require{condition, "the loop over '" + description_.counter + "' " + otherwise});
  }

  struct Trips {
    Expr count; ///< May be negative.
    Expr step;
  };

  Trips countOrdered(const Header& header, const Var& first, const Var& bound) {
    const bool ascends = header.relation == Header::Relation::Below;
    const Expr start = cast(bound->type.scalar, first);
    const Expr low = ascends ? start : Expr(bound);
    const Expr high = ascends ? Expr(bound) : start;
    const Expr runs = header.isInclusive ? lessEqual(low, high) : less(low, high);
    const Expr distance = (ascends ? toIndex(bound) - toIndex(first) : toIndex(first) - toIndex(bound)) +
                          indexConstant(header.isInclusive ? 1 : 0);
    if (sizeOf(bound->type.scalar) == 8 && bound->type != Scalar::Index)
      require(either(both(lessEqual(indexConstant(0), toIndex(low)), lessEqual(indexConstant(0), toIndex(high))),
                     either(equal(low, zeroOf(low.type().scalar)), equal(runs, less(indexConstant(0), distance)))),
              "spans more than 2^63 values");
    Expr step = stepOf(header.counter);
    if (!isSpeculatable(step))
      step = let(description_.counter + "_step", select(runs, step, indexConstant(0)));
    const Expr size = ascends ? step : unary(Op::Neg, step);
    if (!asInteger(size))
      require(either(negation(runs), less(indexConstant(0), size)), "steps away from its bound");
    const Expr divisor = maxOf(size, indexConstant(1));
    return {(distance + divisor - indexConstant(1)) / divisor, step};
  }

  Trips countUnequal(const Header& header, const Var& first, const Var& bound) {
    const Expr distance = toIndex(bound) - toIndex(first);
    Expr step = stepOf(header.counter);
    if (!asInteger(step))
      step = let(description_.counter + "_step", select(equal(distance, indexConstant(0)), indexConstant(1), step));
    Expr count = distance * step;
    if (!hasUnitStep(header))
      count = distance / select(equal(step, indexConstant(0)), indexConstant(1), step);
    if (!header.counter.cannotWrap || !comparesValues(header) || !asInteger(step))
      require(equal(maxOf(count, indexConstant(0)) * step, distance), "does not meet its bound");
    return {count, step};
  }

  void requireNoWrapping(const Header& header, const Var& first, const Expr& last) {
    const Scalar type = first->type.scalar;
    const Expr zero = indexConstant(0);
    if (!comparesValues(header))
      require(both(lessEqual(zero, toIndex(first)), lessEqual(zero, last)), "compares a negative counter as unsigned");
    // One step at a time cannot pass a bound of the counter's own type, unless the loop never ends.
    const bool stopsInTime = hasUnitStep(header) && header.relation != Header::Relation::Unequal &&
                             preservesValues(withoutWidening(header.bound).type().scalar, type);
    if (header.counter.cannotWrap || stopsInTime)
      return;
    if (sizeOf(type) < 8)
      require(both(lessEqual(indexConstant(lowestOf(type)), last), lessEqual(last, indexConstant(highestOf(type)))),
              "wraps around");
    else
      require(equal(less(toIndex(first), zero), less(last, zero)), "wraps around");
  }

  /// The value after some trips. It is not computed in `Index`, which a kernel may narrow.
  static Expr valueAfter(const Var& first, const Expr& trips, const Expr& step) {
    const Scalar type = first->type.scalar;
    if (sizeOf(type) < 8)
      return cast(type, Polynomial(toIndex(first) + trips * step).toExpr());
    return first + cast(type, trips) * cast(type, step);
  }

  void define(const Var& variable, const Var& first, const Expr& trips, const Expr& step, Block& body) {
    const Var current = makeVar(variable->name, variable->type);
    program_.counterValues[current] = toIndex(first) + trips * step;
    body.emplace_back(Let{current, valueAfter(first, trips, step)});
    body.emplace_back(Assign{variable, current});
  }

  /// Other variables that the step advances evenly, as in `i++, p += 2`.
  std::optional<Induction> companionOf(const Stmt& stmt) const {
    std::optional<Induction> induction = inductionOf(stmt);
    if (!induction || (!induction->cannotWrap && sizeOf(induction->variable->type.scalar) < 8) ||
        assignedInBody_.contains(induction->variable) || !standsAlone(stmt, induction->variable) ||
        changeOf(induction->amount) || !isSpeculatable(induction->amount))
      return std::nullopt;
    return induction;
  }

  void buildCounted(const Header& header) {
    const Var& counter = header.counter.variable;
    for (const Buffer& buffer : loadedIn({Let{counter, header.bound}, Let{counter, header.counter.amount}}))
      program_.sites.at(buffer).isInBound = true;
    const Var first = let(counter->name + "_first", counter);
    const Var bound = let(counter->name + "_bound", header.bound);
    const Trips trips = header.relation == Header::Relation::Unequal ? countUnequal(header, first, bound)
                                                                     : countOrdered(header, first, bound);
    const Expr count = maxOf(trips.count, indexConstant(0));
    requireNoWrapping(header, first, toIndex(first) + count * trips.step);

    // With a unit step the variable runs over the counter's own values, so that triangles keep plain subscripts.
    const Expr begin = hasUnitStep(header) ? toIndex(first) * trips.step : indexConstant(0);
    For result{makeVar(counter->name, Scalar::Index), begin, begin + trips.count, indexConstant(1), {}};
    define(counter, first, result.var - begin, trips.step, result.body);
    Block after{Assign{counter, valueAfter(first, count, trips.step)}};
    for (const Stmt& stmt : loop_.step) {
      if (&stmt == counterStep_)
        continue;
      if (const std::optional<Induction> other = companionOf(stmt)) {
        const Var start = let(other->variable->name + "_first", other->variable);
        define(other->variable, start, result.var - begin, stepOf(*other), result.body);
        after.emplace_back(Assign{other->variable, valueAfter(start, count, stepOf(*other))});
      } else {
        loop_.body.push_back(stmt);
      }
    }
    append(result.body, std::move(loop_.body));
    description_.var = result.var;
    statements_.emplace_back(std::move(result));
    append(statements_, std::move(after));
  }

  void buildUncounted() {
    Block body = std::move(loop_.test);
    body.emplace_back(If{negation(loop_.condition), {Exit{loop_.end}}});
    append(body, std::move(loop_.body));
    append(body, std::move(loop_.step));
    statements_.emplace_back(Loop{std::move(body)});
  }

  Program& program_;
  SourceLoop loop_;
  VarSet assignedInBody_, assignedInStep_;
  BufferSet stored_;
  bool leavesEarly_;
  const Stmt* counterStep_ = nullptr;
  Block statements_;
  ChainLoop description_;
};

} // namespace

BuiltLoop buildLoop(Program& program, SourceLoop loop) { return LoopBuilder(program, std::move(loop)).build(); }

} // namespace mdh::analysis
