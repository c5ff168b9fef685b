#include "codegen/lower/loop_lanes.h"

#include "codegen/lower/dead_code.h"
#include "codegen/lower/vectorize.h"
#include "codegen/schedule/accesses.h"
#include "codegen/schedule/parallel_loops.h"
#include "codegen/schedule/profile.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;
using Total = ParallelLoop::Total;

/// A part of a signed sum or product may wrap where the whole does not.
Scalar carriedTypeOf(const Total& total) {
  const Scalar scalar = total.variable->type.scalar;
  const bool mayWrap = isSigned(scalar) && (total.op == Combine::Add || total.op == Combine::Mul);
  return mayWrap ? integerOfSize(sizeOf(scalar), false) : scalar;
}

class LoopInLanes {
public:
  LoopInLanes(const For& loop, ParallelLoop parallel, const Form& form, const Schedule& schedule)
      : loop_(loop), parallel_(std::move(parallel)), lanes_{.width = schedule.loopLanes, .aliases = form.aliases} {
    // Several vectors hide the latency of the operator, unless the function is long enough to do that.
    const std::int64_t operations = operationsIn(loop.body);
    vectors_ = number(parallel_.totals.empty() || parallel_.gathers || operations > heavyFunction ? 1
                      : operations > lightFunction                                                ? 2
                                                                                                  : 4);
    for (const Total& total : parallel_.totals) {
      const Buffer& array = arrays_[total.variable] = makeBuffer({.name = total.variable->name + "_acc",
                                                                  .element = carriedTypeOf(total),
                                                                  .memory = Memory::Private,
                                                                  .shape = {vectors_}});
      lanes_.wide[array] = widen(array);
      lanes_.protectedArrays.insert(array);
    }
  }

  /// `ahead` runs beside each whole vector, and may use the loop's counter.
  Block build(const Block& ahead, const Expr& streams) const {
    const Var first = indexVar(loop_.var->name + "_step"), turn = indexVar("u" + loop_.var->name);
    const Expr stride = vectors_ * lanes_.width;
    Block block;
    Expr startsAsNumber = boolConstant(true);
    for (const Total& total : parallel_.totals) {
      const Buffer& wide = lanes_.wide.at(arrays_.at(total.variable));
      const Stmt reset = Store{wide, {turn}, splat(identityOf(total.op, carriedTypeOf(total)))};
      append(block, {Allocate{wide}, countTo(turn, vectors_, {reset}, true)});
      if (replacesNan(total.op))
        startsAsNumber = both(startsAsNumber, equal(total.variable, total.variable));
    }
    const Expr begin = named(block, loop_.var->name + "_begin", loop_.begin);
    const Expr end = named(block, loop_.var->name + "_end", maxOf(loop_.end, begin));
    const Expr rest = named(block, loop_.var->name + "_rest", end - both(end - begin, stride - number(1)));

    Lanes whole = lanes_, partial = lanes_;
    whole.streams = streams;
    const Block step = joined(joined({Let{loop_.var, first + turn * lanes_.width}}, ahead), vector(whole, turn));
    block.emplace_back(For{first, begin, rest, stride, {countTo(turn, vectors_, step, true)}});
    Block edge;
    partial.count = named(edge, "lanes", minOf(lanes_.width, end - loop_.var));
    append(edge, vector(partial, number(0)));
    block.push_back(isNumber(vectors_, 1) ? Stmt(If{less(rest, end), joined({Let{loop_.var, rest}}, edge)})
                                          : For{loop_.var, rest, end, lanes_.width, edge});
    for (const Total& total : parallel_.totals)
      append(block, fold(total));
    return branch(startsAsNumber, std::move(block), {loop_});
  }

private:
  Block vector(Lanes lanes, const Expr& turn) const {
    lanes.consecutive = {loop_.var};
    const Block body = replaceStmts(parallel_.body, [&](const Stmt& stmt) -> std::optional<Block> {
      const auto* update = stmt.as<Update>();
      if (!update)
        return std::nullopt;
      const Total& total = *std::ranges::find(parallel_.totals, update->result, &Total::variable);
      const Expr sofar = load(arrays_.at(total.variable), {turn});
      return Block{storeTo(sofar, combine(total.op, sofar, cast(carriedTypeOf(total), update->term)))};
    });
    return vectorize(removeDeadCode(body), lanes);
  }

