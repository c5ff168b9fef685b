// Each product of atoms becomes one unknown of a linear system over the integers. An atom that has the same value for
// both accesses is one unknown for both; one that may change within an iteration is left out with its constraint.
#include "frontend/analysis/conflicts.h"

#include "frontend/analysis/intervals.h"

#include <mlir/Analysis/Presburger/IntegerRelation.h>

#include <map>
#include <numeric>

namespace mdh::analysis {
namespace {

/// The range of a byte or a masked value can keep subscripts apart. That of an `int` would only slow the solver down.
constexpr std::int64_t widestInterval = 1 << 20;

enum class Side : std::uint8_t { First, Second, Both };

/// Ordered, so that an expression behaves like the last of its parts.
enum class Behaviour : std::uint8_t { Shared, PerIteration, Changing };

Expr withoutCasts(const Expr& expr) { return expr.is(Op::Cast) ? withoutCasts(expr.operand(0)) : expr; }

bool isDivision(const Expr& atom) { return (atom.is(Op::Div) || atom.is(Op::Rem)) && asInteger(atom.operand(1)) > 0; }

class System {
public:
  System(const Accesses& accesses, const Setup& setup, IndexForms& forms, const Relation& relation)
      : accesses_(accesses), setup_(setup), forms_(forms), relation_(relation) {}

  /// False if the accesses plainly never meet.
  bool add(const Reference& first, const Reference& second) {
    return addSubscripts(first, second) && addDomain(first.frame, Side::First) && addDomain(second.frame, Side::Second);
  }

  std::optional<Conflict> solve() {
    std::vector<Row> adjacent;
    if (relation_.earlierIn) {
      const Polynomial iteration{Expr(relation_.earlierIn)}, next = iteration + Polynomial(std::int64_t{1});
      inequalities_.push_back(difference(iteration, next));
      adjacent.push_back(difference(Polynomial() - iteration, Polynomial() - next));
    }
    std::optional<Conflict> conflict = sample({});
    if (!conflict || !relation_.wantsExample || !isComplete_)
      return conflict;
    conflict->hasExample = conflict->isProven;
    std::vector<Row> natural = roundsDown_;
    for (std::size_t unknown = 0; unknown < unknowns_.size(); ++unknown)
      natural.push_back({{{unknown, 1}}});
    adjacent.insert(adjacent.end(), natural.begin(), natural.end());
    for (const std::vector<Row>* wishes : {&adjacent, &natural, &roundsDown_})
      if (std::optional<Conflict> plainer = sample(*wishes)) {
        plainer->hasExample = true;
        return plainer;
      }
    return conflict;
  }

private:
  /// Coefficients by unknown.
  struct Row {
    std::map<std::size_t, std::int64_t> coefficients;
    std::int64_t constant = 0;
  };
  struct Unknown {
    std::vector<Expr> atoms;
    Side side;
  };

  bool isRunOnce(const Frame* frame) const {
    return std::ranges::all_of(pathTo(frame), [&](const Frame* outer) {
      return outer->kind != Frame::Kind::Repeated && (!outer->var || relation_.same.contains(outer->var));
    });
  }

  Behaviour behaviourOf(const Var& variable) {
    if (setup_.isUniform(variable) || relation_.same.contains(variable))
      return Behaviour::Shared;
    if (forms_.isLoop(variable))
      return Behaviour::PerIteration;
    const auto let = accesses_.lets.find(variable);
    if (let == accesses_.lets.end())
      return Behaviour::Changing;
    if (!behaviours_.contains(variable)) {
      behaviours_[variable] = Behaviour::PerIteration;
      // The depth bounds the recursion through a long chain of definitions.
      if (isRunOnce(let->second.frame) ||
          (++depth_ < limits::nesting && behaviourOf(let->second.value) == Behaviour::Shared))
        behaviours_[variable] = Behaviour::Shared;
    }
    return behaviours_.at(variable);
  }

  Behaviour behaviourOf(const Expr& expr) {
    Behaviour behaviour = Behaviour::Shared;
    forEachNode(expr, [&](const Expr& node) {
      if (const Var* variable = node.as<Var>())
        behaviour = std::max(behaviour, behaviourOf(*variable));
      else if (node.as<Load>() != nullptr && accesses_.isWritten(node.as<Load>()->buffer))
        behaviour = Behaviour::Changing;
    });
    return behaviour;
  }

