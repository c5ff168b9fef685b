#include "codegen/schedule/form.h"

#include "codegen/schedule/accesses.h"
#include "codegen/schedule/domain.h"
#include "ir/support.h"
#include "ir/views.h"
#include "ir/walk.h"

#include <algorithm>
#include <cmath>

namespace mdh::codegen {
namespace {

using namespace ir;

/// By their bits: a product may turn 0.0 into -0.0, and a NaN that stays is no change.
Expr differ(const Expr& one, const Expr& other) {
  if (!isFloat(one.type().scalar))
    return notEqual(one, other);
  const Scalar bits = integerOfSize(sizeOf(one.type().scalar), true);
  return notEqual(bitcast(bits, one), bitcast(bits, other));
}

/// How a user's result is carried while it is incomplete. Signed sums are unsigned, since their parts may wrap.
/// `&&` and `||` have a third state, "no term yet", in which a start value such as 5 must stay 5. `fmin` needs to know
/// of any term only where its start value may be NaN, and then in a reduction of its own, since +inf is a term too.
class Carrier {
public:
  Carrier(const Accumulator& result, const Block& init) : result_(result), scalar_(result.var->type.scalar) {
    Scalar carried = scalar_;
    reduction.op = result.op;
    if (isLogical()) {
      carried = Scalar::I32;
      reduction.op = result.op == Combine::All ? Combine::Min : Combine::Max;
    } else if (isSigned(scalar_) && (result.op == Combine::Add || result.op == Combine::Mul)) {
      carried = integerOfSize(sizeOf(scalar_), false);
    } else if (skipsNanStart()) {
      reduction.op = result.op == Combine::MinNumber ? Combine::Min : Combine::Max;
    }
    const std::string& name = result.target ? result.target->buffer->name : result.var->name;
    reduction.components.push_back(makeVar(name, carried));
    for (const Var& follower : result.followers)
      reduction.components.push_back(makeVar(follower->name, follower->type));
    if (skipsNanStart() && !startsAsNumber(init))
      sawNumber = {Combine::Or, {makeVar(name + "_seen", Scalar::I32)}};
  }

  Block lift(const Update& update) const {
    const Var& carried = reduction.components.front();
    Block block;
    const Expr term = sawNumber ? named(block, "term", update.term) : update.term;
    block.emplace_back(
        Update{carried, cast(carried->type.scalar, isLogical() ? cast(Scalar::Bool, term) : term), update.followers});
    if (sawNumber)
      block.emplace_back(Update{sawNumber->components.front(), cast(Scalar::I32, equal(term, term))});
    return block;
  }

  /// Joins the start value with the reduced terms, and leaves the outcome in the result's variables and target.
  void conclude(Block& block, bool isReadLater) const {
    if (!result_.followers.empty())
      concludeFollowers(block);
    else if (!result_.target)
      block.emplace_back(Assign{result_.var, joined(result_.var)});
    else
      concludeTarget(block, isReadLater);
  }

  Reduction reduction;
  std::optional<Reduction> sawNumber;

private:
  bool startsAsNumber(const Block& init) const {
    return !result_.target && !anyStmt(init, [&](const Stmt& stmt) {
      const auto* start = stmt.as<Assign>();
      return start && start->var == result_.var &&
             (!start->value.as<Constant>() || std::isnan(start->value.as<Constant>()->real));
    });
  }

  bool isLogical() const { return result_.op == Combine::All || result_.op == Combine::Any; }
  bool skipsNanStart() const { return result_.op == Combine::MinNumber || result_.op == Combine::MaxNumber; }
  Expr hasTerms() const {
    const Reduction& telling = sawNumber ? *sawNumber : reduction;
    return notEqual(telling.components.front(), telling.identity().front());
  }

  Expr joined(const Expr& start) const {
    const Expr terms = reduction.components.front();
    if (isLogical())
      return select(hasTerms(), combine(result_.op, start, cast(scalar_, terms)), start);
    Expr value = cast(scalar_, combine(reduction.op, cast(terms.type().scalar, start), terms));
    return sawNumber ? select(both(notEqual(start, start), hasTerms()), terms, value) : value;
  }

