// Each subscript is a part that is linear in the dimensions and in counters with uniform bounds, which gives exact
// steps, and a rest, which gives a range.
#include "codegen/schedule/reaches.h"

#include "codegen/schedule/accesses.h"
#include "codegen/schedule/bands.h"
#include "ir/polynomial.h"

namespace mdh::codegen {
namespace {

using namespace ir;

/// Loads that lie at most this far apart in each subscript get one reach, which keeps a stencil's host code short.
constexpr std::int64_t farthestNeighbour = 16;

struct Subscript {
  Polynomial linear;
  Interval rest;
  bool isAffine = true;

  bool liesNear(const Subscript& other) const {
    const std::optional<std::int64_t> distance = Polynomial(rest.first - other.rest.first).asConstant();
    return linear == other.linear && isAffine == other.isAffine &&
           (!isAffine || (distance && -farthestNeighbour <= *distance && *distance <= farthestNeighbour));
  }
};

struct Box {
  Buffer buffer;
  bool isStore = false, finishes = false;
  std::vector<Subscript> subscripts = {};
  Expr isKnown = boolConstant(true);
  Wrap wrap = {};
};

class ReachFinder {
public:
  ReachFinder(const Form& form, Block& definitions)
      : form_(form), terms_(joined(form.start, form.bodyWithOperators())), finish_(form.finish.inlined()),
        out_(definitions) {
    const Block code = joined(terms_, finish_);
    Values extents;
    for (const Dimension& dimension : form.dimensions) {
      extents.push_back(dimension.extent);
      counters_.push_back({dimension.index, {number(0), dimension.extent - number(1)}});
      varying_.insert(dimension.index);
    }
    for (const Reduction& reduction : form.reductions)
      varying_.insert(reduction.components.begin(), reduction.components.end());
    // Over the whole hom a clamp stays near its row. Over one piece it could reach the border from anywhere.
    for (const PieceAxis& axis : form.axes)
      if (axis.first)
        finders_.emplace_back(bandsOf(form, code, extents, axis.index,
                                      {number(0) - axis.first, axis.whole - axis.first - number(1)}, out_),
                              std::ranges::find(form.dimensions, axis.index, &Dimension::index)->extent);
    if (finders_.empty())
      finders_.emplace_back(bandsOf(form, code, extents, indexVar("none"), {number(0), number(0)}, out_), number(1));
  }

  std::vector<Reach> run() {
    visit(terms_, false);
    visit(finish_, true);
    for (const Scatter& scatter : form_.scatters)
      for (const Expr& target : scatter.targets)
        add({.buffer = target.as<Load>()->buffer, .isStore = true, .finishes = true, .isKnown = boolConstant(false)});
    std::vector<Reach> reaches(boxes_.size());
    std::ranges::transform(boxes_, reaches.begin(), [&](const Box& box) { return reachOf(box); });
    return reaches;
  }

private:
  bool isUniform(const Expr& expr) const { return !usesAny(expr, varying_) && isSpeculatable(expr); }

  void visit(const Block& code, bool finishes) {
    varying_.merge(declaredIn(code));
    forEachStmt(code, [&](const Stmt& stmt) {
      if (const auto* loop = stmt.as<For>(); loop && isUniform(loop->begin) && isUniform(loop->end))
        counters_.push_back({loop->var, {loop->begin, loop->end - number(1)}});
    });
    forEachAccess(code, [&](const Element& element, bool isStore) {
      for (const bool isBeyond : {false, true}) {
        Box box{.buffer = element.buffer, .isStore = isStore, .finishes = finishes, .wrap = {.isBeyond = isBeyond}};
        for (const Expr& subscript : element.subscripts)
          box.subscripts.push_back(split(subscript, box));
        add(box);
        if (!box.wrap.seam)
          break;
      }
    });
  }

  bool isCounter(const Expr& atom) const {
    return atom.as<Var>() && std::ranges::count(counters_, *atom.as<Var>(), &std::pair<Var, Interval>::first) > 0;
  }

  Subscript split(const Expr& subscript, Box& box) {
    std::vector<Polynomial::Term> uniform, linear, rest;
    const Polynomial whole(subscript);
    for (const Polynomial::Term& term : whole.terms()) {
      const auto varying = std::ranges::count_if(term.atoms, [&](const Expr& atom) { return !isUniform(atom); });
      const bool isLinear =
          varying == 1 && std::ranges::any_of(term.atoms, [&](const Expr& atom) { return isCounter(atom); });
      (varying == 0 ? uniform : isLinear ? linear : rest).push_back(term);
    }
    const Expr offset = Polynomial(uniform).toExpr();
    if (rest.empty())
      return {Polynomial(linear), {offset, offset}};
    const Band band = flatBandOf(Polynomial(rest).toExpr(), box.wrap);
    box.isKnown = both(box.isKnown, band.holds);
    return {Polynomial(linear), {offset + band.low, offset + band.high}, false};
  }