  std::size_t unknownFor(const std::vector<Expr>& atoms, Side side) {
    if (std::ranges::all_of(atoms, [&](const Expr& atom) { return behaviourOf(atom) == Behaviour::Shared; }))
      side = Side::Both;
    for (std::size_t known = 0; known < unknowns_.size(); ++known)
      if (unknowns_[known].side == side && std::ranges::is_permutation(unknowns_[known].atoms, atoms))
        return known;
    const std::size_t added = unknowns_.size();
    unknowns_.push_back({atoms, side});
    const bool isLoop = atoms.size() == 1 && atoms[0].as<Var>() != nullptr && forms_.isLoop(*atoms[0].as<Var>());
    if (side != Side::Both && atoms.size() == 1 && isDivision(atoms[0]))
      dividesCounter_ = true;
    else if (side != Side::Both && !isLoop)
      isComplete_ = false;
    if (atoms.size() == 1)
      addFacts(atoms[0], side);
    return added;
  }

  /// What is known about an atom from its form.
  void addFacts(const Expr& atom, Side side) {
    const auto nonNegative = [&](const Expr& value) { inequalities_.push_back(rowOf(Polynomial(value), side)); };
    const Expr definition = atom.as<Var>() != nullptr ? setup_.definitionOf(*atom.as<Var>()) : Expr();
    if (definition && setup_.isUniform(definition))
      equalities_.push_back(rowOf(Polynomial(atom - definition), side));
    if (atom.is(Op::Min) || atom.is(Op::Max))
      for (const Expr& operand : atom.operands())
        nonNegative(atom.is(Op::Min) ? operand - atom : atom - operand);
    if (atom.is(Op::Cast) && !isSigned(atom.operand(0).type().scalar) && sizeOf(atom.operand(0).type().scalar) < 8)
      nonNegative(atom);
    if (const std::optional<Interval> values = atom.is(Op::Cast) ? intervalOf(atom) : std::nullopt;
        values && values->highest - values->lowest < widestInterval) {
      nonNegative(atom - indexConstant(values->lowest));
      nonNegative(indexConstant(values->highest) - atom);
    }
    if (!isDivision(atom))
      return;
    const Expr remainder = atom.operand(0) - atom.operand(0) / atom.operand(1) * atom.operand(1);
    const Expr largest = atom.operand(1) - indexConstant(1);
    if (atom.is(Op::Rem)) {
      equalities_.push_back(rowOf(Polynomial(atom - remainder), side));
    } else {
      nonNegative(largest - remainder);
      nonNegative(largest + remainder);
      for (const Expr& value : {atom.operand(0), remainder}) {
        Row row = rowOf(Polynomial(value), side);
        roundsDown_.push_back(std::move(row));
      }
    }
  }

  Row rowOf(const Polynomial& polynomial, Side side) { return rowOf(polynomial, side, Row()); }

  Row rowOf(const Polynomial& polynomial, Side side, Row row) {
    for (const Term& term : polynomial.terms()) {
      if (term.atoms.empty())
        row.constant += term.coefficient;
      else
        row.coefficients[unknownFor(term.atoms, side)] += term.coefficient;
    }
    return row;
  }

  /// The second access's `second` minus the first one's `first`.
  Row difference(const Polynomial& second, const Polynomial& first) {
    return rowOf(second, Side::Second, rowOf(Polynomial() - first, Side::First));
  }

  bool isUsable(const Polynomial& polynomial) {
    const bool changes = behaviourOf(polynomial.toExpr()) == Behaviour::Changing;
    isComplete_ = isComplete_ && !changes;
    return !changes;
  }

  /// False if the subscripts plainly differ.
  bool addSubscripts(const Reference& first, const Reference& second) {
    for (std::size_t axis = 0; axis < first.subscripts->size(); ++axis) {
      const Polynomial& one = (*first.subscripts)[axis];
      const Polynomial& other = (*second.subscripts)[axis];
      if (!isUsable(one) || !isUsable(other))
        continue;
      if (axis + 1 == first.subscripts->size() && (first.width > 1 || second.width > 1)) {
        inequalities_.push_back(difference(other + Polynomial(second.width - 1), one));
        inequalities_.push_back(difference(Polynomial() - other, Polynomial(1 - first.width) - one));
        continue;
      }
      if (relation_.earlierIn && one == other && determinesIteration(one))
        return false;
      equalities_.push_back(difference(other, one));
      if (!hasIntegerSolution(equalities_.back()))
        return false;
    }
    return true;
  }

  static bool hasIntegerSolution(const Row& equality) {
    std::int64_t divisor = 0;
    for (const auto& [unknown, coefficient] : equality.coefficients)
      divisor = std::gcd(divisor, coefficient);
    return divisor == 0 ? equality.constant == 0 : equality.constant % divisor == 0;
  }

