#include "frontend/analysis/subscripts.h"

#include "frontend/analysis/queries.h"

#include <numeric>

namespace mdh::analysis {
namespace {

bool isUniform(const Term& term, const Setup& setup) {
  return std::ranges::all_of(term.atoms, [&](const Expr& atom) { return setup.isUniform(atom); });
}

std::vector<Term> findStrides(const std::vector<Polynomial>& positions, const Root& root, const Setup& setup) {
  std::vector<Term> strides;
  for (const Polynomial& position : positions)
    for (Term term : position.terms()) {
      const bool varies = std::erase_if(term.atoms, [&](const Expr& atom) { return !setup.isUniform(atom); }) > 0;
      const bool isRow =
          std::ranges::any_of(term.atoms, [&](const Expr& atom) { return contains(root.rowSizes, atom); });
      if (!varies && isRow)
        std::erase_if(term.atoms, [&](const Expr& atom) { return !contains(root.rowSizes, atom); });
      term.coefficient = 1;
      const auto isSame = [&](const Term& known) { return std::ranges::is_permutation(known.atoms, term.atoms); };
      if ((varies || isRow) && !term.atoms.empty() && std::ranges::none_of(strides, isSame))
        strides.push_back(std::move(term));
    }
  const auto depthOf = [&](const Term& stride) {
    return std::pair(-std::ssize(stride.atoms),
                     std::ranges::find_first_of(root.rowSizes, stride.atoms) - root.rowSizes.begin());
  };
  sortBy(strides, depthOf);
  strides.push_back({1, {}});
  return strides;
}

Polynomial polynomialOf(const Term& term) { return Polynomial(std::vector{term}); }

bool isAlwaysNegative(const Polynomial& subscript, const Setup& setup) {
  bool hasConstant = false;
  for (const Term& term : subscript.terms()) {
    if (term.coefficient > 0 || (!term.atoms.empty() && isUniform(term, setup)))
      return false;
    hasConstant = hasConstant || term.atoms.empty();
  }
  return hasConstant;
}

Subscripts split(const Polynomial& position, const std::vector<Term>& strides, const Setup& setup) {
  Subscripts subscripts(strides.size());
  for (const Term& term : position.terms())
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
      if (const std::optional<Term> quotient = quotientOf(term, strides[axis])) {
        subscripts[axis] = subscripts[axis] + polynomialOf(*quotient);
        break;
      }
  // `i*n + n-1-j` is (i, n-1-j) rather than (i+1, -1-j).
  for (std::size_t axis = strides.size() - 1; axis > 0; --axis) {
    const std::optional<Term> row = quotientOf(strides[axis - 1], strides[axis]);
    const auto& outer = subscripts[axis - 1].terms();
    const auto constant = std::ranges::find_if(outer, [](const Term& term) { return term.atoms.empty(); });
    if (!row || constant == outer.end() || constant->coefficient < 0 || !isAlwaysNegative(subscripts[axis], setup))
      continue;
    std::int64_t rows = 0;
    for (const Term& term : outer)
      rows = std::gcd(rows, term.coefficient);
    subscripts[axis - 1] = subscripts[axis - 1] - Polynomial(rows);
    subscripts[axis] = subscripts[axis] + Polynomial(rows) * polynomialOf(*row);
  }
  return subscripts;
}

/// Moves a factor that all subscripts of an axis share, such as a struct's size, into the stride.
void scaleStride(Layout& layout, std::size_t axis) {
  std::int64_t common = 0;
  for (const Subscripts& subscripts : layout.subscripts)
    for (const Term& term : subscripts[axis].terms())
      common = std::gcd(common, term.coefficient);
  if (common <= 1)
    return;
  layout.strides[axis].coefficient = common;
  for (Subscripts& subscripts : layout.subscripts) {
    std::vector<Term> terms = subscripts[axis].terms();
    for (Term& term : terms)
      term.coefficient /= common;
    subscripts[axis] = Polynomial(std::move(terms));
  }
}

std::vector<std::int64_t> rowsOf(const Layout& layout, const Root& root, const RowSearch& search, const Setup& setup) {
  std::vector<std::int64_t> rows;
  for (const std::int64_t bytes : root.rowBytes)
    if (bytes % search.unitBytes == 0 && bytes > search.unitBytes)
      addOnce(rows, bytes / search.unitBytes);
  for (const Subscripts& subscripts : layout.subscripts)
    for (const Term& term : subscripts.back().terms())
      if (root.rowBytes.empty() && !isUniform(term, setup) && std::abs(term.coefficient) >= search.shortestGuess)
        addOnce(rows, std::abs(term.coefficient));
  std::ranges::sort(rows, std::greater());
  return rows;
}

/// Removes the multiples of `row` from the subscript, and returns them in rows.
Polynomial takeRows(Polynomial& subscript, std::int64_t row) {
  std::vector<Term> taken;
  std::int64_t constant = 0;
  bool grows = false;
  for (const Term& term : subscript.terms()) {
    if (term.atoms.empty())
      constant = term.coefficient;
    else if (term.coefficient % row == 0)
      taken.push_back({term.coefficient / row, term.atoms});
    else
      grows = grows || term.coefficient > 0;
  }
  // Where the rest grows, a column near the row's end is rather a stencil's -1 in the next row.
  const std::int64_t shifted = constant + (grows ? row / 2 : 0);
  taken.push_back({shifted / row - (shifted % row < 0 ? 1 : 0), {}});
  Polynomial rows(std::move(taken));
  subscript = subscript - rows * Polynomial(row);
  return rows;
}

} // namespace

std::optional<Term> quotientOf(Term dividend, const Term& divisor) {
  if (dividend.coefficient % divisor.coefficient != 0)
    return std::nullopt;
  dividend.coefficient /= divisor.coefficient;
  for (const Expr& atom : divisor.atoms) {
    const auto found = std::ranges::find(dividend.atoms, atom);
    if (found == dividend.atoms.end())
      return std::nullopt;
    dividend.atoms.erase(found);
  }
  return dividend;
}

Layout delinearize(const std::vector<Polynomial>& positions, const Root& root, const Setup& setup) {
  Layout layout{findStrides(positions, root, setup), {}};
  for (const Polynomial& position : positions)
    layout.subscripts.push_back(split(position, layout.strides, setup));
  for (std::size_t axis = 0; axis + 1 < layout.strides.size(); ++axis)
    scaleStride(layout, axis);
  return layout;
}

void splitConstantRows(Layout& layout, const Root& root, const RowSearch& search, const Setup& setup) {
  for (const std::int64_t row : rowsOf(layout, root, search, setup)) {
    layout.strides.insert(layout.strides.end() - 1, Term{row, {}});
    for (Subscripts& subscripts : layout.subscripts) {
      Polynomial taken = takeRows(subscripts.back(), row);
      subscripts.insert(subscripts.end() - 1, std::move(taken));
    }
  }
}

void dropUnusedAxes(Layout& layout) {
  for (std::size_t axis = layout.strides.size(); axis-- > 0;) {
    if (!std::ranges::all_of(layout.subscripts, [&](const Subscripts& one) { return one[axis].isZero(); }))
      continue;
    layout.strides.erase(layout.strides.begin() + static_cast<std::ptrdiff_t>(axis));
    for (Subscripts& subscripts : layout.subscripts)
      subscripts.erase(subscripts.begin() + static_cast<std::ptrdiff_t>(axis));
  }
}

Polynomial runTimeOffsetOf(const Polynomial& position, const Setup& setup) {
  std::vector<Term> terms = position.terms();
  std::erase_if(terms, [&](const Term& term) { return term.atoms.empty() || !isUniform(term, setup); });
  return Polynomial(std::move(terms));
}

} // namespace mdh::analysis
