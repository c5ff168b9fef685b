// Recognises loops whose trips can be counted beforehand. The count is computed in `Index`, which holds each
// difference of two 32-bit values. It is right if the counter never wraps; where neither C's rules nor the loop's form
// rule that out, a guard does.
#include "frontend/analysis/control_flow.h"
#include "frontend/analysis/loop_headers.h"
#include "frontend/analysis/queries.h"
#include "frontend/analysis/updates.h"
#include "frontend/analysis/variables.h"
#include "ir/arithmetic.h"

namespace mdh::analysis {
namespace {

class LoopBuilder {
public:
  LoopBuilder(Program& program, SourceLoop loop)
      : program_(program), loop_(std::move(loop)), assignedInBody_(assignedIn(loop_.body)),
        assignedInStep_(assignedIn(loop_.step)), stored_(storedIn(loop_.body)), leavesEarly_(mayExit(loop_.body)) {
    stored_.merge(storedIn(loop_.step));
    description_.location = loop_.location;
  }

  BuiltLoop build() {
    const SourceLoop original = loop_.step.empty() ? loop_ : SourceLoop();
    const bool hasMovedStep = loop_.step.empty() && (takeStepFromTest() || takeStepFromBody());
    const std::optional<Header> header = findHeader();
    if (header && (!leavesEarly_ || countsAnyBound(*header)) &&
        (!hasMovedStep || loop_.mayAddGuards || needsNoGuard(*header))) {
      buildCounted(*header);
    } else {
      if (hasMovedStep)
        loop_ = original;
      if (hasMovedStep && !description_.problem)
        fail(Message::UncountedLoop, loop_.location);
      buildUncounted();
    }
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
      if (const auto* access = node.as<Load>(); access != nullptr && mayAliasAny(program_, access->buffer, stored_)) {
        const Site& site = program_.siteOf(access->buffer);
        change = Diagnostic{Message::ChangedBound, site.location, {site.text}};
      }
    });
    return change;
  }

  std::optional<Induction> inductionOf(const Stmt& stmt) const {
    return analysis::inductionOf(stmt, program_.signedOverflowWraps);
  }

  /// `j-- > 0` tests the old value, and steps before the body.
  bool takeStepFromTest() {
    const VarSet assigned = assignedIn(loop_.test);
    if (assigned.size() != 1 || declaredIn(loop_.test).contains(*assigned.begin()))
      return false;
    const Var& counter = *assigned.begin();
    Block test{Declare{counter, counter}};
    append(test, loop_.test);
    const Expr condition = asExpression(test, loop_.condition);
    const Expr next = asExpression(test, counter);
    const std::optional<Induction> induction = next ? inductionOf(Assign{counter, next}) : std::nullopt;
    if (!condition || !induction || !asInteger(induction->amount))
      return false;
    loop_.test.clear();
    loop_.condition = condition;
    loop_.step = {Assign{counter, next}};
    assignedInStep_ = assigned;
    stepsFirst_ = true;
    return true;
  }

  /// `while (j < n) { ...; ++j; }`
  bool takeStepFromBody() {
    const std::optional<Induction> last = loop_.body.empty() ? std::nullopt : inductionOf(loop_.body.back());
    if (!loop_.isWhile || !last || !asInteger(last->amount) || declaredIn(loop_.body).contains(last->variable))
      return false;
    loop_.step = {loop_.body.back()};
    loop_.body.pop_back();
    assignedInStep_ = {last->variable};
    assignedInBody_ = assignedIn(loop_.body);
    return true;
  }

  /// Whether the statement is the only one of the step that mentions its variable.
  bool standsAlone(const Stmt& stmt, const Var& variable) const {
    return std::ranges::none_of(loop_.step,
                                [&](const Stmt& other) { return &other != &stmt && mentions({other}, variable); });
  }

  /// The bound of `for (...; i < j; ++i, --j)` is a counter too.
  std::int64_t approachOf(const Header& header) const {
    if (!header.counter.cannotWrap || header.relation == Header::Relation::Unequal ||
        !asInteger(header.counter.amount) || !comparesValues(header))
      return 0;
    for (const Stmt& stmt : loop_.step) {
      const std::optional<Induction> other = companionOf(stmt);
      if (other && other->cannotWrap && header.bound == Expr(other->variable) &&
          other->variable != header.counter.variable)
        return std::max<std::int64_t>(0, asInteger(stepOf(*other)).value_or(0) *
                                             (header.relation == Header::Relation::Below ? -1 : 1));
    }
    return 0;
  }

  bool endsAtZero(const Header& header) const {
    const Scalar type = header.counter.variable->type.scalar;
    return !stepsFirst_ && !isSigned(type) && header.bound.type() == type &&
           header.relation == Header::Relation::Below && !header.isInclusive && asInteger(stepOf(header.counter)) == -1;
  }

