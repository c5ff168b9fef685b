// The homs that run before and after one whose reduced dimensions are cut into parts.
#include "codegen/schedule/form.h"
#include "ir/slice.h"

namespace mdh::codegen {
namespace {

using namespace ir;

/// Replaces each copy of a bin by what the target held before that copy's terms.
Block offsetCopies(const Scatter& scatter, const Var& bin, const Expr& parts) {
  const Reduction& reduction = scatter.reduction;
  const Var part = indexVar("part");
  const Values copies = elementsOf(reduction.partials, {part, bin});
  Block step;
  Values totals;
  for (const Expr& copy : copies)
    totals.push_back(named(step, "total", copy));
  append(step, storeAll(copies, reduction.lifted(scatter.targetsAt(bin))));
  append(step, branch(negation(reduction.isIdentity(totals)), scatter.mergeIntoTargets(bin, totals)));
  return {countTo(part, parts, std::move(step), false)};
}

Block assignAll(const std::vector<Var>& variables, const Values& values) {
  Block block;
  for (std::size_t at = 0; at < variables.size(); ++at)
    block.emplace_back(Assign{variables[at], values[at]});
  return block;
}

/// Declares the totals of a reduction, with those of earlier pieces in front. They then stand for its components.
Values resume(const Form& form, const Reduction& reduction, const Values& carried, const Expr& exists, Block& block,
              Substitution& totals) {
  std::vector<Var> variables;
  for (const Var& component : reduction.components) {
    variables.push_back(makeVar(component->name + "_total", component->type));
    block.emplace_back(Declare{variables.back(), component});
    totals[component] = variables.back();
  }
  append(block, branch(both(hasFlag(form.role, PieceFlag::Resumes), exists),
                       reduction.merge(carried, {reduction.components.begin(), reduction.components.end()},
                                       [&](const Values& merged) { return assignAll(variables, merged); })));
  return {variables.begin(), variables.end()};
}

/// Hands over what the terms of a scan come to, without its start.
Block handOverTotals(const Form& form, const Reduction& scan, const Values& point) {
  const Values carried = elementsOf(scan.carriedTotals, point);
  const Var part = indexVar("part");
  Block block = branch(negation(hasFlag(form.role, PieceFlag::Resumes)), storeAll(carried, scan.identity()));
  block.emplace_back(countTo(part, form.parts,
                             mergeInto(scan, carried, elementsOf(scan.totals, form.partialSubscripts(part))), false));
  return block;
}

Form mergeOfBins(const Form& form) {
  Expr most = form.scatters.front().bins.extent;
  for (const Scatter& scatter : form.scatters)
    most = most == scatter.bins.extent ? most : maxOf(most, scatter.bins.extent);
  const Var bin = indexVar("bin"), part = indexVar("part");
  Form result;
  result.dimensions = {{bin, most, false}};
  result.partialOrder = {0};
  result.bodyStores = form.scansBins();
  for (const Scatter& scatter : form.scatters) {
    const Reduction& reduction = scatter.reduction;
    const Expr exists = scatter.bins.extent == most ? boolConstant(true) : less(bin, scatter.bins.extent);
    if (form.scansBins()) {
      append(result.body.block, branch(exists, offsetCopies(scatter, bin, form.parts)));
      continue;
    }
    result.reductions.push_back(reduction);
    append(result.body.block, branch(exists, {updateOf(reduction, elementsOf(reduction.partials, {part, bin}))}));
    const Values carried = elementsOf(reduction.carried, {bin});
    Substitution unused;
    const Values total = resume(form, reduction, carried, exists, result.finish.block, unused);
    append(result.finish.block,
           branch(hasFlag(form.role, PieceFlag::Keeps), branch(exists, storeAll(carried, total)),
                  branch(negation(reduction.isIdentity(total)), scatter.mergeIntoTargets(bin, total))));
  }
  if (!form.scansBins())
    result.dimensions.push_back({part, form.parts, true});
  return result;
}

/// The same operands, so that the same schedule fits.
Form sliced(const Form& form, const VarSet& results) {
  Form slice = form;
  slice.body.block = updatesOf(form.body.block, results);
  slice.finish = {};
  slice.outputs.clear();
  slice.bodyStores = !form.scatters.empty();
  return slice;
}

} // namespace

std::optional<Form> recompositionOf(const Form& form) {
  if (!form.scatters.empty())
    return mergeOfBins(form);
  if (form.dimensionsWhere(true).empty() || (form.finish.block.empty() && form.scanLevels() == 0))
    return std::nullopt;
  Form result;
  for (std::size_t dimension : form.partialOrder) {
    result.partialOrder.push_back(result.dimensions.size());
    result.dimensions.push_back(form.dimensions[dimension]);
  }
  const Var part = indexVar("part");
  Values point;
  for (const Dimension& dimension : result.dimensions)
    point.emplace_back(dimension.index);
  Block body, finish, handOver;
  Substitution totals;
  for (const Reduction& reduction : form.reductions) {
    const Values carried = elementsOf(reduction.carried, point);
    if (reduction.scanLevel == 0) {
      result.reductions.push_back(reduction);
      body.emplace_back(updateOf(reduction, elementsOf(reduction.partials, form.partialSubscripts(part))));
      append(handOver, storeAll(carried, resume(form, reduction, carried, boolConstant(true), finish, totals)));
      continue;
    }
    Values ends = elementsOf(reduction.partials, form.partialSubscripts(form.parts - number(1)));
    for (std::size_t at = 0; at < ends.size(); ++at) // A scan ends as its last part does.
      totals[reduction.components[at]] = ends[at] = select(isSet(form.parts), ends[at], reduction.identity()[at]);
    append(handOver, branch(negation(hasFlag(form.role, PieceFlag::OnlyTotals)), storeAll(carried, ends)));
    append(handOver, handOverTotals(form, reduction, point));
  }
  if (form.scanLevels() > 0 && !body.empty())
    body = branch(negation(hasFlag(form.role, PieceFlag::OnlyTotals)), body);
  if (!result.reductions.empty())
    result.dimensions.push_back({part, form.parts, true});
  result.body = extractOperands(body, result.dimensions);
  result.finish.block =
      joined(finish, branch(hasFlag(form.role, PieceFlag::Keeps), handOver, substitute(form.finish.inlined(), totals)));
  return result;
}

std::vector<Form> totalsOf(const Form& form) {
  std::vector<Form> all;
  VarSet results;
  for (const Scatter& scatter : form.scatters)
    results.insert(scatter.reduction.components.front());
  if (form.scansBins()) {
    for (Scatter& scatter : all.emplace_back(sliced(form, results)).scatters)
      scatter.isScan = false;
  }
  for (int level = 1; level <= form.scanLevels(); ++level) {
    std::vector<Reduction> reductions;
    for (Reduction reduction : form.reductions) {
      if (reduction.scanLevel == 0 || reduction.scanLevel > level)
        continue;
      results.insert(reduction.components.front());
      if (reduction.scanLevel == level)
        reduction = {reduction.op, reduction.components, reduction.user, reduction.totals};
      reductions.push_back(std::move(reduction));
    }
    all.emplace_back(sliced(form, results)).reductions = std::move(reductions);
  }
  return all;
}

} // namespace mdh::codegen
