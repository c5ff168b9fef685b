#include "codegen/mlir/linalg.h"

#include "codegen/mlir/named_ops.h"
#include "codegen/print/text.h"

#include <algorithm>
#include <cmath>

namespace mdh::codegen::mlir {
namespace {

using namespace ir;

struct Memref {
  std::string name, type;
};

std::string listOf(const std::string& word, const std::vector<Memref>& operands) {
  std::vector<std::string> names, types;
  for (const Memref& operand : operands) {
    names.push_back(operand.name);
    types.push_back(operand.type);
  }
  return operands.empty() ? "" : ' ' + word + '(' + join(names) + " : " + join(types) + ')';
}

std::string mapOf(const View& view, std::size_t dimensions) {
  std::vector<std::string> names, indices;
  for (std::size_t dimension = 0; dimension < dimensions; ++dimension)
    names.push_back('d' + std::to_string(dimension));
  for (const View::Axis& axis : view.axes) {
    std::vector<std::string> terms;
    terms.reserve(axis.terms.size());
    for (const auto& [dimension, factor] : axis.terms)
      terms.push_back(names[dimension] + (factor == 1 ? "" : " * " + std::to_string(factor)));
    indices.push_back(join(terms, " + "));
  }
  return "affine_map<(" + join(names) + ") -> (" + join(indices) + ")>";
}

/// All of a dense buffer, in its own order.
View wholeOf(const Buffer& buffer) {
  View view{buffer, number(0), std::vector<View::Axis>(buffer->rank())};
  Expr stride = number(1);
  for (std::size_t axis = buffer->shape.size(); axis-- > 0; stride = stride * buffer->shape[axis])
    view.axes[axis] = {buffer->shape[axis], stride};
  return view;
}

bool isWhole(const View& view) {
  const bool isDense = view.buffer->memory != Memory::Argument || view.buffer->rank() == 0;
  return isDense && isNumber(view.offset, 0) &&
         std::ranges::equal(view.axes, wholeOf(view.buffer).axes, [](const View::Axis& ours, const View::Axis& its) {
           return ours.size == its.size && Polynomial(ours.stride) == Polynomial(its.stride);
         });
}

class StagePrinter {
public:
  StagePrinter(const StagedHom& hom, Form form, Builder& out) : hom_(hom), form_(form), out_(out) {}

  void print(const Stage& stage) {
    const Expr filled = std::exchange(filledWithNumbers_, {});
    const StageOperands operands = operandsOf(stage, hom_.homes);
    if (stage.dimensions.empty() || !operands.obstacle.empty()) {
      Block loops = stage.body;
      for (std::size_t at = stage.dimensions.size(); at-- > 0;)
        loops = {countTo(stage.dimensions[at].index, stage.dimensions[at].extent, loops, false)};
      out_.run(loops);
      return;
    }
    const bool startsWithNumbers = filled && !operands.outputs.empty() && operands.outputs.front().element == filled;
    const std::optional<NamedOp> named =
        form_ == Form::Named && !convertsBits(operands) ? namedOpFor(stage, operands, startsWithNumbers) : std::nullopt;
    if (!named) {
      printGeneric(stage, operands);
      return;
    }
    printNamed(*named);
    if (named->scalar && named->scalar.as<Constant>() != nullptr && !std::isnan(named->scalar.as<Constant>()->real))
      filledWithNumbers_ = operands.outputs.front().element;
  }

private:
  /// A half is a `U16` to the matcher, and a number to Linalg.
  bool convertsBits(const StageOperands& operands) const {
    const auto isHalf = [&](const Operand& operand) { return out_.holdsHalves(operand.buffer()); };
    const auto isMixed = [&](const Operand& operand) { return isHalf(operand) && !out_.formatOf(operand.buffer()); };
    if (std::ranges::any_of(operands.inputs, isMixed))
      return true;
    return std::ranges::any_of(operands.outputs, [&](const Operand& output) {
      return output.buffer()->element == Scalar::U16 &&
             (isHalf(output) || std::ranges::any_of(operands.inputs, isHalf));
    });
  }

