#include "codegen/schedule/form.h"

#include "codegen/schedule/accesses.h"
#include "codegen/schedule/carrier.h"
#include "codegen/schedule/domain.h"
#include "ir/slice.h"
#include "ir/views.h"
#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

Block liftUpdates(const Hom& hom, const std::vector<Carrier>& carriers) {
  Substitution running;
  for (std::size_t at = 0; at < carriers.size(); ++at)
    for (std::size_t member = 0; hom.results[at].isScan && member <= hom.results[at].followers.size(); ++member)
      running[hom.results[at].components()[member]] = carriers[at].running()[member];
  const Block lifted = replaceStmts(hom.body, [&](const Stmt& stmt) -> std::optional<Block> {
    const auto* update = stmt.as<Update>();
    if (!update)
      return std::nullopt;
    const auto result = std::ranges::find(hom.results, update->result, &Accumulator::var);
    return carriers.at(result - hom.results.begin()).lift(*update);
  });
  return substitute(lifted, running);
}

/// The terms of a scan are computed more than once. If a compiler fused `x * x + y * y < 1` in one place and not in the
/// other, a compaction would leave a gap. So where floats decide anything, their products are multiplied by a one that
/// no compiler sees: fused with that or not, a sum then has the same bits.
Block withFirmDecisions(const Block& body, const Form& form) {
  VarSet scans;
  for (const Reduction& reduction : form.reductions)
    if (reduction.scanLevel > 0)
      scans.insert(reduction.components.front());
  for (const Scatter& scatter : form.scatters)
    if (form.scansBins())
      scans.insert(scatter.reduction.components.front());
  std::unordered_map<Expr, Expr> products;
  bool decides = false;
  forEachNode(scans.empty() ? Block() : updatesOf(body, scans), [&](const Expr& node) {
    if (!node.as<Op>() || !isFloat(node.operand(0).type().scalar))
      return;
    decides = decides || !isFloat(node.type().scalar);
    if (node.is(Op::Mul) || node.is(Op::Div)) // Halving becomes a product.
      products[node] = {};
  });
  const Replacement round = [&](const Expr& node) {
    if (!products.contains(node))
      return Expr();
    const Expr one = cast(node.type().scalar, form.parts / number(1 << 30) + number(1));
    if (!products.at(node))
      products.at(node) = withOperands(node, {rewrite(node.operand(0), round), rewrite(node.operand(1), round)}) * one;
    return products.at(node);
  };
  return decides ? rewrite(body, round) : body;
}

Block initOf(const Hom& hom) {
  Block block;
  for (const Accumulator& result : hom.results)
    for (const Var& component : result.target ? std::vector<Var>() : result.components())
      block.emplace_back(Declare{component, zeroOf(component->type.scalar)});
  return joined(block, hom.init);
}

Block finishOf(const Hom& hom, const std::vector<Carrier>& carriers, const Expr& parts) {
  Block block = initOf(hom);
  const VarSet read = readIn(hom.finish);
  for (std::size_t at = 0; at < carriers.size(); ++at) {
    const auto isRead = [&](const Var& component) { return read.contains(component); };
    if (!hom.results[at].bins)
      carriers[at].conclude(block, std::ranges::any_of(hom.results[at].components(), isRead), parts);
  }
  return withoutDeadCode(joined(block, hom.finish));
}

/// Leaves in `starts` what each scan starts from. A point outside the domain reads nothing.
void addStarts(Form& form, const Hom& hom, const std::vector<Carrier>& carriers, const Expr& isInside) {
  Block inside = initOf(hom);
  VarSet starts;
  for (const Carrier& carrier : carriers) {
    const auto reduction = std::ranges::find(form.reductions, carrier.reduction.components, &Reduction::components);
    if (reduction == form.reductions.end() || reduction->scanLevel == 0)
      continue;
    for (std::size_t at = 0; at < reduction->components.size(); ++at) {
      const Var start = makeVar(reduction->components[at]->name + "_start", reduction->components[at]->type);
      form.start.emplace_back(Declare{start, reduction->identity()[at]});
      inside.emplace_back(Assign{start, carrier.start()[at]});
      reduction->starts.emplace_back(start);
      starts.insert(start);
    }
  }
  form.start = withoutDeadCode(joined(form.start, branch(isInside, inside)), starts);
}

