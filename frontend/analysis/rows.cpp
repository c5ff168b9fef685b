#include "frontend/analysis/rows.h"

#include "ir/slice.h"

namespace mdh::analysis {
namespace {

Footprint::Use useOf(const Access& access, const Frame* frame, const Extent& columns) {
  if (!access.writes)
    return Footprint::Use::Read;
  const bool isRun = columns.steps.empty() || (columns.steps.size() == 1 && asInteger(columns.steps[0].stride) == 1);
  return columns.isDense && isRun && frame == access.point.frame ? Footprint::Use::Overwrite : Footprint::Use::Write;
}

/// Kernels may evaluate the terms of `&&` and `||` in every iteration, so the rows that those read must be there.
Updates logicalUpdatesOf(const Program& program, const IndexForms& forms) {
  Updates updates = findUpdates(program, forms);
  std::erase_if(updates,
                [](const auto& one) { return one.second.op != Combine::All && one.second.op != Combine::Any; });
  return updates;
}

class Surveyor {
public:
  Surveyor(const Program& program, Setup& setup, IndexForms& forms, std::size_t parallelLoops)
      : program_(program), setup_(setup), logical_(logicalUpdatesOf(program, forms)), accesses_(program, logical_),
        extents_(program, accesses_, setup, forms, parallelLoops) {}

  Block run(ArgumentBuffers& buffers, BufferSet& inspected) {
    Block touches;
    for (const Access& access : accesses_.all)
      if (program_.siteOf(access.buffer).root->pitch)
        append(touches, touchesOf(access));
    inspected.insert(extents_.inspected().begin(), extents_.inspected().end());
    Block code = setup_.block();
    append(code, std::move(touches));
    code = rewrite(withoutDeadCode(code), [&](const Expr& node) { return throughTable(node); });
    Substitution names;
    code = instantiate(code, names);
    // A subscript so long that it was not multiplied out.
    const VarSet read = readIn(code);
    for (const auto& [root, buffer] : tables_) {
      if (read.contains(root->pitch))
        refuse(Message::UnknownRows, program_.chain[0].location, {root->name});
      buffers.adopt(root, buffer);
    }
    return code;
  }

private:
  /// The element as `rows[row, column]`.
  Expr inRows(const Buffer& site, const Polynomial& element) {
    const Root* root = program_.siteOf(site).root;
    const Term stride{root->pitchUnit / sizeOf(site->element.scalar), {root->pitch}};
    auto known = std::ranges::find_if(
        tables_, [&](const auto& one) { return one.first == root && one.second->element == site->element; });
    if (known == tables_.end()) {
      const std::vector<Expr> strides{expressionOf(stride), indexConstant(1)};
      known = tables_.emplace(known, root, makeBuffer({root->name, site->element, Memory::Argument, {}, strides}));
    }
    std::vector<Term> row;
    std::vector<Term> column;
    for (const Term& term : element.terms()) {
      if (const std::optional<Term> rows = stride.coefficient > 0 ? quotientOf(term, stride) : std::nullopt)
        row.push_back(*rows);
      else
        column.push_back(term);
    }
    return load(known->second, {Polynomial(std::move(row)).toExpr(), Polynomial(std::move(column)).toExpr()});
  }

  Expr throughTable(const Expr& node) {
    const auto* access = node.as<Load>();
    if (access == nullptr || !program_.sites.contains(access->buffer) || !program_.siteOf(access->buffer).root->pitch)
      return {};
    return rewrite(inRows(access->buffer, Polynomial(node.operand(0))),
                   [&](const Expr& inner) { return throughTable(inner); });
  }

  Block touchesOf(const Access& access) {
    const Expr element = inRows(access.buffer, access.element);
    const Frame* frame = accesses_.surestFrameOf(access);
    const auto report = [&](const Expr& row, const Extent& columns) {
      const Expr count = Polynomial(columns.highest() - columns.lowest() + indexConstant(1)).toExpr();
      const Expr use = indexConstant(static_cast<std::int64_t>(useOf(access, frame, columns)));
      return Block{
          Effect{Effect::Kind::Touch, {load(element.as<Load>()->buffer, {row, columns.lowest()}), count, use}}};
    };
    std::optional<Block> code = extents_.byRows(frame, access.point, element.operand(0), element.operand(1), report);
    if (!code)
      refuse(Message::UnknownRows, program_.siteOf(access.buffer).location, {program_.siteOf(access.buffer).text});
    return std::move(*code);
  }

  const Program& program_;
  Setup& setup_;
  Updates logical_;
  Accesses accesses_;
  Extents extents_;
  std::vector<std::pair<const Root*, Buffer>> tables_;
};

} // namespace

Block surveyRows(const Program& program, Setup& setup, IndexForms& forms, ArgumentBuffers& buffers,
                 ArgumentBuffers::Execution& execution) {
  if (std::ranges::none_of(program.roots, [](const Root& root) { return root.pitch != nullptr; }))
    return {};
  return Surveyor(program, setup, forms, execution.depth).run(buffers, execution.inspected);
}

} // namespace mdh::analysis