  Block fold(const Total& total) const {
    const Buffer& wide = lanes_.wide.at(arrays_.at(total.variable));
    const Var turn = indexVar("turn");
    const Expr all = load(wide, {number(0)});
    const auto join = [&](const Expr& sofar, const Expr& next) { return combine(total.op, sofar, next); };
    Block block{For{turn, number(1), vectors_, number(1), {storeTo(all, join(all, load(wide, {turn})))}, true}};
    const Expr result = join(cast(carriedTypeOf(total), total.variable), foldLanes(all, join, lanes_.width, block));
    return joined(block, {Assign{total.variable, cast(total.variable->type.scalar, result)}});
  }

  const For& loop_;
  ParallelLoop parallel_;
  Lanes lanes_;
  Expr vectors_;
  std::unordered_map<Var, Buffer> arrays_; ///< For each total, its part in each of the vectors.
};

class LoopsInLanes {
public:
  LoopsInLanes(const Form& form, const Schedule& schedule)
      : form_(form), schedule_(schedule), loops_(parallelLoopsIn(form.body.block, form)),
        accesses_(accessesOf(form.body.inlined(), form.dimensions)) {}

  Block build() const {
    const auto workOf = [](const For* loop) { return operationsIn(loop->body); };
    return replaceStmts(form_.body.block, [&](const Stmt& stmt) -> std::optional<Block> {
      const For* loop = stmt.as<For>();
      std::optional<ParallelLoop> parallel = contains(loops_, loop) ? parallelLoopOf(*loop, form_) : std::nullopt;
      if (!parallel)
        return std::nullopt;
      const bool isBusiest = loop == std::ranges::max(loops_, {}, workOf);
      const bool streams = !anyStmt(loop->body, [&](const Stmt& inner) {
        return inner.as<Store>() && !isOnlyWritten(inner.as<Store>()->buffer);
      });
      return LoopInLanes(*loop, std::move(*parallel), form_, schedule_)
          .build(isBusiest ? prefetchNextRow(loop->var) : Block(), streams ? schedule_.streams : Expr());
    });
  }

private:
  bool isOnlyWritten(const Buffer& buffer) const {
    return std::ranges::count(accesses_, buffer, &Access::buffer) == 1 &&
           std::ranges::find(accesses_, buffer, &Access::buffer)->isStore;
  }

  /// Memory would be idle while the later loops work on a row that is in the cache.
  Block prefetchNextRow(const Var& counter) const {
    if (!schedule_.readAhead || schedule_.axes.empty())
      return {};
    const Var& row = form_.dimensions[schedule_.axes.back().dimensions.back()].index;
    const VarSet locals = declaredIn(form_.body.block);
    Block block;
    std::vector<Buffer> fetched;
    for (const For* loop : loops_)
      for (const Expr& element : parallelLoopOf(*loop, form_).value_or(ParallelLoop()).contiguous) {
        const Buffer& buffer = element.as<Load>()->buffer;
        if (!uses(element, row) || usesAny(substitute(element, {{loop->var, number(0)}}), locals) ||
            !std::ranges::all_of(element.operands(), isSpeculatable) || contains(fetched, buffer))
          continue;
        fetched.push_back(buffer);
        const Expr next = substitute(element, {{loop->var, counter}, {row, row + schedule_.readAhead}});
        const bool mayBypass = schedule_.streams && isOnlyWritten(buffer);
        append(block, branch(mayBypass ? negation(isSet(schedule_.streams)) : boolConstant(true),
                             {Effect{Effect::Kind::Prefetch, {next}}}));
      }
    return branch(isSet(schedule_.readAhead), std::move(block));
  }

  const Form& form_;
  const Schedule& schedule_;
  std::vector<const For*> loops_;
  std::vector<Access> accesses_;
};

} // namespace

Form withLoopsInLanes(Form form, const Schedule& schedule) {
  if (schedule.loopLanes)
    form.body.block = LoopsInLanes(form, schedule).build();
  return form;
}

} // namespace mdh::codegen