std::vector<Buffer> scratchFor(const Reduction& reduction, const std::string& suffix, const Values& shape) {
  std::vector<Buffer> buffers;
  for (const Var& component : reduction.components)
    buffers.push_back(makeBuffer(
        {.name = component->name + suffix, .element = component->type, .memory = Memory::Temporary, .shape = shape}));
  return buffers;
}

/// Partials lie like the output, so that lanes that suit one suit the other.
void addPartials(Form& form) {
  form.partialOrder = form.dimensionsWhere(false);
  if (!form.outputs.empty())
    sortBy(form.partialOrder,
           [&](std::size_t dimension) { return subscriptUsing(form.outputs.front(), form.dimensions[dimension]); });
  const std::vector<Access> outputs = accessesOf(form.finish.inlined(), form.dimensions);
  moveToBackIf(form.partialOrder, [&](std::size_t dimension) {
    return std::ranges::any_of(outputs, [&](const Access& each) { return each.isStore && each.isUnit(dimension); });
  });
  std::vector<Expr> shape{form.parts};
  for (std::size_t dimension : form.partialOrder)
    shape.push_back(form.dimensions[dimension].extent);
  for (Reduction& reduction : form.reductions) {
    reduction.partials = scratchFor(reduction, "_partial", shape);
    reduction.carried = scratchFor(reduction, "_carried", {shape.begin() + 1, shape.end()});
    if (reduction.scanLevel == 0)
      continue;
    reduction.totals = scratchFor(reduction, "_totals", shape);
    reduction.carriedTotals = scratchFor(reduction, "_carried_totals", {shape.begin() + 1, shape.end()});
  }
  // Copies share no cache line, and a bin's copies do not lie a multiple of 4 KiB apart, which would stall loads.
  for (Scatter& scatter : form.scatters) {
    const Expr pitch = roundUp(scatter.bins.extent, number(64)) + number(16);
    scatter.reduction.partials = scratchFor(scatter.reduction, "_bins", {form.parts, pitch});
    if (!form.scansBins())
      scatter.reduction.carried = scratchFor(scatter.reduction, "_carried", {pitch});
  }
}

} // namespace

int Form::scanLevels() const {
  return reductions.empty() ? 0 : std::ranges::max(reductions, {}, &Reduction::scanLevel).scanLevel;
}

bool Form::hasOrderedReductions() const { return std::ranges::any_of(reductions, &Reduction::isOrdered); }
bool Form::isOrdered() const { return hasOrderedReductions() || std::ranges::any_of(scatters, &Scatter::isOrdered); }
bool Form::scansBins() const { return std::ranges::any_of(scatters, &Scatter::isScan); }

bool Form::isExact() const {
  return std::ranges::all_of(reductions, &Reduction::isExact) &&
         std::ranges::all_of(scatters, &Reduction::isExact, &Scatter::reduction);
}

std::vector<Buffer> Form::scratch() const {
  std::vector<Buffer> all;
  for (const Reduction& reduction : reductions)
    all = joined(joined(all, reduction.partials), reduction.totals);
  for (const Scatter& scatter : scatters)
    all = joined(all, scatter.reduction.partials);
  return all;
}

std::vector<std::pair<Buffer, Buffer>> Form::handovers() const {
  std::vector<std::pair<Buffer, Buffer>> all;
  const auto add = [&](const Reduction& reduction) {
    for (std::size_t at = 0; at < reduction.carried.size(); ++at)
      all.emplace_back(reduction.carried[at], reduction.partials[at]);
    for (std::size_t at = 0; at < reduction.carriedTotals.size(); ++at)
      all.emplace_back(reduction.carriedTotals[at], reduction.totals[at]);
  };
  std::ranges::for_each(reductions, add);
  std::ranges::for_each(scatters, add, &Scatter::reduction);
  return all;
}

std::vector<std::pair<Var, Expr>> Form::wholeValues() const {
  std::vector<std::pair<Var, Expr>> values{{role, number(0)}};
  for (const PieceAxis& axis : axes) {
    values.emplace_back(axis.count, axis.whole);
    if (axis.first)
      values.emplace_back(axis.first, number(0));
  }
  return values;
}

