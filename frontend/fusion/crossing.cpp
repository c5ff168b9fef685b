// A p and A^T r reduce different dimensions, so no single hom holds both. They become a map over blocks of rows, whose
// function sums each row and adds it to the block's own column sums, and a fold of those. The blocks follow from the
// sizes alone, so results do not depend on the threads. A GPU would have too few items that way.
#include "frontend/fusion/joins.h"
#include "frontend/fusion/traits.h"

#include <algorithm>

namespace mdh::fusion {

using namespace ir;

namespace {

constexpr std::int64_t rowsAtOnce = 4; ///< They share the loads and stores of the column sums.
constexpr std::int64_t fewestRowsInBlock = 64, mostBlocks = 128;
constexpr std::int64_t fewestRows = 256, fewestColumns = 256;
/// Column sums that need the row sums take a loop of their own, which only gains where the matrix comes from memory.
constexpr std::int64_t fewestElementsForTwoLoops = 1 << 22;

bool isPlainSum(const Hom& hom) {
  const auto adds = [](const Accumulator& result) { return result.op == Combine::Add && !result.writesOnlyChanges; };
  return isFold(hom) && hom.dimensions.size() == 2 && dimensionsOf(hom, true).size() == 1 && hom.constraints.empty() &&
         std::ranges::all_of(hom.results, adds) && !hasLoops(hom.body) && !isProduct(hom) &&
         std::ranges::none_of(accessesOf(hom.body), &Access::writes);
}

Block withAssignments(const Block& body) {
  return replaceStmts(body, [](const Stmt& stmt) -> std::optional<Block> {
    const auto* update = stmt.as<Update>();
    return update ? std::optional(Block{Assign{update->result, update->result + update->term}}) : std::nullopt;
  });
}

Expr divideUp(const Expr& dividend, const Expr& divisor) { return (dividend + divisor - indexConstant(1)) / divisor; }

/// Both homs are spelled in the dimensions of `rows`.
class BlockBuilder {
public:
  BlockBuilder(const Hom& rows, const Hom& columns, std::vector<Buffer> partials, bool needsRowSums)
      : rows_(rows), columns_(columns), row_(dimensionsOf(rows, false)[0]), column_(dimensionsOf(rows, true)[0]),
        partials_(std::move(partials)), needsRowSums_(needsRowSums) {}

  Hom build(const Expr& blocks, const Expr& height) const {
    const Var first = makeVar("first_row", Scalar::Index), end = makeVar("end_row", Scalar::Index);
    const Var rest = makeVar("rest_row", Scalar::Index);
    Block body{Let{first, block_ * height}, Let{end, minOf(first + height, row_.extent)},
               Let{rest, end - (end - first) % indexConstant(rowsAtOnce)}};
    body.emplace_back(alongRow([&](const Var& column) {
      Block clear;
      for (const Buffer& partial : partials_)
        clear.emplace_back(Store{partial, {block_, column}, identityOf(Combine::Add, partial->element.scalar)});
      return clear;
    }));
    body.emplace_back(overRows(first, rest, rowsAtOnce));
    body.emplace_back(overRows(rest, end, 1));
    return {.dimensions = {{block_, blocks}}, .body = body};
  }

private:
  For alongRow(const std::function<Block(const Var&)>& bodyAt) const {
    const Var column = makeVar(column_.index->name, Scalar::Index);
    return {column, indexConstant(0), column_.extent, indexConstant(1), bodyAt(column)};
  }

  static Block atColumn(const Block& body, std::vector<Substitution> rows, const Substitution& common) {
    Block code;
    for (Substitution& names : rows) {
      names.insert(common.begin(), common.end());
      append(code, instantiate(withAssignments(body), names));
    }
    return code;
  }

  Block addToRowSums(const std::vector<Substitution>& rows, const Var& column) const {
    return atColumn(rows_.body, rows, {{column_.index, column}});
  }

  Block addToColumnSums(const std::vector<Substitution>& rows, const Var& column) const {
    Substitution common{{column_.index, column}};
    Block code, stores;
    for (std::size_t at = 0; at < partials_.size(); ++at) {
      const Var& result = columns_.results[at].var;
      const Var sum = makeVar(result->name, result->type);
      common[result] = sum;
      code.emplace_back(Declare{sum, load(partials_[at], {block_, column})});
      stores.emplace_back(Store{partials_[at], {block_, column}, sum});
    }
    append(code, atColumn(columns_.body, rows, common));
    append(code, stores);
    return code;
  }

