#include "codegen/print/adjacent_rows.h"

#include "codegen/schedule/arithmetic.h"
#include "ir/polynomial.h"

namespace mdh::codegen {
namespace {

using namespace ir;

/// A scope whose loop, in its first trip, makes `value` count towards some extremes, and then leaves.
struct Probe {
  Label label;
  const For* loop = nullptr;
  Expr value = {};
  std::vector<Expr> extremes = {}; ///< Each is the minimum or maximum of its variable with itself.
};

std::optional<Probe> probeOf(const Stmt& stmt) {
  const auto* scope = stmt.as<Scope>();
  const For* loop = scope && scope->body.size() == 1 ? scope->body.front().as<For>() : nullptr;
  if (!loop || loop->body.size() < 2)
    return std::nullopt;
  const auto* let = loop->body.front().as<Let>();
  const auto* exit = loop->body.back().as<Exit>();
  if (!let || !exit || exit->label != scope->label)
    return std::nullopt;
  Probe probe{scope->label, loop, let->value};
  for (std::size_t at = 1; at + 1 < loop->body.size(); ++at) {
    const auto* assign = loop->body[at].as<Assign>();
    if (!assign || assign->var->type != let->var->type ||
        (assign->value != minOf(assign->var, let->var) && assign->value != maxOf(assign->var, let->var)))
      return std::nullopt;
    probe.extremes.push_back(substitute(assign->value, {{let->var, assign->var}}));
  }
  return probe;
}

/// The probe of a row's first element, if the body does only that and the same for the last, of a linear subscript.
std::optional<Probe> probeOfBothEnds(const Block& body) {
  const std::optional<Probe> first = body.size() == 2 ? probeOf(body[0]) : std::nullopt;
  const std::optional<Probe> last = first ? probeOf(body[1]) : std::nullopt;
  if (!last || first->extremes != last->extremes || first->value.type() != Scalar::Index)
    return std::nullopt;
  const For &up = *first->loop, &down = *last->loop;
  const Expr mirrored = substitute(first->value, {{up.var, up.begin + up.end - number(1) - down.var}});
  const bool matches = up.begin == down.begin && up.end == down.end && Polynomial(mirrored) == Polynomial(last->value);
  return matches && Polynomial(first->value).coefficientOf(up.var) ? first : std::nullopt;
}

std::optional<Block> asOneRow(const For& rows) {
  const std::optional<Probe> probe = probeOfBothEnds(rows.body);
  const For* row = probe ? probe->loop : rows.body.size() == 1 ? rows.body.front().as<For>() : nullptr;
  if (!row || !isNumber(rows.step, 1) || !isNumber(row->step, 1) || !readsMemory(row->begin) ||
      readIn(row->body).contains(rows.var) || mayExit(rows.body) ||
      Polynomial(substitute(row->begin, {{rows.var, rows.var + number(1)}})) != Polynomial(row->end))
    return std::nullopt;
  const Expr begin = substitute(row->begin, {{rows.var, rows.begin}}),
             end = substitute(row->begin, {{rows.var, rows.end}});
  Block all{For{row->var, begin, end, row->step, row->body}};
  if (probe)
    all = {Scope{probe->label, all},
           Scope{probe->label, {For{row->var, maxOf(end - number(1), begin), end, row->step, row->body}}}};
  const Var falls = makeVar("falls", Scalar::I32);
  const Assign test{falls, maxOf(falls, cast(Scalar::I32, less(row->end, row->begin)))};
  const Expr isOrdered = both(less(rows.begin, rows.end), equal(falls, zeroOf(Scalar::I32)));
  return Block{Declare{falls, zeroOf(Scalar::I32)}, For{rows.var, rows.begin, rows.end, rows.step, {test}},
               If{isOrdered, all, {rows}}};
}

} // namespace

Block joinAdjacentRows(const Block& setup) {
  return replaceStmts(setup,
                      [](const Stmt& stmt) { return stmt.as<For>() ? asOneRow(*stmt.as<For>()) : std::nullopt; });
}

} // namespace mdh::codegen