  Memref memrefOf(const View& view, Type shapeElement = Scalar::I8) {
    if (view.buffer && isWhole(view))
      return {out_.nameOf(view.buffer), out_.typeOf(view.buffer)};
    const std::string element = view.buffer ? out_.elementTypeOf(view.buffer) : typeName(shapeElement);
    const Memref source =
        view.buffer ? Memref{out_.nameOf(view.buffer), out_.typeOf(view.buffer)}
                    : Memref{out_.define("memref.alloca() : memref<" + element + '>'), "memref<" + element + '>'};
    // A layout may hold no negative offset, and no stride of zero.
    const auto isStatic = [](const Expr& value, std::int64_t least) { return asInteger(value).value_or(-1) >= least; };
    const auto inOp = [&](const Expr& value, std::int64_t least) {
      return isStatic(value, least) ? staticOrDynamic(value) : out_.value(value);
    };
    std::string shape;
    std::vector<std::string> sizes, strides, layout;
    for (const View::Axis& axis : view.axes) {
      shape += staticOrDynamic(axis.size) + 'x';
      sizes.push_back(inOp(axis.size, 0));
      strides.push_back(inOp(axis.stride, 1));
      layout.push_back(isStatic(axis.stride, 1) ? strides.back() : "?");
    }
    const std::string offset = inOp(view.offset, 0);
    const std::string type = "memref<" + shape + element + ", strided<[" + join(layout) + ']' +
                             (offset == "0" ? "" : ", offset: " + (isStatic(view.offset, 0) ? offset : "?")) + ">>";
    const std::string cast = "memref.reinterpret_cast " + source.name + " to offset: [" + offset + "], sizes: [" +
                             join(sizes) + "], strides: [" + join(strides) + "] : " + source.type + " to " + type;
    std::string& name = views_[cast];
    if (name.empty())
      name = out_.define(cast, view.buffer ? view.buffer->name + "_view" : "shape");
    return {name, type};
  }

  void printNamed(const NamedOp& op) {
    const Type element = op.output.buffer->element;
    std::vector<Memref> inputs;
    inputs.reserve(op.inputs.size());
    for (const View& input : op.inputs)
      inputs.push_back(memrefOf(input, element));
    if (op.scalar)
      inputs.push_back({out_.value(op.scalar), typeName(element)});
    const Buffer numbers = op.nanReplacement ? copyWithoutNans(op.inputs[0], inputs[0], op.nanReplacement) : nullptr;
    if (numbers)
      inputs[0] = memrefOf(wholeOf(numbers));
    out_.line("linalg." + op.name + op.attributes + listOf("ins", inputs) + listOf("outs", {memrefOf(op.output)}) +
              op.tail);
    if (numbers)
      out_.release(numbers);
  }

  Buffer copyWithoutNans(const View& view, const Memref& input, const Expr& replacement) {
    BufferNode description{.name = "numbers", .element = replacement.type(), .memory = Memory::Temporary};
    for (const View::Axis& axis : view.axes)
      description.shape.push_back(axis.size);
    Buffer numbers = makeBuffer(description);
    out_.allocate(numbers);
    const Var given = out_.variableFor(view.buffer), kept = makeVar("number", given->type);
    out_.open("linalg.map" + listOf("ins", {input}) + listOf("outs", {memrefOf(wholeOf(numbers))}) + " (" +
              out_.receive(given) + ") {");
    out_.run(Block{Let{kept, select(equal(given, given), given, replacement)}});
    out_.yield("linalg.yield", {kept});
    out_.close();
    return numbers;
  }

