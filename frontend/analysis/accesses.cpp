#include "frontend/analysis/accesses.h"

#include <array>
#include <span>

namespace mdh::analysis {

std::vector<const Frame*> pathTo(const Frame* frame) {
  std::vector<const Frame*> path;
  for (; frame != nullptr; frame = frame->parent)
    path.push_back(frame);
  std::ranges::reverse(path);
  return path;
}

bool isInLoop(const Frame* frame, const Var& loop) {
  return frame != nullptr && (frame->var == loop || isInLoop(frame->parent, loop));
}

Accesses::Accesses(const Program& program, const Updates& updates)
    : program_(program), updates_(updates), stored_(storedIn(program.body)), mutable_(assignedIn(program.body)) {
  collect(program.body, nullptr);
}

bool Accesses::isWritten(const Buffer& site) const { return mayAliasAny(program_, site, stored_); }

std::pair<const Frame*, const Frame*> Accesses::branch(const Frame* parent, const Expr& condition) {
  Frame& then = frames_.emplace_back(Frame{.parent = parent, .condition = condition});
  then.opposite = add({.parent = parent, .condition = negation(condition), .opposite = &then});
  return {&then, then.opposite};
}

void Accesses::record(Access access) {
  if (all.size() == limits::accesses)
    refuseAsTooLarge(program_.siteOf(access.buffer).location, limits::accesses, "memory accesses");
  for (const Polynomial::Term& term : access.element.terms()) {
    auto product = static_cast<std::size_t>(term.coefficient);
    for (const Expr& atom : term.atoms)
      product *= atom.hash() | 1U;
    access.hash += product;
  }
  all.push_back(std::move(access));
}

void Accesses::collect(const Expr& expr, Point point) {
  if (expr.is(Op::Select)) {
    collect(expr.operand(0), point);
    const auto [then, otherwise] = branch(point.frame, expr.operand(0));
    collect(expr.operand(1), {then, point.stmt, point.frameOfStmt});
    collect(expr.operand(2), {otherwise, point.stmt, point.frameOfStmt});
    return;
  }
  for (const Expr& operand : expr.operands())
    collect(operand, point);
  if (const auto* access = expr.as<Load>())
    record({.point = point, .buffer = access->buffer, .element = Polynomial(expr.operand(0)), .reads = true});
}

void Accesses::collect(const UpdateForm& update, Point point) {
  if (update.guard) {
    collect(update.guard, point);
    point.frame = branch(point.frame, update.guard).first;
  }
  collect(update.term, point);
  for (const Expr& term : update.otherTerms)
    collect(term, point);
  for (const Stmt* stmt : update.operatorStatements)
    collect(*stmt, point.frame);
  for (const Expr& value : update.user ? update.user->values : std::vector<Expr>())
    collect(value, point);
  for (const Expr& target : update.targets())
    if (const auto* access = target.as<Load>()) {
      collect(target.operand(0), point);
      record({point, access->buffer, Polynomial(target.operand(0)), true, true, &update});
    }
}

/// A variable counts, since its value may come from memory.
bool Accesses::readsMemoryIn(const Frame& frame) const {
  return std::ranges::any_of(std::array{frame.begin, frame.end, frame.condition}, [&](const Expr& part) {
    return part && (readsMemory(part) || anyVariable(part, [&](const Var& used) { return lets.contains(used); }));
  });
}

/// A copy of the frames from below `root` down to `frame`, under `onto`.
const Frame* Accesses::grafted(const Frame* frame, const Frame* root, const Frame* onto) {
  if (frame == root)
    return onto;
  return add({frame->kind, grafted(frame->parent, root, onto), frame->var, frame->begin, frame->end, frame->condition});
}

void Accesses::collectFollowers(const UpdateForm& update, const Stmt& stmt, const Frame* frame) {
  const Frame* wins = branch(frame, stmt.as<If>()->condition).first;
  const Frame* contends = update.guard ? branch(frame, update.guard).first : frame;
  const std::size_t first = all.size();
  for (const Stmt* follower : update.followers) {
    collect(*follower, wins);
    if (mayExit(*follower))
      wins = add({Frame::Kind::Skippable, wins});
  }
  for (Access& access : std::span(all).subspan(first)) {
    access.leader = &update;
    const Root& root = *program_.siteOf(access.buffer).root;
    // Nothing may be read ahead for a term that loses: no condition, and no pointer to a row.
    const Frame* above = access.point.frame;
    while (above != wins && above != frame && above->kind != Frame::Kind::Skippable && !readsMemoryIn(*above))
      above = above->parent;
    if (above != wins || !update.besides.contains(access.buffer) || root.pitch)
      continue;
    const Frame* onto = root.isNonNull ? add({.parent = contends, .condition = root.isNonNull}) : contends;
    access.assumed = grafted(access.point.frame, wins, onto);
  }
}

void Accesses::collect(const Stmt& stmt, const Frame* frame) {
  const Point point{frame, &stmt, frame};
  if (const auto update = updates_.find(&stmt); update != updates_.end()) {
    collect(update->second, point);
    if (!update->second.followers.empty())
      collectFollowers(update->second, stmt, frame);
    return;
  }
  for (const Expr& expr : expressionsOf(stmt))
    collect(expr, point);
  if (const auto* store = stmt.as<Store>()) {
    record({.point = point, .buffer = store->buffer, .element = Polynomial(store->subscripts[0]), .writes = true});
  } else if (const auto* let = stmt.as<Let>()) {
    lets[let->var] = {let->value, frame};
  } else if (const auto* allocate = stmt.as<Allocate>()) {
    allocations[allocate->buffer] = frame;
  } else if (stmt.as<Require>() != nullptr) {
    guards.push_back(point);
  } else if (const auto* choice = stmt.as<If>()) {
    const auto [then, otherwise] = branch(frame, choice->condition);
    collect(choice->then, then);
    collect(choice->otherwise, otherwise);
  } else if (const auto* loop = stmt.as<For>()) {
    frame = add({Frame::Kind::Counted, frame, loop->var, loop->begin, loop->end});
    collect(loop->body, mayExit(loop->body) ? add({Frame::Kind::Skippable, frame}) : frame);
  } else if (const auto* repeated = stmt.as<Loop>()) {
    collect(repeated->body, add({Frame::Kind::Repeated, frame}));
  } else if (const auto* scope = stmt.as<Scope>()) {
    collect(scope->body, frame);
  }
}

void Accesses::collect(const Block& block, const Frame* frame) {
  for (const Stmt& stmt : block) {
    collect(stmt, frame);
    if (mayExit(stmt))
      frame = add({Frame::Kind::Skippable, frame});
  }
}

const Frame* Accesses::surestFrameOf(const Access& access) const {
  if (access.assumed != nullptr)
    return access.assumed;
  const Expr element = access.element.toExpr();
  if (usesAny(element, mutable_) || anyLoad(element, [&](const Buffer& site) { return isWritten(site); }))
    return access.point.frame;
  const Root* root = program_.siteOf(access.buffer).root;
  std::unordered_set<const Frame*> sure;
  for (const Access& other : all) {
    if (other.hash != access.hash || program_.siteOf(other.buffer).root != root ||
        other.buffer->element != access.buffer->element || other.element != access.element)
      continue;
    // What both branches touch, their parent touches.
    const Frame* frame = other.point.frame;
    while (sure.insert(frame).second && frame != nullptr && frame->opposite != nullptr &&
           sure.contains(frame->opposite))
      frame = frame->parent;
  }
  for (const Frame* frame : pathTo(access.point.frame))
    if (sure.contains(frame->parent))
      return frame->parent;
  return access.point.frame;
}

} // namespace mdh::analysis
