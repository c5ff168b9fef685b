#include "codegen/mlir/stages.h"

#include "codegen/mlir/exits.h"
#include "codegen/mlir/results.h"
#include "codegen/schedule/domain.h"
#include "codegen/schedule/loop_totals.h"
#include "ir/polynomial.h"
#include "ir/slice.h"
#include "ir/views.h"

#include <algorithm>

namespace mdh::codegen::mlir {
namespace {

using namespace ir;
using Dimensions = std::vector<Dimension>;

/// A shorter loop that only computes a value stays within its operation.
constexpr std::int64_t fewestTrips = 8;

/// Whether a subscript that all accesses to a stored array share tells the iterations apart.
bool areIterationsApart(const For& loop) {
  VarSet inner = declaredIn(loop.body);
  std::vector<Expr> stored, accessed;
  std::unordered_set<Buffer> own;
  forEachStmt(loop.body, [&](const Stmt& stmt) {
    if (const auto* array = stmt.as<Allocate>())
      own.insert(array->buffer);
    if (const auto* store = stmt.as<Store>(); store != nullptr && !own.contains(store->buffer))
      accessed.push_back(stored.emplace_back(load(store->buffer, store->subscripts)));
  });
  forEachNode(loop.body, [&](const Expr& node) {
    if (node.as<Load>() != nullptr)
      accessed.push_back(node);
  });
  return std::ranges::all_of(stored, [&](const Expr& element) {
    const Buffer& buffer = element.as<Load>()->buffer;
    for (std::size_t axis = 0; axis < buffer->rank() && buffer->memory != Memory::Private; ++axis) {
      const Expr& subscript = element.operand(axis);
      const std::optional<Polynomial> slope = Polynomial(subscript).coefficientOf(loop.var);
      if (slope && slope->asConstant().value_or(0) != 0 && !usesAny(subscript, inner) && !readsMemory(subscript) &&
          std::ranges::all_of(accessed, [&](const Expr& other) {
            const Buffer& theirs = other.as<Load>()->buffer;
            return theirs == buffer ? other.operand(axis) == subscript : !mayAlias(theirs, buffer);
          }))
        return true;
    }
    return false;
  });
}

/// Cuts blocks into stages, which still share variables.
class Splitter {
public:
  explicit Splitter(const Hom& hom) : varying_(variablesOf(hom)) {}

  void split(const Dimensions& dimensions, const Expr& domain, const Block& block, bool mayCut) {
    Block pending;
    const auto flush = [&] {
      if (!pending.empty())
        stages.push_back({dimensions, branch(domain, std::exchange(pending, {}))});
    };
    for (const Stmt& stmt : withPositionsInlined(dimensions, block)) {
      if (!mayCut || !isCut(stmt, dimensions, block.size() == 1)) {
        noteOwner(stmt, dimensions);
        pending.push_back(stmt);
        continue;
      }
      flush();
      if (const auto* test = stmt.as<If>()) {
        split(dimensions, both(domain, test->condition), test->then, true);
        split(dimensions, both(domain, negation(test->condition)), test->otherwise, true);
      } else {
        lift(dimensions, domain, *stmt.as<For>());
      }
    }
    flush();
  }

  std::vector<Stage> stages;
  /// Each variable and private array at the top of a stage, with the dimensions for whose points it exists.
  std::vector<std::pair<Var, Dimensions>> variables;
  std::vector<std::pair<Buffer, Dimensions>> arrays;

private:
  bool isUniform(const Expr& expr) const { return isSpeculatable(expr) && !usesAny(expr, varying_); }

  bool followsFromPosition(const Expr& expr, const Dimensions& dimensions) const {
    return isSpeculatable(expr) && !anyNode(expr, [&](const Expr& node) {
             const Var* variable = node.as<Var>();
             return variable != nullptr && varying_.contains(*variable) &&
                    std::ranges::count(dimensions, *variable, &Dimension::index) == 0;
           });
  }

  /// Such a value is cheaper to compute again than to carry, and may make a subscript affine.
  Block withPositionsInlined(const Dimensions& dimensions, const Block& block) {
    Block out;
    for (const Stmt& original : block) {
      const Stmt stmt = substitute(Block{original}, positions_).front();
      if (const auto* let = stmt.as<Let>(); let != nullptr && followsFromPosition(let->value, dimensions))
        positions_[let->var] = let->value;
      else if (stmt.as<Comment>() == nullptr)
        out.push_back(mapParts(stmt, std::identity(),
                               [&](const Block& inner) { return withPositionsInlined(dimensions, inner); }));
    }
    return out;
  }

