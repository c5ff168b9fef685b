#include "codegen/schedule/dense_rows.h"

#include "codegen/schedule/accesses.h"

namespace mdh::codegen {

using namespace ir;

Expr hasDenseRows(const Form& form, std::size_t rows, std::size_t terms) {
  Expr dense = boolConstant(!form.bodyStores);
  for (const Access& access : accessesOf(form.body.inlined(), form.dimensions)) {
    if (!access.moves(rows) || !access.moves(terms))
      continue;
    const bool isRowMajor = access.isUnit(terms) && access.strides[rows] &&
                            (access.buffer->memory != Memory::Argument || isNumber(access.buffer->strides.back(), 1));
    if (!isRowMajor)
      return boolConstant(false);
    if (const Expr& length = form.dimensions[terms].extent; access.strides[rows] != length)
      dense = both(dense, equal(access.strides[rows], length));
  }
  return dense;
}

Block denseRow(const Form& form, std::size_t rows, std::size_t terms, std::int64_t count) {
  const Var& row = form.dimensions[rows].index;
  const Block body = rewrite(form.body.inlined(), [&](const Expr& node) {
    if (!node.as<Load>() || node.as<Load>()->buffer->memory == Memory::Private)
      return Expr();
    const Access access = accessOf(node, form.dimensions);
    if (!access.moves(rows) || !access.moves(terms))
      return Expr();
    Values subscripts = substitute(node, {{row, number(0)}}).operands();
    subscripts.back() = row * number(count) + subscripts.back();
    return load(access.buffer, std::move(subscripts));
  });
  Block all;
  for (std::int64_t term = 0; term < count; ++term) {
    Substitution values{{form.dimensions[terms].index, number(term)}};
    append(all, instantiate(body, values));
  }
  return all;
}

} // namespace mdh::codegen
