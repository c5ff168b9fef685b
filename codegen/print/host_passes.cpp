#include "codegen/print/host_passes.h"

#include "codegen/lower/dead_code.h"
#include "ir/walk.h"

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t mostParts = 64, tripsPerPart = 1 << 16;
constexpr std::int64_t unknownTrips = 16;

struct Extreme {
  Var variable;
  Op op;
};

/// The variables from outside that the loop assigns, if it only ever lowers or raises each, and has no other effect.
std::optional<std::vector<Extreme>> extremesOf(const For& loop) {
  const VarSet own = declaredIn(loop.body);
  std::vector<Extreme> extremes;
  bool isPure = !mayExit(loop.body), readsData = false;
  const Block rest = replaceStmts(loop.body, [&](const Stmt& stmt) -> std::optional<Block> {
    isPure = isPure && !stmt.as<Require>() && !stmt.as<Store>();
    const auto* assign = stmt.as<Assign>();
    if (!assign || own.contains(assign->var))
      return std::nullopt;
    const Expr& value = assign->value;
    if ((!value.is(Op::Min) && !value.is(Op::Max)) || value.operand(0) != Expr(assign->var) ||
        std::ranges::count(extremes, assign->var, &Extreme::variable) > 0) {
      isPure = false;
      return std::nullopt;
    }
    extremes.push_back({assign->var, *value.as<Op>()});
    return Block{Let{assign->var, value.operand(1)}};
  });
  forEachNode(rest, [&](const Expr& node) {
    readsData = readsData || node.as<Load>();
    isPure = isPure && !(node.as<Load>() && node.as<Load>()->buffer->memory == Memory::Private) &&
             !(node.as<Var>() && std::ranges::count(extremes, *node.as<Var>(), &Extreme::variable) > 0);
  });
  return isPure && readsData && !extremes.empty() ? std::optional(extremes) : std::nullopt;
}

/// An estimate, in terms of what is known before the loop.
Expr tripsOf(const For& loop) {
  const VarSet own = declaredIn({loop});
  Expr trips = maxOf(loop.end - loop.begin, number(0));
  for (const For* inner = &loop; inner;) {
    const For* next = nullptr;
    anyStmt(inner->body, [&](const Stmt& stmt) { return (next = stmt.as<For>()) != nullptr; });
    inner = next;
    if (const Expr length = inner ? inner->end - inner->begin : Expr())
      trips = minOf(trips, number(1 << 30)) * (isSpeculatable(length) && !usesAny(length, own)
                                                   ? clamp(length, number(0), number(1 << 30))
                                                   : number(unknownTrips));
  }
  return trips;
}

/// A thread gets about twice as much from memory if it reads several parts of its range at once.
Block inStreams(const For& loop, const Expr& begin, const Expr& end) {
  constexpr std::int64_t streams = 8;
  if (anyStmt(loop.body, [](const Stmt& stmt) { return stmt.as<For>() || stmt.as<Loop>(); }))
    return {For{loop.var, begin, end, loop.step, loop.body}};
  Block block, body;
  const Expr length = named(block, "length", maxOf(end - begin, number(0)) / number(streams));
  const Var step = indexVar("step");
  for (std::int64_t stream = 0; stream < streams; ++stream) {
    Substitution position{{loop.var, begin + length * number(stream) + step}};
    append(body, instantiate(loop.body, position));
  }
  block.emplace_back(countTo(step, length, std::move(body), false));
  block.emplace_back(For{loop.var, begin + length * number(streams), end, loop.step, loop.body});
  return block;
}

std::string memberOf(const std::string& array, const std::string& position, const Var& variable) {
  return array + '[' + position + "]." + std::string(memberFor(variable->type.scalar));
}

/// With what the addresses of its loads need.
std::vector<Var> capturedBy(const Block& block) {
  return freeVariables(rewrite(block, [](const Expr& node) {
    const auto* access = node.as<Load>();
    const Expr position = access ? flatIndex(access->buffer, node.operands()) : Expr();
    return position && (access->buffer->rank() != 1 || position != node.operand(0)) ? cast(node.type().scalar, position)
                                                                                    : Expr();
  }));
}

} // namespace

bool printSharedPass(const For& loop, const Program& program, const std::string& name, HostFunction& caller,
                     Text& file) {
  const std::optional<std::vector<Extreme>> extremes = isNumber(loop.step, 1) ? extremesOf(loop) : std::nullopt;
  if (!extremes)
    return false;
  const Var begin = indexVar("begin"), end = indexVar("end"), share = indexVar("share");
  const Var parts = indexVar("parts"), part = indexVar("part");
  const Expr first = begin + part * share;
  const Block pass = inStreams(loop, first, minOf(first + share, end));
  std::vector<Var> captured = capturedBy(pass);
  std::erase(captured, part);
  const auto resultOf = [&](HostFunction& function, const std::string& array, std::size_t at) {
    const Expr position = part * number(std::ssize(*extremes)) + number(static_cast<std::int64_t>(at));
    return memberOf(array, function.print(position), (*extremes)[at].variable);
  };

  HostFunction worker(program, {});
  worker.names.bind(part.get(), "pass_part");
  for (std::size_t at = 0; at < captured.size(); ++at)
    worker.declare(captured[at], memberOf("((const mdh_value*)pass_data[0])", std::to_string(at), captured[at]));
  worker.print(pass);
  for (std::size_t at = 0; at < extremes->size(); ++at)
    worker.body.line(resultOf(worker, "((mdh_value*)pass_data[1])", at) + " = " +
                     worker.print((*extremes)[at].variable) + ';');
  worker.finish("MDH_INLINE void " + name + "(const mdh_value* values, void* const* pass_data, long long pass_part)",
                file);
  file.line("MDH_PASS(" + name + ")");

  Text& out = caller.body;
  out.open("");
  caller.names.enterScope();
  caller.print(
      Block{Let{begin, loop.begin}, Let{end, loop.end},
            Let{parts, clamp(minOf(tripsOf(loop) / number(tripsPerPart), end - begin), number(1), number(mostParts))},
            Let{share, divideUp(maxOf(end - begin, number(0)), parts)}});
  std::vector<std::string> values;
  for (const Var& variable : captured)
    values.push_back("{." + std::string(memberFor(variable->type.scalar)) + " = " + caller.print(variable) + '}');
  out.line("mdh_value pass_inputs[] = {" + join(values) + "}, pass_results[" +
           std::to_string(mostParts * std::ssize(*extremes)) + "];");
  out.line("void* const pass_data[] = {pass_inputs, pass_results};");
  out.line("if (" + caller.print(parts) + " == 1) " + name + "_kernel[0](values, pass_data, 0, 0);");
  out.line("else mdh1_share(" + name + "_kernel, values, pass_data, " + caller.print(parts) + ");");
  caller.names.bind(part.get(), "pass_part");
  out.open("for (index_t pass_part = 0; pass_part < " + caller.print(parts) + "; ++pass_part)");
  for (std::size_t at = 0; at < extremes->size(); ++at) {
    const auto& [variable, op] = (*extremes)[at];
    const Var found = makeVar("found", variable->type);
    caller.names.bind(found.get(), resultOf(caller, "pass_results", at));
    caller.print(Block{Assign{variable, binary(op, variable, found)}});
  }
  out.close();
  caller.names.leaveScope();
  out.close();
  return true;
}

} // namespace mdh::codegen
