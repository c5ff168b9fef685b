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
    const Values total(reduction.components.begin(), reduction.components.end());
    append(result.finish.block, branch(negation(reduction.isIdentity(total)), scatter.mergeIntoTargets(bin, total)));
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
  if (form.dimensionsWhere(true).empty() || form.finish.block.empty())
    return std::nullopt;
  Form result;
  for (std::size_t dimension : form.partialOrder) {
    result.partialOrder.push_back(result.dimensions.size());
    result.dimensions.push_back(form.dimensions[dimension]);
  }
  const Var part = indexVar("part");
  Block body;
  Substitution ends; // A scan ends as its last part does.
  for (const Reduction& reduction : form.reductions) {
    if (reduction.scanLevel == 0) {
      result.reductions.push_back(reduction);
      body.emplace_back(updateOf(reduction, elementsOf(reduction.partials, form.partialSubscripts(part))));
      continue;
    }
    const Values last = elementsOf(reduction.partials, form.partialSubscripts(form.parts - number(1)));
    for (std::size_t at = 0; at < last.size(); ++at)
      ends[reduction.components[at]] = select(isSet(form.parts), last[at], reduction.identity()[at]);
  }
  if (!result.reductions.empty())
    result.dimensions.push_back({part, form.parts, true});
  result.body = extractOperands(body, result.dimensions);
  result.finish = {form.finish.operands, substitute(form.finish.block, ends)};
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