  For overRows(const Expr& begin, const Expr& end, std::int64_t count) const {
    For loop{makeVar(row_.index->name, Scalar::Index), begin, end, indexConstant(count), {}};
    Block start;
    for (const Accumulator& result : rows_.results)
      start.emplace_back(Declare{result.var, zeroOf(result.var->type.scalar)});
    append(start, rows_.init);
    std::vector<Substitution> rows;
    for (std::int64_t at = 0; at < count; ++at) {
      rows.push_back({{row_.index, loop.var + indexConstant(at)}});
      append(loop.body, instantiate(start, rows.back()));
    }
    loop.body.emplace_back(alongRow([&](const Var& column) {
      Block code = addToRowSums(rows, column);
      append(code, needsRowSums_ ? Block() : addToColumnSums(rows, column));
      return code;
    }));
    for (Substitution names : rows)
      append(loop.body, instantiate(rows_.finish, names));
    if (needsRowSums_) // The rows are still in the cache.
      loop.body.emplace_back(alongRow([&](const Var& column) { return addToColumnSums(rows, column); }));
    return loop;
  }

  const Hom &rows_, &columns_;
  Dimension row_, column_;
  Var block_ = makeVar("block", Scalar::Index);
  std::vector<Buffer> partials_;
  bool needsRowSums_;
};

/// `columns` with the partial sums of the blocks as its terms.
Hom foldOfBlocks(Hom columns, const Expr& blocks, const std::vector<Buffer>& partials) {
  const Dimension block{makeVar("block", Scalar::Index), blocks, true}, column = dimensionsOf(columns, false)[0];
  columns.when = {};
  columns.dimensions = {block, column};
  columns.body.clear();
  for (std::size_t at = 0; at < partials.size(); ++at)
    columns.body.emplace_back(Update{columns.results[at].var, load(partials[at], {block.index, column.index})});
  return columns;
}

} // namespace

Homs joinCrossingSums(Hom earlier, Hom later, Premises& premises) {
  if (premises.isForGpu || !isPlainSum(earlier) || !isPlainSum(later) || combinesRows(earlier) == combinesRows(later))
    return {};
  const bool columnsComeFirst = combinesRows(earlier);
  if (columnsComeFirst && !premises.conflictsOf(earlier, later).empty())
    return {};
  Hom &rows = columnsComeFirst ? later : earlier, &columns = columnsComeFirst ? earlier : later;
  const Dimension row = dimensionsOf(rows, false)[0], column = dimensionsOf(rows, true)[0];
  Hom terms{.dimensions = columns.dimensions, .body = columns.body};
  const std::optional<Match> match = matchDimensions({rows, rows.dimensions}, {terms, terms.dimensions}, {}, premises);
  if (!match || match->cuts[0].whole.reduced == match->cuts[0].parts[0].reduced ||
      contiguousDimensionOf(match->link, rows.dimensions) != column.index)
    return {};
  const Arrays rowSums = premises.conflictsOf(rows, terms);
  for (const std::size_t array : rowSums)
    if (!alignArray(array, {row}, rows, terms, premises))
      return {};
  Arrays targets;
  for (const Access& access : accessesOf(rows))
    targets.insert(premises.arrayOf(access.element));
  spellOutTargets(rows, targets, premises);

  Guards& guards = premises.guards;
  premises.requireToRun(rows);
  premises.requireToRun(columns);
  guards.requireAtMost(indexConstant(fewestRows), row.extent, wouldLose);
  guards.requireAtMost(indexConstant(fewestColumns), column.extent, wouldLose);
  if (!rowSums.empty())
    guards.requireAtMost(indexConstant(fewestElementsForTwoLoops), pointsOf(rows.dimensions), wouldLose);
  const Expr steps = divideUp(row.extent, indexConstant(mostBlocks * rowsAtOnce));
  const Expr height =
      guards.name("block_rows", maxOf(steps * indexConstant(rowsAtOnce), indexConstant(fewestRowsInBlock)));
  const Expr blocks = guards.name("block_count", divideUp(row.extent, height));
  std::vector<Buffer> partials;
  for (const Accumulator& result : columns.results) {
    partials.push_back(makeBuffer({.name = result.var->name + "_blocks",
                                   .element = result.var->type,
                                   .memory = Memory::Temporary,
                                   .shape = {blocks, column.extent}}));
    premises.temporaries.push_back(partials.back());
    premises.arrays.emplace(partials.back(), premises.arrays.size());
  }
  terms.results = columns.results;
  return {BlockBuilder(rows, terms, partials, !rowSums.empty()).build(blocks, height),
          foldOfBlocks(columns, blocks, partials)};
}

} // namespace mdh::fusion
