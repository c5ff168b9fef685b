#include "codegen/print/statements.h"

#include "codegen/lower/shrinking.h"
#include "codegen/schedule/matrix_product.h"
#include "ir/nest.h"
#include "ir/support.h"
#include "ir/typing.h"

#include <algorithm>
#include <array>

namespace mdh::codegen {

using namespace ir;

namespace {

std::string_view atomicNameOf(Combine op) {
  constexpr std::array<std::pair<Combine, std::string_view>, 4> words{
      {{Combine::Add, "add"}, {Combine::And, "and"}, {Combine::Or, "or"}, {Combine::Xor, "xor"}}};
  const auto* word = std::ranges::find(words, op, &std::pair<Combine, std::string_view>::first);
  return word == words.end() ? spellingOf(op) : word->second;
}

} // namespace

void StatementPrinter::print(const Block& block) {
  for (const Stmt& stmt : block)
    std::visit(Overloaded{
                   [&](const Let& let) { define("const ", let.var, let.value); },
                   [&](const Declare& declare) { define("", declare.var, declare.value); },
                   [&](const Assign& change) { assign(change.var, change.value); },
                   [&](const Allocate& array) { out_.line(declareArray(array.buffer) + ';'); },
                   [&](const Store& store) { assign(load(store.buffer, store.subscripts), store.value); },
                   [&](const If& test) { choice(test); },
                   [&](const For& counted) { loop(counted); },
                   [&](const Loop& endless) {
                     out_.open("for (;;)");
                     scoped(endless.body);
                     if (const For* last = endless.body.empty() ? nullptr : endless.body.back().as<For>();
                         last && last->unrolled)
                       out_.line("mdh_end_trip();");
                     out_.close();
                   },
                   [&](const Scope& labelled) { scope(labelled); },
                   [&](const Exit& exit) { out_.line("goto " + names_.use(exit.label.get(), exit.label->name) + ';'); },
                   [&](const Require& guard) {
                     out_.line("if (" + expressions_.print(negation(guard.condition)) + ") return " +
                               stringLiteral(guard.reason) + ';');
                   },
                   [&](const Effect& action) { effect(action); },
                   [&](const Comment& comment) { out_.comment(comment.text); },
                   [](const Update&) { MDH_FAIL("an update was not lowered"); },
               },
               stmt.kind);
}

std::string StatementPrinter::declareArray(const Buffer& buffer) {
  expressions_.declareAsArray(buffer);
  std::string text = expressions_.typeName(buffer->element) + ' ' + names_.declare(buffer.get(), buffer->name);
  for (const Expr& extent : buffer->shape)
    text += '[' + expressions_.print(extent) + ']';
  return text;
}

void StatementPrinter::scoped(const Block& block) {
  names_.enterScope();
  print(block);
  names_.leaveScope();
}

void StatementPrinter::define(std::string_view qualifier, const Var& variable, const Expr& value) {
  const std::string text = expressions_.print(value);
  out_.line(std::string(qualifier) + expressions_.typeName(variable->type) + ' ' +
            names_.declare(variable.get(), variable->name) + " = " + text + ';');
}

void StatementPrinter::assign(const Expr& target, const Expr& value) {
  const bool isCompound = (value.is(Op::Add) || value.is(Op::Sub)) && value.operand(0) == target;
  const std::string symbol = isCompound ? std::string(spellingOf(*value.as<Op>())) : "";
  out_.line(expressions_.print(target) + ' ' + symbol + "= " +
            expressions_.print(isCompound ? value.operand(1) : value) + ';');
}

void StatementPrinter::choice(const If& stmt) {
  out_.open("if (" + expressions_.print(stmt.condition) + ')');
  scoped(stmt.then);
  if (!stmt.otherwise.empty()) {
    out_.reopen("} else {");
    scoped(stmt.otherwise);
  }
  out_.close();
}

void StatementPrinter::loop(const For& stmt) {
  if (loopPrinter_ && loopPrinter_(stmt))
    return;
  if (picksOneTrip(stmt)) {
    cases(stmt);
    return;
  }
  const std::string begin = expressions_.print(stmt.begin);
  names_.enterScope();
  const std::string counter = names_.declare(stmt.var.get(), stmt.var->name);
  const std::string advance =
      asInteger(stmt.step) == 1 ? "++" + counter : counter + " += " + expressions_.print(stmt.step);
  // What a C compiler is not to know, it is not to unroll either.
  const bool hidesTrips = stmt.end.as<Primitive>() && *stmt.end.as<Primitive>() == Primitive::Opaque;
  out_.open(std::string(stmt.unrolled              ? "MDH_UNROLL "
                        : isInCases_ || hidesTrips ? "MDH_ROLLED "
                                                   : "") +
            "for (index_t " + counter + " = " + begin + "; " + expressions_.print(less(stmt.var, stmt.end)) + "; " +
            advance + ')');
  print(stmt.body);
  out_.close();
  names_.leaveScope();
}

/// The body is compiled many times, so its loops are kept from growing further.
void StatementPrinter::cases(const For& stmt) {
  const bool wasInCases = std::exchange(isInCases_, true);
  names_.enterScope();
  const std::string counter = names_.declare(stmt.var.get(), stmt.var->name);
  out_.open("MDH_FOR_EACH_SIZE(" + counter + ", " + expressions_.print(stmt.end.operand(0)) + ", (");
  print(stmt.body);
  out_.close("}));");
  names_.leaveScope();
  isInCases_ = wasInCases;
}

/// Labels belong to the whole function, so each gets a number.
void StatementPrinter::scope(const Scope& stmt) {
  names_.enterScope();
  const std::string label =
      names_.bind(stmt.label.get(), "after_" + identifierFrom(stmt.label->name) + '_' + std::to_string(++labels_));
  out_.open("");
  print(stmt.body);
  out_.close();
  if (names_.wasUsed(stmt.label.get()))
    out_.line(label + ":;");
  names_.leaveScope();
}

void StatementPrinter::effect(const Effect& stmt) {
  const std::vector<Expr>& operands = stmt.operands;
  auto call = [&](std::string_view function, std::vector<std::string> arguments) {
    for (const Expr& operand : operands)
      arguments.push_back(expressions_.print(operand));
    out_.line(std::string(function) + '(' + join(arguments) + ");");
  };
  switch (stmt.kind) {
  case Effect::Kind::Barrier:
    out_.line(operands.empty() ? "mdh_barrier();" : "mdh_global_barrier();");
    break;
  case Effect::Kind::SetLane: {
    const std::string value = expressions_.forLane(operands[2]);
    out_.line(expressions_.lane(operands[0], operands[1]) + " = " + value + ';');
    break;
  }
  case Effect::Kind::VectorStore:
    if (operands.size() == 2)
      call("mdh_store", {expressions_.typeName(operands[1].type())});
    else if (!operands[2].type().isVector)
      call("mdh_store_some",
           {expressions_.laneName(operands[1].type().scalar), expressions_.typeName(operands[1].type())});
    else
      call("mdh_store_where", {expressions_.laneName(operands[1].type().scalar), expressions_.laneName(Scalar::Bool),
                               expressions_.typeName(operands[1].type())});
    break;
  case Effect::Kind::StreamStore:
    call("mdh_stream", {expressions_.typeName(operands[1].type())});
    break;
  case Effect::Kind::StreamFence:
    call("mdh_stream_fence", {});
    break;
  case Effect::Kind::CopyRun:
    call("mdh_copy_run", {expressions_.typeName(operands[0].type())});
    break;
  case Effect::Kind::CopyAsync:
    call("mdh_copy_async", {});
    break;
  case Effect::Kind::CommitCopies:
    call("mdh_commit_copies", {});
    break;
  case Effect::Kind::AwaitCopies:
    call("mdh_await_copies", {});
    break;
  case Effect::Kind::LoadMatrices:
    call("mdh_load_matrices", {});
    break;
  case Effect::Kind::MultiplyMatrices: {
    std::string name = "mdh_multiply";
    std::vector<std::string> registers;
    for (const Expr& operand : operands)
      if (const std::optional<std::int64_t> type = asInteger(operand))
        name.append("_").append(matrixTypeNames.at(*type));
      else
        registers.push_back(expressions_.print(operand));
    out_.line(name + '(' + join(registers) + ");");
    break;
  }
  case Effect::Kind::Prefetch:
    call("mdh_prefetch", {});
    break;
  case Effect::Kind::Atomic: {
    const auto op = static_cast<Combine>(asInteger(operands[2]).value_or(0));
    const std::string element = expressions_.print(operands[0]);
    out_.line("mdh_atomic_" + std::string(atomicNameOf(op)) + "(&" + element + ", " + expressions_.print(operands[1]) +
              ");");
    break;
  }
  case Effect::Kind::Touch: {
    const Buffer& table = operands[0].as<Load>()->buffer;
    const Expr size = indexConstant(sizeOf(table->element.scalar));
    std::vector<std::string> arguments{"survey_state", names_.use(table.get(), table->name)};
    for (const Expr& part : {operands[0].operand(0), operands[0].operand(1) * size, operands[1] * size, operands[2]})
      arguments.push_back(expressions_.print(part));
    out_.line("touch_row(" + join(arguments) + ");");
    break;
  }
  }
}

} // namespace mdh::codegen
