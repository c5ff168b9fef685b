#include "tests/property/nest_builder.h"

#include "ir/walk.h"

#include <algorithm>
#include <numeric>

namespace mdh::property {

using namespace ir;

NestBuilder::NestBuilder(std::uint64_t seed) : random_(seed) {
  problem_.seed = seed;
  problem_.nest.name = "drawn_" + std::to_string(seed);
  problem_.nest.location = "drawn.c:" + std::to_string(seed);
}

Expr NestBuilder::addParameter(const char* stem, Scalar scalar, Parameter parameter) {
  const Var variable = makeVar(nameFrom(stem), scalar);
  nest().parameters.push_back(variable);
  problem_.parameters[variable] = std::move(parameter);
  return variable;
}

Expr NestBuilder::parameter(const char* stem, Scalar scalar, Data data) {
  return addParameter(stem, scalar, {.kind = Parameter::Kind::Drawn, .data = data});
}

Expr NestBuilder::extent(int percentConstant) {
  if (random_.percent(percentConstant) && problem_.fixedPoints < 30) {
    const int size = random_.oneOf({1, 2, 3, 3, 3, 4, 5, 8});
    problem_.fixedPoints *= size;
    return indexConstant(size);
  }
  const Expr size = addParameter("n", random_.oneOf({Scalar::I32, Scalar::I32, Scalar::I64, Scalar::U32}), {});
  const Var extent = makeVar(nameFrom("N"), Scalar::Index);
  nest().setup.emplace_back(Let{extent, maxOf(cast(Scalar::Index, size), indexConstant(0))});
  return extent;
}

void NestBuilder::stretch(const Expr& extent) {
  for (const Stmt& stmt : nest().setup)
    if (const auto* let = stmt.as<Let>(); let != nullptr && Expr(let->var) == extent)
      problem_.longSize =
          *std::ranges::find_if(nest().parameters, [&](const Var& size) { return uses(let->value, size); });
}

/// The value, or a parameter that has it, so that the compiler cannot know it.
Expr NestBuilder::perhapsHidden(const char* stem, const Expr& value) {
  if (random_.percent(asInteger(value) ? 85 : 50))
    return value;
  return cast(Scalar::Index, addParameter(stem, Scalar::I32, {.kind = Parameter::Kind::Derived, .value = value}));
}

Buffer NestBuilder::argument(const char* stem, Scalar scalar, const std::vector<Expr>& shape, Data data, bool dense) {
  BufferNode description{nameFrom(stem), scalar, Memory::Argument, {}, std::vector<Expr>(shape.size())};
  std::vector<std::size_t> innermostFirst(shape.size());
  std::iota(innermostFirst.rbegin(), innermostFirst.rend(), 0);
  if (!dense && random_.percent(25))
    innermostFirst = random_.shuffled(innermostFirst);

  Expr stride = indexConstant(!dense && random_.percent(15) ? random_.between(2, 3) : 1);
  for (const std::size_t axis : innermostFirst) {
    const bool backwards = !dense && random_.percent(10);
    description.strides[axis] = dense ? stride : perhapsHidden("ld", backwards ? unary(Op::Neg, stride) : stride);
    stride = stride * shape[axis];
    if (!dense && random_.percent(40))
      stride = stride + indexConstant(random_.between(1, 5));
  }
  if (!dense && random_.percent(30))
    description.offset = perhapsHidden("start", indexConstant(random_.between(-9, 9)));

  nest().buffers.push_back(makeBuffer(std::move(description)));
  problem_.contents[nest().buffers.back()] = data;
  return nest().buffers.back();
}

Buffer NestBuilder::temporary(Scalar scalar, std::vector<Expr> shape) {
  return nest().buffers.emplace_back(
      makeBuffer({nameFrom("tmp"), scalar, Memory::Temporary, {}, {}, std::move(shape)}));
}

} // namespace mdh::property