  std::optional<Header> findHeader() {
    Expr condition = asExpression(loop_.test, loop_.condition);
    if (condition && condition.is(Op::Cast) && isInteger(condition.operand(0).type().scalar))
      condition = notEqual(condition.operand(0), zeroOf(condition.operand(0).type().scalar));
    for (const Stmt& stmt : loop_.step) {
      const std::optional<Induction> counter = inductionOf(stmt);
      std::optional<Header> header =
          counter && condition ? headerOf(condition, *counter, loop_.mayAddGuards) : std::nullopt;
      if (!header || !standsAlone(stmt, counter->variable))
        continue;
      description_.counter = counter->variable->name;
      if (assignedInBody_.contains(counter->variable))
        return fail(Message::ChangedCounter, assignmentOf(counter->variable), {description_.counter});
      header->approach = approachOf(*header);
      header->endsAtZero = endsAtZero(*header);
      for (const Expr& invariant : {header->approach != 0 ? counter->amount : header->bound, counter->amount})
        if (const std::optional<Diagnostic> change = changeOf(invariant))
          return fail(change->message, change->location, change->arguments);
      if (!movesTowardsBound(*header) && !header->endsAtZero)
        break;
      counterStep_ = &stmt;
      return header;
    }
    return fail(Message::UncountedLoop, loop_.location);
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
    if (header.endsAtZero)
      return {select(runs, toIndex(first) + indexConstant(1), indexConstant(0)), indexConstant(-1)};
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
    const Expr divisor = maxOf(size, indexConstant(1)) + indexConstant(header.approach);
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

  void requireRoomAhead(const Header& header, const Var& first, const Var& bound, const Expr& last) {
    const Scalar type = first->type.scalar;
    const std::int64_t highest = sizeOf(type) < 8 ? highestOf(type) : highestOf(Scalar::I64) / 2;
    const Expr lowest = indexConstant(isSigned(type) ? -highest : 0);
    const Expr ahead = indexConstant(header.lookAhead);
    for (const Expr& value : {toIndex(first), bound + ahead, last + ahead})
      require(both(lessEqual(lowest, value), lessEqual(value, indexConstant(highest))), "wraps around");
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

  bool isSubscriptLike(const Induction& induction) const { return readIn(loop_.body).contains(induction.variable); }

  /// Gives closed forms to what the body moves evenly, as in `*p++ = x` or `a[k++] = x`. In a loop with a slot an
  /// integer that is carried like this stays an error.
  void defineAdvances(const Expr& trip, const Expr& count, Block& body, Block& after) {
    VarSet changing = assignedInBody_;
    changing.insert(assignedInStep_.begin(), assignedInStep_.end());
    for (const auto& [variable, amount] : advancesIn(loop_.body, changing, program_.signedOverflowWraps)) {
      const Block others = replaceStmts(loop_.body, [&](const Stmt& stmt) {
        return stmt.as<Assign>() != nullptr && stmt.as<Assign>()->var == variable ? std::optional(Block())
                                                                                  : std::nullopt;
      });
      if (mentions(loop_.step, variable) ||
          (variable->type != Scalar::Index && (loop_.isDeclared || !readIn(others).contains(variable))))
        continue;
      // A scan's target may only be updated. One update after the loop does for all, unless a jump skips it; and a
      // run-time amount would look like the length of a row.
      const bool isScanned = isScanTarget(program_, variable);
      if (isScanned && (mayExit(loop_.body) || !asInteger(amount)))
        continue;
      const Var start = let(variable->name + "_first", variable);
      Var moved = variable;
      if (isScanned) {
        moved = makeVar(variable->name, variable->type);
        loop_.body = renamed(loop_.body, variable, moved);
        body.emplace_back(Declare{moved, start});
      }
      define(moved, start, trip, amount, body);
      after.emplace_back(Assign{variable, valueAfter(start, count, amount)});
    }
  }

  /// Other variables that the step advances evenly, as in `i++, p += 2`.
  std::optional<Induction> companionOf(const Stmt& stmt) const {
    std::optional<Induction> induction = inductionOf(stmt);
    if (!induction || (mayWrap(*induction) && !(loop_.isDeclared && isSubscriptLike(*induction))) ||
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
    if (header.lookAhead != 0)
      requireRoomAhead(header, first, bound, toIndex(first) + count * trips.step);
    else if (!header.endsAtZero)
      requireNoWrapping(header, first, toIndex(first) + count * trips.step);

    // With a unit step the variable runs over the counter's own values, so that triangles keep plain subscripts.
    const Expr begin = hasUnitStep(header) ? toIndex(first) * trips.step : indexConstant(0);
    For result{makeVar(counter->name, Scalar::Index), begin, begin + trips.count, indexConstant(1), {}};
    const Expr lead = indexConstant(stepsFirst_ ? 1 : 0);
    define(counter, first, result.var - begin + lead, trips.step, result.body);
    Block after{Assign{counter, valueAfter(first, count + lead, trips.step)}};
    defineAdvances(result.var - begin, count, result.body, after);
    for (const Stmt& stmt : loop_.step) {
      if (&stmt == counterStep_)
        continue;
      if (const std::optional<Induction> other = companionOf(stmt)) {
        const Var start = let(other->variable->name + "_first", other->variable);
        if (const Expr last = toIndex(start) + maxOf(count - indexConstant(1), indexConstant(0)) * stepOf(*other);
            mayWrap(*other))
          require(both(lessEqual(indexConstant(lowestOf(start->type.scalar)), last),
                       lessEqual(last, indexConstant(highestOf(start->type.scalar)))),
                  "makes '" + other->variable->name + "' wrap around");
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
  bool stepsFirst_ = false;
  const Stmt* counterStep_ = nullptr;
  Block statements_;
  ChainLoop description_;
};

} // namespace

BuiltLoop buildLoop(Program& program, SourceLoop loop) { return LoopBuilder(program, std::move(loop)).build(); }

} // namespace mdh::analysis
