#include "frontend/analysis/extents.h"

#include "frontend/analysis/corners.h"
#include "frontend/analysis/inspectors.h"
#include "ir/slice.h"

#include <limits>
#include <numeric>
#include <ranges>

namespace mdh::analysis {

/// A loop, or a condition, with the definitions of its variables written out.
struct Extents::Item {
  Var var = {};
  Expr begin = {}, end = {}, condition = {};

  std::vector<Expr> expressions() const { return var ? std::vector<Expr>{var, begin, end} : std::vector{condition}; }
};

namespace {

constexpr int maxExpandedNodes = 500;
constexpr int maxExpandedDepth = 32;

/// Whether the write may come before the read. Iterations of a parallel loop do not see each other's writes.
bool mayPrecede(const Access& write, const Access& read, std::size_t parallelLoops) {
  if (&write <= &read)
    return true;
  const std::vector<const Frame*> path = pathTo(write.point.frame);
  std::size_t sharedLoops = 0;
  for (const Frame* frame : pathTo(read.point.frame))
    if (contains(path, frame) && (frame->kind == Frame::Kind::Counted || frame->kind == Frame::Kind::Repeated))
      ++sharedLoops;
  return sharedLoops > parallelLoops;
}

/// The uniform factor that all terms share.
Term commonFactorOf(const Polynomial& polynomial, const Setup& setup) {
  Term factor{0, {}};
  for (const Term& term : polynomial.terms())
    factor.coefficient = std::gcd(factor.coefficient, term.coefficient);
  if (polynomial.isZero())
    return {1, {}};
  for (const Expr& atom : polynomial.terms()[0].atoms) {
    factor.atoms.push_back(atom);
    const auto divides = [&](const Term& term) { return quotientOf(term, factor).has_value(); };
    if (!setup.isUniform(atom) || !std::ranges::all_of(polynomial.terms(), divides))
      factor.atoms.pop_back();
  }
  return factor;
}

Block renewed(const Block& block) {
  Substitution names;
  return instantiate(block, names);
}

Polynomial dividedBy(const Polynomial& polynomial, const Term& factor) {
  std::vector<Term> terms;
  for (const Term& term : polynomial.terms())
    terms.push_back(quotientOf(term, factor).value_or(term));
  return Polynomial(std::move(terms));
}

/// The variables of an affine index that steps through rows, with their slopes. None for any other index.
std::vector<std::pair<Var, Expr>> slopesOfRows(const Polynomial& index, const std::vector<Var>& variables) {
  std::vector<std::pair<Var, Expr>> slopes;
  bool hasRows = false;
  for (const Var& variable : variables) {
    const std::optional<Polynomial> slope = index.coefficientOf(variable);
    if (!slope || usesAny(slope->toExpr(), {variables.begin(), variables.end()}))
      return {};
    if (slope->isZero())
      continue;
    hasRows = hasRows || (slope->asConstant() != 1 && slope->asConstant() != -1);
    slopes.emplace_back(variable, slope->toExpr());
  }
  return hasRows && slopes.size() > 1 ? slopes : decltype(slopes)();
}

/// Replaces the last step, a range of elements, by the box around a triangle if that lies within the range. The box
/// leaves out what lies between the rows, such as the other blocks of a matrix.
void narrowToBox(Extent& extent, Setup& setup, const std::vector<Footprint::Step>& box) {
  const Footprint::Step range = extent.steps.back();
  const Expr one = indexConstant(1);
  Expr length = one;
  for (const Footprint::Step& side : box)
    length = length + (side.count - one) * side.stride;
  const Expr fits = setup.name(equal(length, range.count), "is_box");
  extent.steps.pop_back();
  for (const Footprint::Step& side : box) {
    const bool isLast = &side == &box.back();
    extent.steps.push_back({setup.name(select(fits, side.count, isLast ? range.count : one), "count"),
                            setup.name(select(fits, side.stride, one) * range.stride, "step")});
  }
}

void addRange(Extent& extent, Setup& setup, const Expr& lowest, const Expr& highest, const Expr& stride) {
  const Expr isReached = lessEqual(lowest, highest);
  const Expr zero = indexConstant(0);
  extent.when = both(extent.when, isReached);
  extent.isDense = false;
  if (asInteger(stride) == 0)
    return;
  extent.first = extent.first + setup.name(select(isReached, lowest, zero), "first") * stride;
  extent.steps.push_back({setup.name(select(isReached, highest - lowest + indexConstant(1), zero), "count"), stride});
}

Expr extremeOf(const Extent& extent, Op op) {
  Expr value = extent.first;
  for (const Footprint::Step& step : extent.steps)
    value = value + binary(op, step.stride, indexConstant(0)) * (step.count - indexConstant(1));
  return normalForm(value);
}

} // namespace

Expr Extent::lowest() const { return extremeOf(*this, Op::Min); }
Expr Extent::highest() const { return extremeOf(*this, Op::Max); }

Extents::Extents(const Program& program, const Accesses& accesses, Setup& setup, IndexForms& forms,
                 std::size_t parallelLoops)
    : program_(program), accesses_(accesses), setup_(setup), forms_(forms) {
  for (const Access& write : accesses.all) {
    if (!write.writes)
      continue;
    for (const Access& read : accesses.all)
      if (read.reads && !unstable_.contains(read.buffer) &&
          mayAlias(program.siteOf(write.buffer), program.siteOf(read.buffer)) && mayPrecede(write, read, parallelLoops))
        unstable_.insert(read.buffer);
  }
}

/// The expression in terms of loop variables, uniform values and memory as it is before the nest, if it has such a
/// form.
Expr Extents::expand(const Expr& expr, int depth) const {
  bool fails = depth > maxExpandedDepth;
  const Expr result = rewrite(expr, [&](const Expr& node) -> Expr {
    if (const auto* access = node.as<Load>())
      fails = fails || access->buffer->memory == Memory::Private || unstable_.contains(access->buffer);
    const Var* variable = node.as<Var>();
    if (fails || variable == nullptr || setup_.isUniform(*variable) || forms_.isLoop(*variable))
      return {};
    const auto let = accesses_.lets.find(*variable);
    const Expr value = let == accesses_.lets.end() ? Expr() : expand(let->second.value, depth + 1);
    fails = !value;
    return value;
  });
  return fails || !fitsIn(result, maxExpandedNodes) ? Expr() : result;
}

/// Makes `0 <= constraint` a bound of the innermost loop that it uses.
bool Extents::tighten(const Polynomial& constraint, std::vector<Item>& items) const {
  if (!forms_.isAffine(constraint))
    return false;
  for (Item& loop : std::views::reverse(items)) {
    const std::optional<Polynomial> slope = loop.var ? constraint.coefficientOf(loop.var) : Polynomial();
    if (!slope || slope->isZero())
      continue;
    const Expr rest = constraint.withoutTermsUsing({loop.var}).toExpr();
    if (slope->asConstant() == 1)
      loop.begin = maxOf(loop.begin, normalForm(unary(Op::Neg, rest)));
    else if (slope->asConstant() == -1)
      loop.end = minOf(loop.end, rest + indexConstant(1));
    return slope->asConstant() == 1 || slope->asConstant() == -1;
  }
  return false;
}

void Extents::addCondition(const Expr& condition, std::vector<Item>& items) const {
  const auto constraints = forms_.constraintsOf(condition);
  if (!constraints || !std::ranges::all_of(*constraints, [&](const Polynomial& one) { return tighten(one, items); }))
    items.push_back({.condition = expand(condition)});
}

std::optional<std::vector<Extents::Item>> Extents::itemsOf(const Frame* innermost, bool ignoresData) const {
  std::vector<Item> items;
  VarSet dropped;
  const auto isUsable = [&](const Expr& expanded) {
    return expanded && (!ignoresData || (isSpeculatable(expanded) && !usesAny(expanded, dropped)));
  };
  bool isComplete = true;
  for (const Frame* frame : pathTo(innermost)) {
    if (frame->kind == Frame::Kind::Counted) {
      const Item loop{frame->var, expand(frame->begin), expand(frame->end)};
      if (isUsable(loop.begin) && isUsable(loop.end))
        items.push_back(loop);
      else
        dropped.insert(frame->var);
    } else if (frame->kind == Frame::Kind::Condition) {
      for (const Expr& conjunct : conjunctsOf(frame->condition)) {
        if (isUsable(expand(conjunct)))
          addCondition(conjunct, items);
        else
          isComplete = false;
      }
    } else {
      isComplete = false;
    }
  }
  return ignoresData || (isComplete && dropped.empty()) ? std::optional(items) : std::nullopt;
}

Block Extents::nest(std::span<const Item> items, Block body) {
  for (const Item& item : std::views::reverse(items)) {
    if (item.var)
      body = {For{item.var, item.begin, item.end, indexConstant(1), std::move(body)}};
    else
      body = {If{item.condition, std::move(body)}};
  }
  return body;
}

/// Runs `record` at least at the points where the index is lowest and highest.
Block Extents::search(std::span<const Item> items, const Polynomial& index, const Block& record) {
  const Expr value = index.toExpr();
  const auto last = std::ranges::find_if(items.rbegin(), items.rend(),
                                         [&](const Item& item) { return item.var && uses(value, item.var); });
  const std::size_t varying = items.rend() - last;
  const Label found = makeLabel("found");
  Block once = record;
  once.emplace_back(Exit{found});
  if (varying == 0 || !index.coefficientOf(last->var))
    return nest(items.first(varying), {Scope{found, nest(items.subspan(varying), once)}});
  const Block inner = nest(items.subspan(varying), once);
  const Block mirrored = substitute(inner, {{last->var, last->begin + last->end - indexConstant(1) - last->var}});
  const std::span<const Item> loop = items.subspan(varying - 1, 1);
  return nest(items.first(varying - 1), {Scope{found, nest(loop, inner)}, Scope{found, nest(loop, mirrored)}});
}

bool Extents::addCorners(const std::vector<Item>& items, const Polynomial& index, Extent& extent) {
  Polytope domain;
  for (const Item& item : items) {
    if (!item.var) {
      domain.conditions.push_back(item.condition);
      continue;
    }
    domain.variables.push_back(item.var);
    std::ranges::move(IndexForms::constraintsOf(item.var, item.begin, item.end),
                      std::back_inserter(domain.constraints));
  }
  const Term factor = commonFactorOf(index, setup_);
  std::vector values{dividedBy(index, factor)};
  const std::vector<std::pair<Var, Expr>> slopes = slopesOfRows(values[0], domain.variables);
  for (const auto& [variable, slope] : slopes)
    values.emplace_back(Expr(variable));
  const std::optional<std::vector<Extremes>> extremes = extremesIn(domain, values, setup_, forms_);
  if (!extremes)
    return false;
  const Expr zero = indexConstant(0);
  const Extremes& whole = extremes->front();
  addRange(extent, setup_, whole.lowest, whole.highest, index.isZero() ? zero : expressionOf(factor));
  std::vector<Footprint::Step> box;
  for (const auto& [variable, slope] : slopes) {
    const Extremes& side = (*extremes)[box.size() + 1];
    const Expr count =
        select(lessEqual(side.lowest, side.highest), side.highest - side.lowest + indexConstant(1), zero);
    box.push_back({setup_.name(count, variable->name + "_count"), maxOf(slope, unary(Op::Neg, slope))});
  }
  if (!box.empty())
    narrowToBox(extent, setup_, box);
  return true;
}

void Extents::inspect(std::vector<Item> items, const Polynomial& index, Extent& extent) {
  const Term factor = commonFactorOf(index, setup_);
  const Polynomial position = dividedBy(index, factor);
  // The loops that matter go first, so that the search can leave the others early.
  sortBy(items, [&](const Item& item) {
    return !item.var || !uses(position.toExpr(), item.var) || !setup_.isUniform(item.end - item.begin);
  });
  std::vector<Expr> key{position.toExpr()};
  for (const Item& item : items)
    std::ranges::copy(item.expressions(), std::back_inserter(key));
  // Memory may be read only if the groups before this one let the program get here.
  const Expr when = std::ranges::all_of(key, isSpeculatable) ? isWanted_ : both(isWanted_, extent.when);
  key.push_back(when);
  auto known = std::ranges::find(inspections_, key, &Inspection::key);
  if (known == inspections_.end()) {
    const Var lowest = setup_.declare("lowest", indexConstant(std::numeric_limits<std::int64_t>::max()));
    const Var highest = setup_.declare("highest", indexConstant(std::numeric_limits<std::int64_t>::min()));
    Block code = renewed(
        findExtremes(lowest, highest, position, [&](const Block& record) { return search(items, position, record); }));
    inspected_.merge(loadedIn(code));
    if (std::optional<Block> rough = setup_.allowsRoughness ? roughExtremes(lowest, highest, position) : std::nullopt)
      code = {If{cast(Scalar::Bool, setup_.allowsRoughness), std::move(*rough), std::move(code)}};
    setup_.run(isTrue(when) ? code : Block{If{when, code}});
    known = inspections_.insert(known, {key, lowest, highest});
  }
  addRange(extent, setup_, known->lowest, known->highest, index.isZero() ? indexConstant(0) : expressionOf(factor));
}

Extent Extents::fromItems(const std::vector<Item>& items, const Polynomial& index) {
  // Groups, by union-find over the items, then the terms, then one node for all that reads memory or may trap.
  std::vector<std::vector<Expr>> nodes;
  for (const Item& item : items)
    nodes.push_back(item.expressions());
  for (const Term& term : index.terms())
    nodes.push_back(term.atoms);
  const std::size_t impure = nodes.size();
  std::vector<std::size_t> group(impure + 1);
  std::iota(group.begin(), group.end(), 0);
  const auto join = [&](std::size_t one, std::size_t other) {
    std::ranges::replace(group, std::size_t{std::min(group[one], group[other])},
                         std::size_t{std::max(group[one], group[other])});
  };
  for (std::size_t node = 0; node < impure; ++node)
    for (const Expr& expr : nodes[node]) {
      if (!isSpeculatable(expr))
        join(node, impure);
      for (std::size_t loop = 0; loop < items.size(); ++loop)
        if (items[loop].var && uses(expr, items[loop].var))
          join(node, loop);
    }

  Extent extent{boolConstant(true), indexConstant(0)};
  std::vector<std::size_t> order;
  for (std::size_t node = 0; node < impure; ++node)
    addOnce(order, group[node]);
  sortBy(order, [&](std::size_t one) { return one == impure; });
  for (const std::size_t current : order) {
    std::vector<Item> members;
    std::vector<Term> terms;
    for (std::size_t node = 0; node < impure; ++node) {
      if (group[node] == current && node < items.size())
        members.push_back(items[node]);
      else if (group[node] == current)
        terms.push_back(index.terms()[node - items.size()]);
    }
    addGroup(members, Polynomial(std::move(terms)), current != impure, extent);
  }
  extent.first = normalForm(extent.first);
  return extent;
}

void Extents::addGroup(const std::vector<Item>& items, const Polynomial& index, bool isPure, Extent& extent) {
  if (isPure && items.empty()) {
    extent.first = extent.first + index.toExpr();
    return;
  }
  const bool isSimple = isPure && items.size() == 1;
  if (isSimple && !items[0].var) {
    extent.when = both(extent.when, items[0].condition);
    return;
  }
  const std::optional<Polynomial> slope = isSimple ? index.coefficientOf(items[0].var) : std::nullopt;
  if (!slope) {
    if (!isPure || !addCorners(items, index, extent))
      inspect(items, index, extent);
    return;
  }
  const Item& loop = items[0];
  const Expr count = setup_.name(maxOf(normalForm(loop.end - loop.begin), indexConstant(0)), loop.var->name + "_count");
  extent.when = both(extent.when, less(indexConstant(0), count));
  extent.first = extent.first + slope->toExpr() * loop.begin;
  if (!slope->isZero())
    extent.steps.push_back({count, slope->toExpr()});
}

/// The part of the program that leads to `probe` at the point, for the control flow that items cannot express.
std::optional<Block> Extents::sliceFor(const Point& point, Block probe, const VarSet& results) {
  for (const Frame* frame = point.frame; frame != point.frameOfStmt; frame = frame->parent)
    probe = {If{frame->condition, std::move(probe)}};
  const std::function<std::optional<Block>(const Stmt&)> withoutEffects = [&](const Stmt& stmt) {
    const bool isEffect = stmt.as<Require>() != nullptr || isSharedStore(stmt);
    if (&stmt != point.stmt)
      return isEffect ? std::optional(Block()) : std::nullopt;
    Block result = probe;
    if (!isEffect)
      result.push_back(
          mapParts(stmt, std::identity(), [&](const Block& inner) { return replaceStmts(inner, withoutEffects); }));
    return std::optional(result);
  };
  Block slice = withoutDeadCode(replaceStmts(program_.body, withoutEffects), results);
  const BufferSet loaded = loadedIn(slice);
  if (std::ranges::any_of(loaded,
                          [&](const Buffer& one) { return one->memory != Memory::Private && unstable_.contains(one); }))
    return std::nullopt;
  inspected_.insert(loaded.begin(), loaded.end());
  return slice;
}

std::optional<Extent> Extents::bySlicing(const Point& point, const Polynomial& index) {
  const Var lowest = makeVar("lowest", Scalar::Index);
  const Var highest = makeVar("highest", Scalar::Index);
  const std::optional<Block> slice =
      sliceFor(point, recordExtremes(lowest, highest, index.toExpr()), {lowest, highest});
  if (!slice)
    return std::nullopt;
  const Var low = setup_.declare("lowest", indexConstant(std::numeric_limits<std::int64_t>::max()));
  const Var high = setup_.declare("highest", indexConstant(std::numeric_limits<std::int64_t>::min()));
  setup_.run({If{boolConstant(true), renewed(substitute(*slice, {{lowest, low}, {highest, high}}))}});
  Extent extent{boolConstant(true), indexConstant(0)};
  addRange(extent, setup_, low, high, indexConstant(1));
  return extent;
}

std::optional<Extent> Extents::exact(const Frame* frame, const Point& point, const Polynomial& index) {
  const std::optional<std::vector<Item>> items = itemsOf(frame, false);
  const Expr expanded = expand(index.toExpr());
  if (items && expanded)
    return fromItems(*items, Polynomial(expanded));
  return bySlicing(point, index);
}

std::optional<Extent> Extents::hull(const Point& point, const Polynomial& index) {
  const std::optional<std::vector<Item>> items = itemsOf(point.frame, true);
  const Expr expanded = expand(index.toExpr());
  const auto isDropped = [&](const Var& variable) {
    return forms_.isLoop(variable) && std::ranges::find(*items, variable, &Item::var) == items->end();
  };
  if (!items || !expanded || !isSpeculatable(expanded) || anyVariable(expanded, isDropped))
    return exact(point.frame, point, index);
  return fromItems(*items, Polynomial(expanded));
}

std::optional<Block> Extents::byRows(const Frame* frame, const Point& point, const Expr& row, const Expr& column,
                                     const RowReport& report) {
  const std::optional<std::vector<Item>> items = itemsOf(frame, false);
  const Expr wholeRow = expand(row);
  const Expr wholeColumn = expand(column);
  if (!items || !wholeRow || !wholeColumn) {
    const std::optional<Block> slice = sliceFor(point, report(row, {boolConstant(true), column}), {});
    return slice ? std::optional(renewed(*slice)) : std::nullopt;
  }
  // The loops that decide the row are run. A bound that reads memory needs all that comes before it too.
  std::vector<Item> outer;
  std::vector<Item> inner;
  bool needsRest = false;
  for (const Item& item : std::views::reverse(*items)) {
    const auto boundsUseIt = [&](const Item& later) {
      return uses(later.begin, item.var) || uses(later.end, item.var);
    };
    const bool isOuter =
        needsRest || (item.var && (uses(wholeRow, item.var) || std::ranges::any_of(outer, boundsUseIt)));
    needsRest = needsRest || (isOuter && !(isSpeculatable(item.begin) && isSpeculatable(item.end)));
    std::vector<Item>& side = isOuter ? outer : inner;
    side.insert(side.begin(), item);
  }
  Setup perRow = setup_.nested();
  const Extent columns = Extents(*this, perRow).fromItems(inner, Polynomial(wholeColumn));
  Block body = perRow.block();
  body.emplace_back(If{columns.when, report(wholeRow, columns)});
  Block code = renewed(nest(outer, std::move(body)));
  inspected_.merge(loadedIn(code));
  return code;
}

Expr Extents::mayReach(const Frame* frame) {
  return fromItems(itemsOf(frame, true).value_or(std::vector<Item>()), Polynomial()).when;
}

bool Extents::hasPlainLoops(const Frame* innermost) const {
  return std::ranges::all_of(pathTo(innermost), [&](const Frame* frame) {
    const Expr length = frame->var ? expand(frame->end - frame->begin) : indexConstant(0);
    return frame->kind != Frame::Kind::Repeated && length && isSpeculatable(length);
  });
}

} // namespace mdh::analysis
