// What the options for tensor cores do to a nest.
#include "codegen/codegen.h"

#include "codegen/print/program.h"
#include "codegen/schedule/matrix_product.h"
#include "codegen/tuning/tunable.h"
#include "ir/views.h"

namespace mdh::codegen {
namespace {

using namespace ir;

/// The loop with which the block ends, perhaps under conditions. Only definitions may stand before it.
Block* blockEndingInLoop(Block& block) {
  if (block.empty() || !std::all_of(block.begin(), block.end() - 1, [](const Stmt& stmt) { return stmt.as<Let>(); }))
    return nullptr;
  if (auto* test = std::get_if<If>(&block.back().kind))
    return test->otherwise.empty() ? blockEndingInLoop(test->then) : nullptr;
  return block.back().as<For>() ? &block : nullptr;
}

/// `if (inside) for (c ...) sum += ...` leaves that loop to the scalar function, and here it becomes a dimension. That
/// is right only if the body turns out to be one term of a sum.
bool raiseLoop(Nest& nest, Hom& hom) {
  Block* block = hom.results.size() != 1 || hom.results[0].user || hom.results[0].isScan || hom.results[0].bins
                     ? nullptr
                     : blockEndingInLoop(hom.body);
  if (!block)
    return false;
  const For loop = *block->back().as<For>();
  const Expr trips = maxOf(loop.end - loop.begin, number(0));
  const std::vector<Var> uniforms = joined(nest.parameters, derivedValuesOf(nest));
  const auto isUniform = [&](const Var& variable) { return contains(uniforms, variable); };
  if (!isNumber(loop.step, 1) || !isSpeculatable(trips) || !std::ranges::all_of(variablesIn(trips), isUniform))
    return false;
  const Var index = indexVar(loop.var->name);
  hom.dimensions.push_back({index, named(nest.setup, loop.var->name + "_count", trips), true});
  block->pop_back();
  append(*block, substitute(loop.body, {{loop.var, loop.begin + index}}));
  return true;
}

} // namespace

void permitTensorCores(Nest& nest, bool byDefault, bool allowsTf32) {
  nest.usesTensorCores = byDefault;
  nest.allowsTf32 = allowsTf32;
  for (std::size_t at = 0; at < nest.homs.size() && byDefault; ++at) {
    Nest raised = nest;
    bool hasChanged = false;
    while (raiseLoop(raised, raised.homs[at]))
      hasChanged = true;
    if (hasChanged && matrixProductOf(formsOf(raised)[at]))
      nest = std::move(raised);
  }
  nest.allowsTf32 = allowsTf32 && std::ranges::any_of(formsOf(nest), [](const Form& form) {
                      const Result<MatrixProduct> product = matrixProductOf(form);
                      return product && product->factors[0].type == MatrixType::Tf32;
                    });
}

} // namespace mdh::codegen