  void concludeFollowers(Block& block) const {
    std::vector<Var> variables{result_.var};
    variables.insert(variables.end(), result_.followers.begin(), result_.followers.end());
    const std::vector<Expr> merged = reduction.merge({variables.begin(), variables.end()},
                                                     {reduction.components.begin(), reduction.components.end()}, block);
    for (std::size_t at = 0; at < variables.size(); ++at)
      block.emplace_back(Assign{variables[at], merged[at]});
  }

  void concludeTarget(Block& block, bool isReadLater) const {
    const auto& [buffer, subscripts] = *result_.target;
    Block update;
    const Expr start = named(update, buffer->name + "_start", load(buffer, subscripts));
    const Expr value = named(update, buffer->name + "_end", joined(start));
    const Expr changes = result_.writesOnlyChanges ? differ(value, start) : boolConstant(true);
    append(update, branch(changes, {Store{buffer, subscripts, value}}));
    if (isReadLater)
      update.emplace_back(Declare{result_.var, value});
    append(block, branch(result_.writesOnlyChanges && !isReadLater ? hasTerms() : boolConstant(true), update));
  }

  const Accumulator& result_;
  Scalar scalar_;
};

Block liftUpdates(const Block& block, const Hom& hom, const std::vector<Carrier>& carriers) {
  Block lifted;
  for (const Stmt& stmt : block) {
    if (const auto* update = stmt.as<Update>()) {
      const auto result = std::ranges::find(hom.results, update->result, &Accumulator::var);
      append(lifted, carriers.at(result - hom.results.begin()).lift(*update));
    } else {
      lifted.push_back(mapParts(
          stmt, [](const Expr& expr) { return expr; },
          [&](const Block& inner) { return liftUpdates(inner, hom, carriers); }));
    }
  }
  return lifted;
}

bool mentions(const Block& block, const Var& variable) {
  return anyStmt(block, [&](const Stmt& stmt) {
    return (stmt.as<Assign>() && stmt.as<Assign>()->var == variable) ||
           std::ranges::any_of(expressionsOf(stmt), [&](const Expr& expr) { return uses(expr, variable); });
  });
}

Block finishOf(const Hom& hom, const std::vector<Carrier>& carriers) {
  Block block;
  for (const Accumulator& result : hom.results) {
    if (!result.target)
      block.emplace_back(Declare{result.var, zeroOf(result.var->type.scalar)});
    for (const Var& follower : result.followers)
      block.emplace_back(Declare{follower, zeroOf(follower->type.scalar)});
  }
  append(block, hom.init);
  for (std::size_t at = 0; at < carriers.size(); ++at)
    carriers[at].conclude(block, mentions(hom.finish, hom.results[at].var));
  append(block, hom.finish);
  return block;
}

VarSet reducedIndices(const Hom& hom) {
  VarSet reduced;
  for (const Dimension& dimension : hom.dimensions)
    if (dimension.reduced)
      reduced.insert(dimension.index);
  return reduced;
}

Expr isFinished(const Hom& hom) {
  Expr inside = boolConstant(true);
  for (const Expr& constraint : hom.constraints)
    if (!usesAny(constraint, reducedIndices(hom)))
      inside = both(inside, constraint);
  return inside;
}

/// Partials lie like the output, so that lanes that suit one suit the other.
void addPartials(Form& form) {
  form.parts = indexVar("parts");
  form.partialOrder = form.dimensionsWhere(false);
  const std::vector<Access> outputs = accessesOf(form.finish.inlined(), form.dimensions);
  moveToBackIf(form.partialOrder, [&](std::size_t dimension) {
    return std::ranges::any_of(outputs, [&](const Access& each) { return each.isStore && each.isUnit(dimension); });
  });
  std::vector<Expr> shape{form.parts};
  for (std::size_t dimension : form.partialOrder)
    shape.push_back(form.dimensions[dimension].extent);
  for (Reduction& reduction : form.reductions)
    for (const Var& component : reduction.components)
      reduction.partials.push_back(makeBuffer({.name = component->name + "_partial",
                                               .element = component->type,
                                               .memory = Memory::Temporary,
                                               .shape = shape}));
}

} // namespace

std::vector<Expr> Reduction::identity() const {
  std::vector<Expr> values{identityOf(op, components.front()->type.scalar)};
  for (std::size_t at = 1; at < components.size(); ++at) {
    const Scalar scalar = components[at]->type.scalar;
    values.push_back(at == 1 ? identityOf(Combine::Min, scalar) : zeroOf(scalar)); // It loses every tie.
  }
  return values;
}

std::vector<Expr> Reduction::merge(const std::vector<Expr>& sofar, const std::vector<Expr>& next, Block& block) const {
  if (components.size() == 1)
    return {combine(op, sofar[0], next[0])};
  std::vector<Expr> values;
  for (std::size_t at = 0; at < components.size(); ++at)
    values.push_back(named(block, components[at]->name + "_next", next[at]));
  const Expr better = op == Combine::Min ? less(values[0], sofar[0]) : less(sofar[0], values[0]);
  const Expr wins = named(block, "wins", either(better, both(equal(values[0], sofar[0]), less(values[1], sofar[1]))));
  for (std::size_t at = 0; at < components.size(); ++at)
    values[at] = select(wins, values[at], sofar[at]);
  return values;
}

std::vector<std::size_t> Form::dimensionsWhere(bool reduced) const {
  std::vector<std::size_t> found;
  for (std::size_t at = 0; at < dimensions.size(); ++at)
    if (dimensions[at].reduced == reduced)
      found.push_back(at);
  return found;
}

Expr Form::pointsWhere(bool reduced) const {
  Expr points = number(1);
  for (std::size_t at : dimensionsWhere(reduced))
    points = points * dimensions[at].extent;
  return points;
}

std::vector<Expr> Form::partialSubscripts(const Expr& part) const {
  std::vector<Expr> subscripts{part};
  for (std::size_t dimension : partialOrder)
    subscripts.emplace_back(dimensions[dimension].index);
  return subscripts;
}

Form formOf(const Hom& source) {
  const Hom hom = straightenBands(source);
  Form form;
  form.dimensions = hom.dimensions;
  form.constraints = hom.constraints;
  std::vector<Carrier> carriers;
  for (const Accumulator& result : hom.results) {
    const Carrier& carrier = carriers.emplace_back(result, hom.init);
    form.reductions.push_back(carrier.reduction);
    if (carrier.sawNumber)
      form.reductions.push_back(*carrier.sawNumber);
  }
  form.body = confine(extractOperands(liftUpdates(hom.body, hom, carriers), hom.dimensions), hom);
  // Nothing is reused across a reduced dimension here, so the operands of `finish` are judged without them.
  std::vector<Dimension> concatenated = hom.dimensions;
  std::erase_if(concatenated, [](const Dimension& dimension) { return dimension.reduced; });
  form.finish = extractOperands(branch(isFinished(hom), finishOf(hom, carriers)), concatenated);
  form.foldsInPlace = hom.finish.empty() &&
                      std::ranges::all_of(hom.results, [](const Accumulator& each) { return each.target.has_value(); });
  form.bodyStores = anyStmt(hom.body, [](const Stmt& stmt) {
    return stmt.as<Store>() && stmt.as<Store>()->buffer->memory != Memory::Private;
  });
  for (const View& view : outputViews(hom))
    if (const Expr element = load(view.element.buffer, view.element.subscripts);
        view.affine && !usesAny(element, reducedIndices(hom)))
      form.outputs.push_back(element);
  addPartials(form);
  return form;
}

Form recompositionOf(const Form& form) {
  Form result;
  for (std::size_t dimension : form.partialOrder) {
    result.partialOrder.push_back(result.dimensions.size());
    result.dimensions.push_back(form.dimensions[dimension]);
  }
  const Var part = indexVar("part");
  result.dimensions.push_back({part, form.parts, true});
  result.reductions = form.reductions;
  Block body;
  for (const Reduction& reduction : form.reductions) {
    std::vector<Expr> values;
    for (const Buffer& partial : reduction.partials)
      values.push_back(load(partial, form.partialSubscripts(part)));
    body.emplace_back(Update{reduction.components.front(), values.front(), {values.begin() + 1, values.end()}});
  }
  result.body = extractOperands(body, result.dimensions);
  result.finish = form.finish;
  return result;
}

} // namespace mdh::codegen
