// Names, regions, memory and statements. builder_expressions.cpp has the rest.
#include "codegen/mlir/builder.h"

#include "codegen/print/text.h"
#include "ir/support.h"

namespace mdh::codegen::mlir {

using namespace ir;

namespace {

/// The user's arrays come flat, as their addresses do in C.
std::vector<Expr> shapeInMemory(const Buffer& buffer) {
  if (buffer->memory != Memory::Argument)
    return buffer->shape;
  return std::vector<Expr>(buffer->rank() == 0 && (!buffer->offset || isNumber(buffer->offset, 0)) ? 0 : 1);
}

} // namespace

std::string staticOrDynamic(const Expr& value) {
  const std::optional<std::int64_t> known = value ? asInteger(value) : std::nullopt;
  return known ? std::to_string(*known) : "?";
}

std::string Builder::freshName(std::string_view wish) {
  return '%' + (wish.empty() ? std::to_string(numbers_++) : names_.claim(identifierFrom(wish)));
}

std::string Builder::define(const std::string& text, std::string_view wish) {
  std::string name = freshName(wish);
  line(name + " = " + text);
  return name;
}

void Builder::open(const std::string& head) {
  line(head);
  ++depth_;
  forgetPassing();
  known_.emplace_back();
}

void Builder::close(const std::string& tail) {
  --depth_;
  known_.pop_back();
  forgetPassing();
  if (!tail.empty())
    line(tail);
}

void Builder::forgetPassing() {
  for (Known& known : known_)
    known.passing.clear();
}

std::string Builder::receive(const Var& variable, bool mayChange) {
  if (mayChange)
    changing_.insert(variable);
  return (values_[variable] = freshName(variable->name)) + ": " + typeOf(variable);
}

std::string Builder::receive(const Buffer& buffer) {
  return (buffers_[buffer] = freshName(buffer->name)) + ": " + typeOf(buffer);
}

Var Builder::variableFor(const Buffer& buffer) {
  Var variable = makeVar(buffer->name + "_value", buffer->element);
  if (const std::optional<HalfFormat> format = formatOf(buffer))
    halfVariables_.emplace(variable, *format);
  return variable;
}

std::string Builder::typeOf(const Var& variable) const {
  return halfVariables_.contains(variable) ? nameOf(halfVariables_.at(variable)) : typeName(variable->type);
}

std::string Builder::elementTypeOf(const Buffer& buffer) const {
  const std::optional<HalfFormat> format = formatOf(buffer);
  return format ? nameOf(*format) : typeName(buffer->element);
}

std::optional<HalfFormat> Builder::formatOf(const Buffer& buffer) const {
  return holdsHalves(buffer) ? halves_.at(buffer) : std::nullopt;
}

std::string Builder::typeOf(const Buffer& buffer) const {
  std::string type = "memref<";
  for (const Expr& extent : shapeInMemory(buffer))
    type += staticOrDynamic(extent) + 'x';
  return type + elementTypeOf(buffer) + '>';
}

std::string Builder::nameOf(const Buffer& buffer) {
  used_.insert(buffer.get());
  return buffers_.at(buffer);
}

void Builder::allocate(const Buffer& buffer) {
  std::vector<std::string> sizes;
  for (const Expr& extent : buffer->shape)
    if (!asInteger(extent))
      sizes.push_back(value(extent));
  buffers_[buffer] = define("memref.alloc(" + join(sizes) + ") : " + typeOf(buffer), buffer->name);
}

void Builder::release(const Buffer& buffer) { line("memref.dealloc " + nameOf(buffer) + " : " + typeOf(buffer)); }

std::string Builder::element(const Buffer& buffer, const std::vector<Expr>& subscripts) {
  std::vector<std::string> indices;
  if (buffer->memory != Memory::Argument)
    for (const Expr& subscript : subscripts)
      indices.push_back(value(subscript));
  else if (!shapeInMemory(buffer).empty())
    indices.push_back(value(flatIndex(buffer, subscripts)));
  return nameOf(buffer) + '[' + join(indices) + "] : " + typeOf(buffer);
}

void Builder::run(const Block& block) {
  for (const Stmt& stmt : block)
    run(stmt);
  for (const Stmt& stmt : block)
    if (const auto* array = stmt.as<Allocate>())
      release(array->buffer);
}

void Builder::run(const Stmt& stmt) {
  std::visit(
      Overloaded{
          [&](const Let& let) { values_[let.var] = value(let.value, let.var->name); },
          [&](const Declare& declare) {
            changing_.insert(declare.var);
            assign(declare.var, declare.value);
          },
          [&](const Assign& change) { assign(change.var, change.value); },
          [&](const Allocate& array) { allocate(array.buffer); }, // On the stack, it would pile up in loops.
          [&](const Store& store) {
            const std::string stored = valueAs(store.value, formatOf(store.buffer));
            line("memref.store " + stored + ", " + element(store.buffer, store.subscripts));
            forgetPassing();
          },
          [&](const If& test) { runIf(test); },
          [&](const For& loop) { runFor(loop); },
          [&](const Loop& loop) { runLoop(loop); },
          [&](const Require& guard) { line("cf.assert " + value(guard.condition) + ", " + stringOf(guard.reason)); },
          [](const Comment&) {},
          [](const auto&) { MDH_FAIL("this statement has no form in MLIR"); },
      },
      stmt.kind);
}

void Builder::assign(const Var& variable, const Expr& value) {
  const std::string name = valueAs(value, formatOfBits(variable));
  values_[variable] = name;
  forgetPassing();
}

std::vector<Var> Builder::changedBy(const Stmt& stmt) {
  const VarSet own = declaredIn({stmt});
  std::vector<Var> changed;
  forEachStmt({stmt}, [&](const Stmt& inner) {
    if (const auto* change = inner.as<Assign>();
        change && !own.contains(change->var) && !contains(changed, change->var))
      changed.push_back(change->var);
  });
  return changed;
}

std::string Builder::typesOf(const std::vector<Var>& variables) const {
  std::vector<std::string> types;
  types.reserve(variables.size());
  for (const Var& variable : variables)
    types.push_back(typeOf(variable));
  return join(types);
}

void Builder::yield(const std::string& op, const std::vector<Var>& variables) {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const Var& variable : variables)
    names.push_back(values_.at(variable));
  line(variables.empty() ? op : op + ' ' + join(names) + " : " + typesOf(variables));
}