  void printGeneric(const Stage& stage, const StageOperands& operands) {
    std::vector<View> inputs, outputs;
    std::vector<Var> arguments, results;
    std::unordered_map<Expr, Var> variables;
    for (const Operand& input : operands.inputs) {
      inputs.push_back(viewOf(input, stage, true));
      arguments.push_back(variables[input.element] = out_.variableFor(input.buffer()));
    }
    for (const Operand& output : operands.outputs) {
      outputs.push_back(viewOf(output, stage, false));
      results.push_back(variables[output.element] = out_.variableFor(output.buffer()));
    }
    if (const std::vector<std::size_t> unknown = withoutExtents(stage, joined(inputs, outputs)); !unknown.empty()) {
      inputs.push_back(shapeOf(unknown, stage));
      arguments.push_back(makeVar("unused", Scalar::I8));
    }

    std::vector<Memref> ins, outs;
    std::vector<std::string> maps, parameters;
    for (const View& view : joined(inputs, outputs)) {
      (ins.size() < inputs.size() ? ins : outs).push_back(memrefOf(view));
      maps.push_back(mapOf(view, stage.dimensions.size()));
    }
    for (const Var& variable : joined(arguments, results))
      parameters.push_back(out_.receive(variable, contains(results, variable)));
    out_.line("linalg.generic {");
    for (std::size_t at = 0; at < maps.size(); ++at)
      out_.line((at == 0 ? "    indexing_maps = [" : std::string(21, ' ')) + maps[at] +
                (at + 1 < maps.size() ? "," : "],"));
    out_.line("    iterator_types = [" + iteratorsOf(stage, operands) + "]}");
    if (!ins.empty())
      out_.line("   " + listOf("ins", ins));
    out_.line("   " + listOf("outs", outs) + " {");
    out_.open("^bb0(" + join(parameters) + "):");
    const Block body = withVariables(stage.body, variables);
    const VarSet read = readIn(body);
    for (std::size_t at = 0; at < stage.dimensions.size(); ++at)
      if (const Var& index = stage.dimensions[at].index; read.contains(index))
        out_.bind(index, out_.define("linalg.index " + std::to_string(at) + " : index", index->name));
    out_.run(body);
    out_.yield("linalg.yield", results);
    out_.close();
  }

  /// Linalg takes each extent from an axis that has this dimension alone.
  static std::vector<std::size_t> withoutExtents(const Stage& stage, const std::vector<View>& views) {
    std::vector<std::size_t> unknown;
    for (std::size_t dimension = 0; dimension < stage.dimensions.size(); ++dimension)
      if (std::ranges::none_of(views, [&](const View& view) {
            return std::ranges::any_of(view.axes, [&](const View::Axis& axis) {
              return axis.terms.size() == 1 && axis.terms[0].first == dimension;
            });
          }))
        unknown.push_back(dimension);
    return unknown;
  }

  static std::string iteratorsOf(const Stage& stage, const StageOperands& operands) {
    std::vector<std::string> kinds;
    for (std::size_t at = 0; at < stage.dimensions.size(); ++at) {
      const bool reduces =
          stage.dimensions[at].reduced ||
          std::ranges::any_of(operands.outputs, [&](const Operand& output) { return !output.moves(at); });
      kinds.emplace_back(reduces ? "\"reduction\"" : "\"parallel\"");
    }
    return join(kinds);
  }

  static Block withVariables(const Block& body, const std::unordered_map<Expr, Var>& variables) {
    const Block assigning = replaceStmts(body, [&](const Stmt& stmt) -> std::optional<Block> {
      const auto* store = stmt.as<Store>();
      const auto found = store != nullptr ? variables.find(load(store->buffer, store->subscripts)) : variables.end();
      return found != variables.end() ? std::optional(Block{Assign{found->second, store->value}}) : std::nullopt;
    });
    return rewrite(assigning, [&](const Expr& node) { return variables.contains(node) ? variables.at(node) : Expr(); });
  }

  const StagedHom& hom_;
  Form form_;
  Builder& out_;
  Expr filledWithNumbers_; ///< The output of the stage before, if that was such a `fill`.
  std::map<std::string, std::string> views_;
};

} // namespace

void printStages(const StagedHom& hom, Form form, Builder& out) {
  const bool isConditional = !isNumber(hom.when, 1);
  if (isConditional)
    out.open("scf.if " + out.value(hom.when) + " {");
  for (const Buffer& temporary : hom.temporaries)
    out.allocate(temporary);
  StagePrinter printer(hom, form, out);
  for (const Stage& stage : hom.stages)
    printer.print(stage);
  for (const Buffer& temporary : hom.temporaries)
    out.release(temporary);
  if (isConditional)
    out.close();
}

} // namespace mdh::codegen::mlir
