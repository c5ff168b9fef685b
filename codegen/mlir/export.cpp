#include "codegen/mlir/export.h"

#include "codegen/mlir/exits.h"
#include "codegen/mlir/linalg.h"
#include "codegen/mlir/operands.h"
#include "codegen/print/text.h"
#include "ir/half.h"
#include "ir/slice.h"
#include "ir/views.h"

namespace mdh::codegen::mlir {
namespace {

using namespace ir;

Halves halvesIn(const Block& code) {
  Halves halves;
  const auto add = [&](const Buffer& buffer, std::optional<HalfFormat> format) {
    if (std::optional<HalfFormat>& known = halves.try_emplace(buffer, format).first->second; known != format)
      known.reset();
  };
  forEachNode(code, [&](const Expr& node) {
    if (formatReadBy(node) && node.operand(0).as<Load>() != nullptr)
      add(node.operand(0).as<Load>()->buffer, formatReadBy(node));
  });
  forEachStmt(code, [&](const Stmt& stmt) {
    if (const auto* store = stmt.as<Store>(); store != nullptr && formatMadeBy(store->value))
      add(store->buffer, formatMadeBy(store->value));
  });
  return halves;
}

class FunctionPrinter {
public:
  FunctionPrinter(const Nest& nest, std::vector<StagedHom> homs, std::set<std::string>& declarations)
      : nest_(nest), homs_(std::move(homs)), code_(codeAfterSetup()), out_(halvesIn(code_), declarations) {}

  std::string print(Form form, const std::vector<std::string>& spellings, Export::Function& function) {
    std::vector<std::pair<const void*, std::string>> arguments;
    for (const Var& parameter : nest_.parameters)
      arguments.emplace_back(parameter.get(), out_.receive(parameter));
    std::vector<Buffer> temporaries;
    for (const Buffer& buffer : nest_.buffers)
      if (buffer->memory == Memory::Argument)
        arguments.emplace_back(buffer.get(), out_.receive(buffer));
      else
        temporaries.push_back(buffer);
    printBody(form, temporaries);

    Text text;
    text.comment(nest_.location + ": " + summaries());
    std::vector<std::string> signature;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      if (!out_.wasUsed(arguments[at].first))
        continue;
      function.arguments.push_back(at);
      const std::string& declaration = signature.emplace_back(arguments[at].second);
      const std::string name = declaration.substr(0, declaration.find(':'));
      if (at < spellings.size() && '%' + spellings[at] != name)
        text.comment("  " + name + " is " + spellings[at]);
    }
    for (const OverlapCheck& check : nest_.overlapChecks)
      if (out_.wasUsed(check.first.get()) && out_.wasUsed(check.second.get()))
        text.comment("  " + out_.nameOf(check.first) + " and " + out_.nameOf(check.second) + " must not overlap");
    return text.str() + "func.func " + symbolOf(function.name) + '(' + join(signature) +
           ") attributes {llvm.emit_c_interface} {\n" + out_.text() + "}\n";
  }

private:
  /// Everything that is evaluated, for inspection.
  Block codeAfterSetup() const {
    Block code = nest_.epilogue;
    const auto add = [&](const Expr& expr) {
      if (expr)
        code.emplace_back(Let{makeVar("needed", expr.type()), expr});
    };
    for (const Buffer& buffer : nest_.buffers)
      for (const Expr& expr : joined(joined(buffer->strides, buffer->shape), {buffer->offset}))
        add(expr);
    for (const StagedHom& hom : homs_) {
      add(hom.when);
      for (const Buffer& temporary : hom.temporaries)
        for (const Expr& extent : temporary->shape)
          add(extent);
      for (const Stage& stage : hom.stages) {
        append(code, stage.body);
        for (const Dimension& dimension : stage.dimensions)
          add(dimension.extent);
      }
    }
    return code;
  }

