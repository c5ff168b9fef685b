#include "frontend/analysis/results.h"

#include "frontend/analysis/operators.h"

namespace mdh::analysis {
namespace {

bool isSameElement(const Expr& one, const Expr& other) {
  if (one.as<Load>() == nullptr || other.as<Load>() == nullptr)
    return one == other;
  const Buffer& buffer = one.as<Load>()->buffer;
  return buffer == other.as<Load>()->buffer &&
         Polynomial(flatIndex(buffer, one.operands())) == Polynomial(flatIndex(buffer, other.operands()));
}

class Marker {
public:
  Marker(const Program& program, const Updates& updates, const ArgumentBuffers& buffers)
      : program_(program), updates_(updates), buffers_(buffers) {}

  MarkedProgram run(const std::vector<Reduction>& reductions) {
    std::vector<Var> variables;
    variables.reserve(reductions.size());
    for (const Reduction& reduction : reductions)
      variables.push_back(add(reduction));
    const Block replaced = replaceStmts(program_.body, [&](const Stmt& stmt) {
      return replacements_.contains(&stmt) ? std::optional(replacements_.at(&stmt)) : std::nullopt;
    });
    marked_.body = buffers_.withViews(withoutMarks(program_, replaced));
    for (std::size_t at = 0; at < reductions.size(); ++at)
      if (reductions[at].isScan() && !reductions[at].isScatter)
        marked_.body = withRunningValues(marked_.body, reductions[at], variables[at]);
    return std::move(marked_);
  }

private:
  UpdateForm formOf(const Stmt* stmt, const Reduction& reduction) const {
    const UpdateForm& update = updates_.at(stmt);
    return update.half && (reduction.isScan() || reduction.isScatter) ? onBitsOfHalves(update, *update.half) : update;
  }

  Operator withViews(Operator user) const {
    user.block = buffers_.withViews(withoutMarks(program_, user.block));
    for (Expr& value : user.values)
      value = buffers_.withViews(value);
    return user;
  }

  const Bins* addBins(const Reduction& reduction) {
    std::vector<const UpdateForm*> all;
    all.reserve(reduction.statements.size());
    for (const Stmt* stmt : reduction.statements)
      all.push_back(&updates_.at(stmt));
    return reduction.isScatter ? &marked_.bins.emplace_back(binsFor(program_, all, reduction.isScan(), buffers_))
                               : nullptr;
  }

  Var add(const Reduction& reduction) {
    const UpdateForm model = formOf(reduction.statements.front(), reduction);
    const Bins* bins = addBins(reduction);
    std::vector<Var> components;
    for (const Expr& target : model.targets()) {
      Carried result{bins != nullptr ? bins->targets[components.size()] : buffers_.withViews(target), model.op,
                     factsOf(program_, target)};
      result.level = *reduction.levels.begin();
      result.half = model.half;
      const auto* element = result.target.as<Load>();
      components.push_back(
          makeVar(element != nullptr ? element->buffer->name + "_acc" : result.facts.text, result.start().type()));
      marked_.results.emplace(components.back(), std::move(result));
    }
    Carried& result = marked_.results.at(components.front());
    result.members.assign(components.begin() + 1, components.end());
    result.isScan = reduction.isScan();
    if (model.user)
      result.user = withViews(*model.user);
    if (bins != nullptr)
      result.bins = {bins->index, bins->count};
    for (const Stmt* stmt : reduction.statements)
      replacements_[stmt] = mark(formOf(stmt, reduction), components.front(), bins);
    return components.front();
  }

  Block mark(const UpdateForm& update, const Var& variable, const Bins* bins) {
    Carried& result = marked_.results.at(variable);
    result.writesOnlyChanges = result.writesOnlyChanges || update.writesOnlyChanges;
    Block block{
        Update{variable, update.term, update.otherTerms, bins != nullptr ? bins->binOf(update.target) : Expr()}};
    if (!update.followers.empty()) {
      append(block, followersOf(update));
      const Var marker = makeVar("wins", Scalar::Bool);
      result.wins.push_back({marker, update.lastTieWins});
      block = {If{marker, std::move(block)}};
    }
    return update.guard ? Block{If{update.guard, std::move(block)}} : block;
  }

  Block withRunningValues(const Block& body, const Reduction& scan, const Var& variable) const {
    const std::vector<Var> components = componentsOf(variable, marked_.results);
    const Replacement running = [&](const Expr& node) {
      for (const Var& component : components)
        if (isSameElement(node, marked_.results.at(component).target))
          return Expr(component);
      return Expr();
    };
    return replaceStmts(body, [&](const Stmt& stmt) {
      const bool isItsLoop =
          stmt.as<For>() != nullptr && stmt.as<For>()->var == program_.chain[*scan.levels.begin()].var;
      return isItsLoop ? std::optional(Block{mapParts(stmt, std::identity(),
                                                      [&](const Block& inner) { return rewrite(inner, running); })})
                       : std::nullopt;
    });
  }

  const Program& program_;
  const Updates& updates_;
  const ArgumentBuffers& buffers_;
  std::unordered_map<const Stmt*, Block> replacements_;
  MarkedProgram marked_;
};

} // namespace

MarkedProgram markUpdates(const Program& program, const Updates& updates, const std::vector<Reduction>& reductions,
                          const ArgumentBuffers& buffers) {
  return Marker(program, updates, buffers).run(reductions);
}

} // namespace mdh::analysis