std::string Builder::carryIn(const std::vector<Var>& variables) {
  std::vector<std::string> pairs;
  for (const Var& variable : variables) {
    const std::string start = std::exchange(values_.at(variable), freshName(variable->name));
    pairs.push_back(values_.at(variable) + " = " + start);
  }
  return join(pairs);
}

std::pair<std::vector<std::string>, std::string> Builder::resultsFor(const std::vector<Var>& variables) {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const Var& variable : variables)
    names.push_back(freshName(variable->name));
  return {names, names.empty() ? "" : join(names) + " = "};
}

void Builder::rebind(const std::vector<Var>& variables, const std::vector<std::string>& names) {
  for (std::size_t at = 0; at < variables.size(); ++at)
    values_[variables[at]] = names[at];
}

void Builder::runIf(const If& test) {
  const std::string condition = value(test.condition);
  const std::vector<Var> changed = changedBy(test);
  std::vector<std::string> before;
  before.reserve(changed.size());
  for (const Var& variable : changed)
    before.push_back(values_.at(variable));
  const auto [results, lead] = resultsFor(changed);
  const auto side = [&](const std::string& head, const Block& block) {
    open(head);
    rebind(changed, before);
    run(block);
    if (!changed.empty())
      yield("scf.yield", changed);
    close("");
  };
  side(lead + "scf.if " + condition + (changed.empty() ? "" : " -> (" + typesOf(changed) + ')') + " {", test.then);
  if (!changed.empty() || !test.otherwise.empty())
    side("} else {", test.otherwise);
  line("}");
  rebind(changed, results);
}

void Builder::runFor(const For& loop) {
  const std::string begin = value(loop.begin), end = value(loop.end), step = value(loop.step);
  const std::vector<Var> changed = changedBy(loop);
  const auto [results, lead] = resultsFor(changed);
  const std::string counter = values_[loop.var] = freshName(loop.var->name);
  open(lead + "scf.for " + counter + " = " + begin + " to " + end + " step " + step +
       (changed.empty() ? "" : " iter_args(" + carryIn(changed) + ") -> (" + typesOf(changed) + ')') + " {");
  run(loop.body);
  if (!changed.empty())
    yield("scf.yield", changed);
  close();
  rebind(changed, results);
}

void Builder::runLoop(const Loop& loop) {
  const std::vector<Var> changed = changedBy(loop);
  const auto [results, lead] = resultsFor(changed);
  const std::string types = '(' + typesOf(changed) + ')';
  open(lead + "scf.while (" + carryIn(changed) + ") : " + types + " -> " + types + " {");
  run(loop.body);
  yield("scf.condition(" + values_.at(loop.body.back().as<Let>()->var) + ')', changed);
  close("} do {");
  std::vector<std::string> arguments;
  arguments.reserve(changed.size());
  for (const Var& variable : changed)
    arguments.push_back(receive(variable));
  open("^bb0(" + join(arguments) + "):");
  yield("scf.yield", changed);
  close();
  rebind(changed, results);
}

} // namespace mdh::codegen::mlir