  bool isCut(const Stmt& stmt, const Dimensions& dimensions, bool isAlone) const {
    if (const auto* test = stmt.as<If>())
      return followsFromPosition(test->condition, dimensions) &&
             std::ranges::any_of(joined(test->then, test->otherwise),
                                 [&](const Stmt& inner) { return isCut(inner, dimensions, false); });
    const auto* loop = stmt.as<For>();
    if (loop == nullptr || !isUniform(loop->begin) || !isUniform(loop->end) || !asInteger(loop->step))
      return false;
    // Within a reduction, a cut would need a temporary with an element for each term.
    const bool gains = asInteger(loop->end - loop->begin).value_or(fewestTrips) >= fewestTrips &&
                       (isAlone || std::ranges::none_of(dimensions, &Dimension::reduced));
    return (gains || anyStmt(loop->body, isSharedStore)) && totalsOf(loop->body) && areIterationsApart(*loop);
  }

  void lift(Dimensions dimensions, const Expr& domain, const For& loop) {
    const Var index = indexVar(loop.var->name);
    varying_.insert(index);
    const bool reduces = !totalsOf(loop.body).value_or(LoopTotals()).totals.empty();
    dimensions.push_back({index, divideUp(maxOf(loop.end - loop.begin, number(0)), loop.step), reduces});
    split(dimensions, domain, substitute(loop.body, {{loop.var, loop.begin + loop.step * index}}), true);
  }

  void noteOwner(const Stmt& stmt, const Dimensions& dimensions) {
    if (const auto* let = stmt.as<Let>())
      variables.emplace_back(let->var, dimensions);
    else if (const auto* declare = stmt.as<Declare>())
      variables.emplace_back(declare->var, dimensions);
    else if (const auto* array = stmt.as<Allocate>())
      arrays.emplace_back(array->buffer, dimensions);
  }

  VarSet varying_;
  Substitution positions_;
};

bool mentions(const Block& block, const Var& variable) {
  return readIn(block).contains(variable) || declaredIn(block).contains(variable) ||
         assignedIn(block).contains(variable);
}

bool mentions(const Block& block, const Buffer& array) {
  const auto storesOrAllocates = [&](const Stmt& stmt) {
    return (stmt.as<Store>() && stmt.as<Store>()->buffer == array) ||
           (stmt.as<Allocate>() && stmt.as<Allocate>()->buffer == array);
  };
  return anyStmt(block, storesOrAllocates) ||
         anyNode(block, [&](const Expr& node) { return node.as<Load>() && node.as<Load>()->buffer == array; });
}

/// Moves what several stages share into memory.
class Carrier {
public:
  explicit Carrier(StagedHom& staged) : staged_(staged) {}

  template <class T> bool isShared(const T& entity) const {
    return std::ranges::count_if(staged_.stages, [&](const Stage& stage) { return mentions(stage.body, entity); }) > 1;
  }

  Expr newHome(const Var& variable, const Dimensions& dimensions) {
    return load(addTemporary(variable->name, variable->type, dimensions, {}), indicesOf(dimensions));
  }

  void move(const Var& variable, const Expr& home) {
    staged_.homes.push_back(home);
    const auto asStore = [&](const Stmt& stmt) -> std::optional<Block> {
      const auto valueIn = [&](const auto* definition) {
        return definition != nullptr && definition->var == variable ? definition->value : Expr();
      };
      for (const Expr& value : {valueIn(stmt.as<Let>()), valueIn(stmt.as<Declare>()), valueIn(stmt.as<Assign>())})
        if (value)
          return Block{Store{home.as<Load>()->buffer, home.operands(), value}};
      return std::nullopt;
    };
    for (Stage& stage : staged_.stages)
      stage.body = substitute(replaceStmts(stage.body, asStore), {{variable, home}});
  }

