#include "ir/views.h"

#include "ir/polynomial.h"
#include "ir/syntax.h"
#include "ir/typing.h"

#include <algorithm>
#include <array>

namespace mdh::ir {
namespace {

/// Collects the distinct views of one hom.
class ViewList {
public:
  explicit ViewList(const Hom& hom) : hom_(hom), varying_(variablesOf(hom)) {}

  void add(const Buffer& buffer, const std::vector<Expr>& subscripts) {
    if (buffer->memory != Memory::Argument && buffer->memory != Memory::Temporary)
      return;
    if (!seen_.insert(Expr(Load{buffer}, buffer->element, subscripts)).second)
      return;
    const bool affine = std::ranges::all_of(
        subscripts, [&](const Expr& subscript) { return isAffine(subscript, hom_.dimensions, varying_); });
    views_.push_back({{buffer, subscripts}, affine});
  }

  std::vector<View> take() { return std::move(views_); }

private:
  const Hom& hom_;
  VarSet varying_;
  std::unordered_set<Expr> seen_;
  std::vector<View> views_;
};

VarSet indicesOf(const std::vector<Dimension>& dimensions, bool reduced) {
  VarSet indices;
  for (const Dimension& dimension : dimensions)
    if (dimension.reduced == reduced)
      indices.insert(dimension.index);
  return indices;
}

bool viewUses(const View& view, const VarSet& variables) {
  return std::ranges::any_of(view.element.subscripts,
                             [&](const Expr& subscript) { return usesAny(subscript, variables); });
}

/// Whether two views walk through one buffer side by side, and a subscript that moves keeps them apart.
bool areNeighbours(const View& lhs, const View& rhs, const VarSet& indices) {
  if (!lhs.affine || !rhs.affine || lhs.element.buffer != rhs.element.buffer)
    return false;
  bool apart = false;
  for (std::size_t axis = 0; axis < lhs.element.subscripts.size(); ++axis) {
    const Polynomial distance = Polynomial(lhs.element.subscripts[axis]) - Polynomial(rhs.element.subscripts[axis]);
    if (distance.withoutTermsUsing(indices) != distance)
      return false;
    apart = apart || (!distance.isZero() && usesAny(lhs.element.subscripts[axis], indices));
  }
  return apart;
}

bool hasNeighbours(const std::vector<View>& views, const VarSet& indices) {
  for (std::size_t first = 0; first < views.size(); ++first)
    for (std::size_t second = first + 1; second < views.size(); ++second)
      if (areNeighbours(views[first], views[second], indices))
        return true;
  return false;
}

/// Whether some concatenated dimension moves one view and leaves another where it is, so that tiles reuse elements.
bool hasReuse(const std::vector<View>& views, const VarSet& concatenated) {
  return std::ranges::any_of(concatenated, [&](const Var& index) {
    const auto moves = [&](const View& view) { return viewUses(view, {index}); };
    return std::ranges::any_of(views, moves) && !std::ranges::all_of(views, moves);
  });
}

/// Whether it is a load, variable or constant, perhaps converted.
bool isLeaf(const Expr& expr) {
  return expr.is(Op::Cast) ? isLeaf(expr.operand(0)) : expr.as<Op>() == nullptr && expr.as<Call>() == nullptr;
}

/// What a body of one statement stores or combines.
Expr soleValueOf(const Block& body) {
  const auto counts = [](const Stmt& stmt) { return stmt.as<Comment>() == nullptr; };
  if (std::ranges::count_if(body, counts) != 1)
    return {};
  const Stmt& stmt = *std::ranges::find_if(body, counts);
  if (const auto* update = stmt.as<Update>())
    return update->term;
  return stmt.as<Store>() != nullptr ? stmt.as<Store>()->value : Expr();
}

/// The operator of the reduced dimensions: a tuple where the results differ in theirs.
std::string reductionOf(const Hom& hom) {
  if (hom.results.empty())
    return "_";
  std::string first = operatorOf(hom.results[0]);
  if (std::ranges::all_of(hom.results, [&](const Accumulator& result) { return operatorOf(result) == first; }))
    return first;
  std::string tuple;
  for (const Accumulator& result : hom.results)
    tuple.append(tuple.empty() ? "(" : ", ").append(operatorOf(result));
  return tuple + ")";
}

} // namespace

VarSet variablesOf(const Hom& hom) {
  VarSet variables;
  for (const Dimension& dimension : hom.dimensions)
    variables.insert(dimension.index);
  for (const Accumulator& result : hom.results) {
    variables.insert(result.var);
    variables.insert(result.followers.begin(), result.followers.end());
    if (result.bins)
      variables.insert(result.bins->index);
  }
  for (const Block* block : {&hom.init, &hom.body, &hom.finish})
    variables.merge(declaredIn(*block));
  return variables;
}

bool isAffine(const Expr& expr, const std::vector<Dimension>& dimensions, const VarSet& varying) {
  const auto isIndex = [&](const Expr& atom) {
    const Var* variable = atom.as<Var>();
    return variable != nullptr &&
           std::ranges::any_of(dimensions, [&](const Dimension& dimension) { return dimension.index == *variable; });
  };
  const auto isAllowed = [&](const Expr& atom) { return isIndex(atom) || !usesAny(atom, varying); };
  if (readsMemory(expr))
    return false;
  const Polynomial polynomial(expr);
  return std::ranges::all_of(polynomial.terms(), [&](const Polynomial::Term& term) {
    return std::ranges::count_if(term.atoms, isIndex) <= 1 && std::ranges::all_of(term.atoms, isAllowed);
  });
}

std::vector<View> inputViews(const Hom& hom) {
  ViewList views(hom);
  for (const Block* block : {&hom.init, &hom.body, &hom.finish})
    forEachNode(*block, [&](const Expr& node) {
      if (const auto* access = node.as<Load>())
        views.add(access->buffer, node.operands());
    });
  return views.take();
}

std::vector<View> outputViews(const Hom& hom) {
  ViewList views(hom);
  for (const Accumulator& result : hom.results)
    for (const Element& target : result.targets())
      views.add(target.buffer, target.subscripts);
  for (const Block* block : {&hom.body, &hom.finish})
    forEachStmt(*block, [&](const Stmt& stmt) {
      if (const auto* store = stmt.as<Store>())
        views.add(store->buffer, store->subscripts);
    });
  return views.take();
}

Footprint footprintOf(const Element& element, const std::vector<Dimension>& dimensions, Footprint::Use use,
                      const Expr& when) {
  Footprint footprint{.buffer = element.buffer, .use = use};
  const Polynomial position(flatIndex(element.buffer, element.subscripts));
  Expr condition = when ? when : boolConstant(true);
  VarSet indices;
  for (const Dimension& dimension : dimensions) {
    const std::optional<Polynomial> stride = position.coefficientOf(dimension.index);
    MDH_CHECK(stride, "the access to ", element.buffer->name, " is not affine in ", dimension.index->name);
    if (stride->isZero()) // It takes no step, but without points there is no access.
      condition = both(condition, less(indexConstant(0), dimension.extent));
    else
      footprint.steps.push_back({dimension.extent, stride->toExpr()});
    indices.insert(dimension.index);
  }
  footprint.when = asInteger(condition) == 1 ? Expr() : condition;
  footprint.first = position.withoutTermsUsing(indices).toExpr();
  return footprint;
}

bool hasWrittenFootprint(const Nest& nest, const Buffer& buffer) {
  return std::ranges::any_of(nest.footprints, [&](const Footprint& footprint) {
    return footprint.buffer == buffer && footprint.use != Footprint::Use::Read;
  });
}

Category categoryOf(const Hom& hom) {
  if (std::ranges::any_of(hom.results, [](const Accumulator& result) { return result.bins.has_value(); }))
    return Category::Scatter;
  if (std::ranges::any_of(hom.results, &Accumulator::isScan))
    return Category::Scan;
  const VarSet concatenated = indicesOf(hom.dimensions, false);
  const VarSet reduced = indicesOf(hom.dimensions, true);
  std::vector<View> views = inputViews(hom);
  if (reduced.empty())
    return hasNeighbours(views, concatenated) ? Category::Stencil : Category::Elementwise;

  std::erase_if(views, [&](const View& view) { return !viewUses(view, reduced); });
  const auto slides = [&](const View& view) {
    return view.affine && std::ranges::any_of(view.element.subscripts, [&](const Expr& subscript) {
             return usesAny(subscript, reduced) && usesAny(subscript, concatenated);
           });
  };
  if (std::ranges::any_of(views, slides))
    return std::ranges::all_of(views, slides) ? Category::Pooling : Category::Convolution;
  return hasReuse(views, concatenated) ? Category::Contraction : Category::Reduction;
}

std::string_view nameOf(Category category) {
  constexpr std::array<std::string_view, 8> names{"elementwise", "stencil",     "reduction", "pooling",
                                                  "convolution", "contraction", "scan",      "scatter"};
  return names[static_cast<std::size_t>(category)];
}

std::string_view scalarFunctionOf(const Hom& hom) {
  Expr value = soleValueOf(hom.body);
  if (!value)
    return "f";
  while (value.is(Op::Cast))
    value = value.operand(0);
  if (isLeaf(value))
    return value.as<Load>() != nullptr ? "id" : "f";
  if (!std::ranges::all_of(value.operands(), isLeaf) || value.is(Op::Select))
    return "f";
  return value.as<Call>() != nullptr ? value.as<Call>()->function->name : spellingOf(*value.as<Op>());
}

std::string operatorOf(const Accumulator& result) {
  const std::string op = result.user ? syntax::spellName(result.user->name) : std::string(spellingOf(result.op));
  return result.isScan ? "scan(" + op + ")" : op;
}

std::string summaryOf(const Hom& hom) {
  std::string operators;
  for (const Dimension& dimension : hom.dimensions)
    operators.append(operators.empty() ? "" : ", ").append(dimension.reduced ? reductionOf(hom) : "++");
  return "md_hom(" + std::string(scalarFunctionOf(hom)) + ", (" + operators + "))";
}

} // namespace mdh::ir