Block Form::bodyWithOperators() const {
  return replaceStmts(body.inlined(), [&](const Stmt& stmt) -> std::optional<Block> {
    const auto* update = stmt.as<Update>();
    if (!update)
      return std::nullopt;
    Block block{stmt};
    const auto addOperator = [&](const Reduction& reduction) {
      const Values terms = termsOf(*update);
      if (reduction.user && reduction.components.front() == update->result)
        reduction.user->apply(terms, terms, block);
    };
    std::ranges::for_each(reductions, addOperator);
    std::ranges::for_each(scatters, addOperator, &Scatter::reduction);
    return block;
  });
}

Block Form::allCode() const { return joined(joined(start, bodyWithOperators()), finish.inlined()); }

std::vector<std::size_t> Form::dimensionsWhere(bool reduced) const {
  std::vector<std::size_t> found;
  for (std::size_t at = 0; at < dimensions.size(); ++at)
    if (dimensions[at].reduced == reduced)
      found.push_back(at);
  return found;
}

Expr Form::pointsOf(const std::vector<std::size_t>& positions) const {
  Expr count = number(1);
  for (std::size_t at : positions)
    count = count * dimensions[at].extent;
  return count;
}

std::vector<Expr> Form::partialSubscripts(const Expr& part) const {
  std::vector<Expr> subscripts{part};
  for (std::size_t dimension : partialOrder)
    subscripts.emplace_back(dimensions[dimension].index);
  return subscripts;
}

Form formOf(const Hom& source) {
  Form form;
  Hom hom = source;
  form.axes = openAxes(hom);
  form.role = indexVar("role");
  hom = straightenBands(hom);
  form.dimensions = hom.dimensions;
  form.constraints = hom.constraints;
  form.parts = indexVar("parts");
  const std::vector<int> levels = scanLevelsOf(hom).value_or(std::vector<int>());
  std::vector<Carrier> carriers;
  VarSet components;
  std::vector<Buffer> scannedBins;
  for (const Accumulator& result : hom.results) {
    const Carrier& carrier = carriers.emplace_back(result, hom.init);
    components.insert(carrier.reduction.components.begin(), carrier.reduction.components.end());
    if (result.bins) {
      Scatter& scatter = form.scatters.emplace_back(
          Scatter{carrier.reduction, *result.bins, {}, result.writesOnlyChanges, result.isScan});
      for (const Element& target : result.targets())
        scatter.targets.push_back(load(target.buffer, target.subscripts));
      if (result.isScan)
        scannedBins.push_back(result.target->buffer);
      continue;
    }
    form.reductions.push_back(carrier.reduction);
    form.reductions.back().scanLevel = levels.at(carriers.size() - 1);
    if (carrier.sawNumber)
      form.reductions.push_back(*carrier.sawNumber);
  }
  addStarts(form, hom, carriers, isFinished(hom));
  VarSet offsets;
  for (const PieceAxis& axis : form.axes)
    offsets.insert(axis.first);
  form.body = confine(
      extractOperands(withFirmDecisions(liftUpdates(hom, carriers), form), hom.dimensions, components, scannedBins),
      hom, offsets);
  // Nothing is reused across a reduced dimension here, so the operands of `finish` are judged without them.
  std::vector<Dimension> concatenated = hom.dimensions;
  std::erase_if(concatenated, [](const Dimension& dimension) { return dimension.reduced; });
  form.finish = extractOperands(branch(isFinished(hom), finishOf(hom, carriers, form.parts)), concatenated, components);
  form.foldsInPlace = hom.finish.empty() && form.scanLevels() == 0 &&
                      std::ranges::all_of(hom.results, [](const Accumulator& each) { return each.target.has_value(); });
  form.bodyStores = !form.scatters.empty() || anyStmt(hom.body, [](const Stmt& stmt) {
    return stmt.as<Store>() && stmt.as<Store>()->buffer->memory != Memory::Private;
  });
  for (const View& view : outputViews(hom))
    if (const Expr element = load(view.element.buffer, view.element.subscripts);
        view.affine && !usesAny(element, reducedIndicesOf(hom)))
      form.outputs.push_back(element);
  addPartials(form);
  return form;
}

} // namespace mdh::codegen