  void move(const Buffer& array, const Dimensions& dimensions) {
    const Buffer temporary = addTemporary(array->name, array->element, dimensions, array->shape);
    const Replacement redirect = [&](const Expr& node) {
      if (node.as<Load>() == nullptr || node.as<Load>()->buffer != array)
        return Expr();
      std::vector<Expr> subscripts = indicesOf(dimensions);
      for (const Expr& subscript : node.operands())
        subscripts.push_back(rewrite(subscript, redirect));
      return load(temporary, subscripts);
    };
    for (Stage& stage : staged_.stages)
      stage.body = replaceStmts(rewrite(stage.body, redirect), [&](const Stmt& stmt) -> std::optional<Block> {
        if (const auto* store = stmt.as<Store>(); store != nullptr && store->buffer == array)
          return Block{Store{temporary, joined(indicesOf(dimensions), store->subscripts), store->value}};
        return stmt.as<Allocate>() && stmt.as<Allocate>()->buffer == array ? std::optional(Block()) : std::nullopt;
      });
  }

private:
  static std::vector<Expr> indicesOf(const Dimensions& dimensions) {
    std::vector<Expr> indices;
    for (const Dimension& dimension : dimensions)
      indices.emplace_back(dimension.index);
    return indices;
  }

  Buffer addTemporary(const std::string& name, Type element, const Dimensions& dimensions,
                      const std::vector<Expr>& innerShape) {
    std::vector<Expr> shape;
    for (const Dimension& dimension : dimensions)
      shape.push_back(dimension.extent);
    return staged_.temporaries.emplace_back(makeBuffer(
        {.name = name, .element = element, .memory = Memory::Temporary, .shape = joined(shape, innerShape)}));
  }

  StagedHom& staged_;
};

/// An operation on an empty box does nothing anyway.
Expr withoutTestsOfExtents(const Expr& condition, const Dimensions& dimensions) {
  if (condition.is(Op::And))
    return both(withoutTestsOfExtents(condition.operand(0), dimensions),
                withoutTestsOfExtents(condition.operand(1), dimensions));
  const auto isTested = [&](const Dimension& dimension) { return condition == less(number(0), dimension.extent); };
  return std::ranges::any_of(dimensions, isTested) ? boolConstant(true) : condition;
}

} // namespace

Result<StagedHom> stagesOf(const Hom& original) {
  for (const Accumulator& result : original.results) {
    const std::string name = "'" + (result.target ? result.target->buffer->name : result.var->name) + "'";
    if (result.bins)
      return Error{name + " is a scatter, in which the data choose the element that is updated"};
    if (result.isScan)
      return Error{name + " is a scan, in which each iteration needs the running value of those before it"};
  }
  const auto [hom, carried, homes] = withPlainResults(original);
  Dimensions concatenated = hom.dimensions;
  std::erase_if(concatenated, [](const Dimension& dimension) { return dimension.reduced; });

  Hom withResults = hom;
  for (const Var& variable : carried)
    withResults.results.push_back({.var = variable});
  Expr isInside = boolConstant(true);
  for (const Expr& constraint : hom.constraints)
    isInside = both(isInside, constraint);
  Splitter splitter(withResults);
  splitter.split(concatenated, isFinished(hom), hom.init, true);
  // Stages would change the order of the terms.
  splitter.split(hom.dimensions, isInside, hom.body, concatenated.size() == hom.dimensions.size());
  splitter.split(concatenated, isFinished(hom), hom.finish, true);

  StagedHom staged{.when = hom.when ? hom.when : boolConstant(true), .stages = splitter.stages};
  Carrier carrier(staged);
  for (const Var& variable : carried)
    carrier.move(variable, homes.contains(variable) ? homes.at(variable) : carrier.newHome(variable, concatenated));
  for (const auto& [variable, dimensions] : splitter.variables)
    if (carrier.isShared(variable))
      carrier.move(variable, carrier.newHome(variable, dimensions));
  for (const auto& [array, dimensions] : splitter.arrays)
    if (carrier.isShared(array))
      carrier.move(array, dimensions);
  for (Stage& stage : staged.stages)
    stage.body = withoutExits(withoutDeadCode(stage.body));
  std::erase_if(staged.stages, [](const Stage& stage) {
    return stage.body.empty() ||
           std::ranges::any_of(stage.dimensions, [](const Dimension& one) { return isNumber(one.extent, 0); });
  });
  if (staged.stages.size() == 1)
    staged.when = withoutTestsOfExtents(staged.when, staged.stages.front().dimensions);
  return staged;
}

bool mayAlias(const Buffer& first, const Buffer& second) {
  return first == second ||
         (first->memory == Memory::Argument && second->memory == Memory::Argument && first->name == second->name);
}

} // namespace mdh::codegen::mlir