  void printBody(Form form, const std::vector<Buffer>& temporaries) {
    // Most of `setup` only finds footprints.
    Block setup = withoutDeadCode(nest_.setup, readIn(code_));
    if (nest_.allowsRoughness)
      setup = substitute(setup, {{nest_.allowsRoughness, zeroOf(nest_.allowsRoughness->type.scalar)}});
    out_.run(withoutExits(setup));
    for (const Buffer& temporary : temporaries)
      out_.allocate(temporary);
    for (const StagedHom& hom : homs_)
      printStages(hom, form, out_);
    out_.run(withoutExits(nest_.epilogue));
    for (const Buffer& temporary : temporaries)
      out_.release(temporary);
    out_.line("return");
  }

  std::string summaries() const {
    std::vector<std::string> parts;
    parts.reserve(nest_.homs.size());
    for (const Hom& hom : nest_.homs)
      parts.push_back(summaryOf(hom));
    return join(parts, "; ");
  }

  const Nest& nest_;
  std::vector<StagedHom> homs_;
  Block code_;
  Builder out_;
};

std::size_t depthOf(const Block& block) {
  std::size_t depth = 0;
  for (const Stmt& stmt : block)
    for (const Block* inner : blocksOf(stmt))
      depth = std::max(depth, depthOf(*inner) + (stmt.as<If>() != nullptr ? 0 : 1));
  return depth;
}

/// Plain loops may do lesser work, such as storing the results that have changed, but not the bulk.
std::optional<Error> checkBulk(const std::vector<StagedHom>& homs) {
  std::size_t inLinalg = 0, inLoops = 0;
  std::string reason;
  for (const StagedHom& hom : homs)
    for (const Stage& stage : hom.stages) {
      const std::size_t depth = stage.dimensions.size() + depthOf(stage.body);
      if (const std::string obstacle = operandsOf(stage, hom.homes).obstacle; obstacle.empty()) {
        inLinalg = std::max(inLinalg, depth);
      } else if (depth > inLoops) {
        inLoops = depth;
        reason = obstacle;
      }
    }
  return inLoops > inLinalg ? std::optional(Error{reason}) : std::nullopt;
}

Result<std::vector<StagedHom>> stagesOf(const Nest& nest) {
  if (!nest.rowBuffers.empty())
    return Error{"'" + nest.rowBuffers.front().buffer->name +
                 "' has rows behind pointers, which no memref can describe"};
  std::vector<StagedHom> homs;
  for (const Hom& hom : nest.homs) {
    Result<StagedHom> staged = mlir::stagesOf(hom);
    if (!staged)
      return staged.error();
    homs.push_back(std::move(*staged));
  }
  if (const std::optional<Error> error = checkBulk(homs))
    return *error;
  return homs;
}

} // namespace

Export exportNests(std::span<const Nest> nests, Form form, std::span<const std::vector<std::string>> spellings) {
  UniqueNames symbols;
  for (const MathFunction& function : mathFunctions()) // MLIR's own lowerings call these too.
    for (const char* suffix : {"", "f"})
      symbols.claim(std::string(function.name) + suffix);
  for (const char* name : {"malloc", "free", "puts", "abort"})
    symbols.claim(name);

  Export result;
  std::vector<std::string> parts;
  std::set<std::string> declarations;
  for (std::size_t at = 0; at < nests.size(); ++at) {
    Export::Function& function = result.functions.emplace_back(Export::Function{symbols.claim(nests[at].name)});
    if (Result<std::vector<StagedHom>> homs = stagesOf(nests[at]))
      parts.push_back(FunctionPrinter(nests[at], std::move(*homs), declarations)
                          .print(form, at < spellings.size() ? spellings[at] : std::vector<std::string>(), function));
    else
      function.obstacle = homs.error().message;
  }
  for (const std::string& declaration : declarations)
    parts.push_back(declaration + '\n');
  result.text = join(parts, "\n");
  return result;
}

} // namespace mdh::codegen::mlir