  Band flatBandOf(const Expr& expr, Wrap& wrap) {
    Band flat{number(0), number(0), number(0), boolConstant(false)};
    for (const auto& [bandOf, extent] : finders_) {
      const std::optional<Band> band = bandOf(expr, &wrap);
      if (!band)
        continue;
      const Expr across = band->slope * (extent - number(1));
      flat = {number(0), band->low + minOf(across, number(0)), band->high + maxOf(across, number(0)), band->holds};
      if (!isNumber(band->slope, 0))
        break;
    }
    return flat;
  }

  Expr extreme(Op op, const Expr& one, const Expr& other) {
    if (const std::optional<std::int64_t> distance = Polynomial(one - other).asConstant())
      return (*distance < 0) == (op == Op::Min) ? one : other;
    return named(out_, "bound", binary(op, one, other));
  }

  /// Stores are never widened, or the pieces would seem to write the same elements.
  void add(Box box) {
    const auto known = std::ranges::find_if(boxes_, [&](const Box& other) {
      const auto isAlike = [&](const Subscript& one, const Subscript& two) {
        return one.liesNear(two) &&
               (!box.isStore || (one.rest.first == two.rest.first && one.rest.last == two.rest.last));
      };
      return other.buffer == box.buffer && other.isStore == box.isStore && other.finishes == box.finishes &&
             (isNumber(other.isKnown, 0) || (!isNumber(box.isKnown, 0) && other.wrap.seam == box.wrap.seam &&
                                             other.wrap.isBeyond == box.wrap.isBeyond &&
                                             std::ranges::equal(box.subscripts, other.subscripts, isAlike)));
    });
    if (known == boxes_.end()) {
      boxes_.push_back(std::move(box));
      return;
    }
    if (isNumber(known->isKnown, 0))
      return;
    for (std::size_t at = 0; at < box.subscripts.size(); ++at) {
      Interval& rest = known->subscripts[at].rest;
      rest = {extreme(Op::Min, rest.first, box.subscripts[at].rest.first),
              extreme(Op::Max, rest.last, box.subscripts[at].rest.last)};
    }
    if (box.isKnown != known->isKnown)
      known->isKnown = named(out_, "is_known", both(known->isKnown, box.isKnown));
  }

  Reach reachOf(const Box& box) const {
    Reach reach{{.buffer = box.buffer, .use = box.isStore ? Footprint::Use::Write : Footprint::Use::Read},
                box.isKnown,
                box.finishes};
    if (isNumber(box.isKnown, 0))
      return reach;
    std::vector<std::pair<Var, Interval>> ranges = counters_;
    Values subscripts;
    for (const Subscript& subscript : box.subscripts) {
      const bool isFixed = subscript.rest.first == subscript.rest.last;
      if (!isFixed)
        ranges.emplace_back(indexVar("rest"), subscript.rest);
      subscripts.push_back(subscript.linear.toExpr() + (isFixed ? subscript.rest.first : ranges.back().first));
    }
    const Expr address = flatIndex(box.buffer, subscripts);
    Substitution starts;
    for (const auto& [counter, range] : ranges) {
      const std::optional<Polynomial> stride = Polynomial(address).coefficientOf(counter);
      if (!stride)
        reach.isKnown = boolConstant(false);
      else if (!stride->isZero())
        reach.footprint.steps.push_back({Polynomial(range.last - range.first + number(1)).toExpr(), stride->toExpr()});
      starts[counter] = range.first;
    }
    reach.footprint.first = substitute(address, starts);
    if (reach.footprint.steps.size() > maxFootprintSteps)
      reach.isKnown = boolConstant(false);
    return reach;
  }

  const Form& form_;
  Block terms_, finish_;
  Block& out_;
  VarSet varying_;
  std::vector<std::pair<Var, Interval>> counters_;
  std::vector<std::pair<BandFinder, Expr>> finders_; ///< With the piece's extent along their dimension.
  std::vector<Box> boxes_;
};

} // namespace

std::vector<Reach> reachesOf(const Form& form, Block& definitions) { return ReachFinder(form, definitions).run(); }

} // namespace mdh::codegen