  /// The common case, which needs no solver: a subscript that changes with the loop and with nothing else.
  bool determinesIteration(const Polynomial& subscript) {
    const std::optional<Polynomial> slope = subscript.coefficientOf(relation_.earlierIn);
    return slope && !slope->isZero() && slope->asConstant() &&
           behaviourOf(subscript.withoutTermsUsing({relation_.earlierIn}).toExpr()) == Behaviour::Shared;
  }

  void addConstraints(const std::vector<Polynomial>& constraints, Side side) {
    for (const Polynomial& constraint : constraints)
      if (isUsable(constraint))
        inequalities_.push_back(rowOf(constraint, side));
  }

  /// False if the other access needs the opposite.
  bool addCondition(const Expr& condition, Side side) {
    const bool isShared = behaviourOf(condition) == Behaviour::Shared;
    if (isShared && contains(sharedConditions_, negation(condition)))
      return false;
    if (isShared)
      sharedConditions_.push_back(condition);
    if (const auto constraints = forms_.constraintsOf(condition))
      addConstraints(*constraints, side);
    else if (!isShared)
      isComplete_ = false;
    return true;
  }

  bool addDomain(const Frame* innermost, Side side) {
    for (const Frame* frame : pathTo(innermost)) {
      if (frame->kind == Frame::Kind::Counted)
        addConstraints(IndexForms::constraintsOf(frame->var, frame->begin, frame->end), side);
      else if (frame->kind != Frame::Kind::Condition)
        isComplete_ = false;
      else if (!std::ranges::all_of(conjunctsOf(frame->condition),
                                    [&](const Expr& conjunct) { return addCondition(conjunct, side); }))
        return false;
    }
    return true;
  }

  std::vector<std::int64_t> dense(const Row& row) const {
    std::vector<std::int64_t> coefficients(unknowns_.size() + 1);
    for (const auto& [unknown, coefficient] : row.coefficients)
      coefficients[unknown] = coefficient;
    coefficients.back() = row.constant;
    return coefficients;
  }

  std::optional<Conflict> sample(const std::vector<Row>& wishes) const {
    namespace presburger = mlir::presburger;
    presburger::IntegerPolyhedron set(presburger::PresburgerSpace::getSetSpace(unknowns_.size()));
    for (const Row& row : equalities_)
      set.addEquality(llvm::ArrayRef<std::int64_t>(dense(row)));
    for (const std::vector<Row>* rows : {&inequalities_, &wishes})
      for (const Row& row : *rows)
        set.addInequality(llvm::ArrayRef<std::int64_t>(dense(row)));
    const auto point = set.isEmptyByGCDTest() ? std::nullopt : set.findIntegerSample();
    if (!point)
      return std::nullopt;
    Conflict conflict{isComplete_ && !dividesCounter_, false, {}, {}};
    for (std::size_t position = 0; position < unknowns_.size(); ++position) {
      const Unknown& unknown = unknowns_[position];
      const Var* variable = unknown.atoms[0].as<Var>();
      if (unknown.atoms.size() != 1 || abs((*point)[position]) > std::numeric_limits<std::int32_t>::max())
        continue;
      const auto number = static_cast<std::int64_t>((*point)[position]);
      if (const Expr plain = withoutCasts(unknown.atoms[0]); plain.as<Var>() != nullptr && setup_.isUniform(plain))
        conflict.parameters.emplace_back(*plain.as<Var>(), number);
      if (variable == nullptr || !forms_.isLoop(*variable))
        continue;
      const Expr value = indexConstant(number);
      if (unknown.side != Side::Second)
        conflict.first[*variable] = value;
      if (unknown.side != Side::First)
        conflict.second[*variable] = value;
    }
    return conflict;
  }

  const Accesses& accesses_;
  const Setup& setup_;
  IndexForms& forms_;
  const Relation& relation_;
  std::unordered_map<Var, Behaviour> behaviours_;
  int depth_ = 0;
  std::vector<Unknown> unknowns_;
  std::vector<Row> equalities_, inequalities_;
  std::vector<Expr> sharedConditions_;
  std::vector<Row> roundsDown_; ///< With these, the facts about each division are exact.
  bool isComplete_ = true;      ///< Nothing had to be left out.
  bool dividesCounter_ = false;
};

} // namespace

std::optional<Conflict> ConflictFinder::find(const Reference& first, const Reference& second,
                                             const Relation& relation) {
  if (++pairs_ > limits::accessPairs)
    refuseAsTooLarge(location_, limits::accessPairs, "pairs of accesses to compare");
  System system(accesses_, setup_, forms_, relation);
  if (!system.add(first, second))
    return std::nullopt;
  if (++tests_ > limits::dependenceTests)
    refuseAsTooLarge(location_, limits::dependenceTests, "dependence tests");
  return system.solve();
}

} // namespace mdh::analysis
