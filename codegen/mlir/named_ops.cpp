#include "codegen/mlir/named_ops.h"

#include "codegen/print/text.h"
#include "ir/half.h"

#include <algorithm>
#include <array>
#include <map>

namespace mdh::codegen::mlir {
namespace {

using namespace ir;

/// Each letter is a dimension. `+` joins a position and its window into one axis. Where there are windows, the batch,
/// the channels and the filters (`n`, `c`, `f`) may be absent, and then have the size 1.
struct Layout {
  std::string_view name, first, second, output;
  bool hasStrides = false;
};

constexpr auto products = std::to_array<Layout>({
    {"dot", "k", "k", ""},
    {"matvec", "ik", "k", "i"},
    {"vecmat", "k", "kj", "j"},
    {"matmul", "ik", "kj", "ij"},
    {"matmul_transpose_a", "ki", "kj", "ij"},
    {"matmul_transpose_b", "ik", "jk", "ij"},
    {"batch_matvec", "bik", "bk", "bi"},
    {"batch_vecmat", "bk", "bkj", "bj"},
    {"batch_matmul", "bik", "bkj", "bij"},
    {"batch_matmul_transpose_a", "bki", "bkj", "bij"},
    {"batch_matmul_transpose_b", "bik", "bjk", "bij"},
    {"batch_reduce_matmul", "bik", "bkj", "ij"},
    {"conv_1d", "w+s", "s", "w"},
    {"conv_2d", "h+rw+s", "rs", "hw"},
    {"conv_3d", "d+qh+rw+s", "qrs", "dhw"},
    {"conv_1d_nwc_wcf", "nw+sc", "scf", "nwf", true},
    {"conv_1d_ncw_fcw", "ncw+s", "fcs", "nfw", true},
    {"conv_2d_nhwc_hwcf", "nh+rw+sc", "rscf", "nhwf", true},
    {"conv_2d_nhwc_fhwc", "nh+rw+sc", "frsc", "nhwf", true},
    {"conv_2d_nchw_fchw", "nch+rw+s", "fcrs", "nfhw", true},
    {"conv_3d_ndhwc_dhwcf", "nd+qh+rw+sc", "qrscf", "ndhwf", true},
    {"conv_3d_ncdhw_fcdhw", "ncd+qh+rw+s", "fcqrs", "nfdhw", true},
    {"depthwise_conv_1d_nwc_wc", "nw+sc", "sc", "nwc", true},
    {"depthwise_conv_1d_ncw_cw", "ncw+s", "cs", "ncw", true},
    {"depthwise_conv_2d_nhwc_hwc", "nh+rw+sc", "rsc", "nhwc", true},
    {"depthwise_conv_2d_nchw_chw", "nch+rw+s", "crs", "nchw", true},
    {"depthwise_conv_3d_ndhwc_dhwc", "nd+qh+rw+sc", "qrsc", "ndhwc", true},
});

/// The second operand only gives the window's shape. Those with the channels in front lack a minimum.
constexpr auto poolings = std::to_array<Layout>({
    {"pooling_nwc", "nw+sc", "s", "nwc", true},
    {"pooling_nhwc", "nh+rw+sc", "rs", "nhwc", true},
    {"pooling_ndhwc", "nd+qh+rw+sc", "qrs", "ndhwc", true},
    {"pooling_ncw", "ncw+s", "s", "ncw", true},
    {"pooling_nchw", "nch+rw+s", "rs", "nchw", true},
});

constexpr std::size_t mostDimensions = 9;
constexpr int costOfAbsence = 100, costOfOverlap = 1000;

bool has(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

std::string listOf(const std::vector<std::int64_t>& numbers) {
  std::vector<std::string> parts;
  parts.reserve(numbers.size());
  for (const std::int64_t value : numbers)
    parts.push_back(std::to_string(value));
  return '[' + join(parts) + ']';
}

/// Any order of axes fits through a strided view. This finds the operation that is closest to the arrays' own.
class Search {
public:
  Search(const Stage& stage, const Operand& output) : stage_(stage), output_(output) {}

  void consider(const Layout& layout, const Operand& first, const Operand* second) {
    layout_ = &layout;
    first_ = &first;
    second_ = second;
    letters_.clear();
    for (const char letter : std::string(layout.first) + std::string(layout.second))
      if (letter != '+' && !has(letters_, letter))
        letters_ += letter;
    assign(0);
  }

  std::optional<NamedOp> best;

private:
  void assign(std::size_t next) {
    if (next == letters_.size()) {
      if (dimensionOf_.size() == stage_.dimensions.size())
        rate();
      return;
    }
    const char letter = letters_[next];
    for (std::size_t dimension = 0; dimension < stage_.dimensions.size(); ++dimension) {
      if (first_->moves(dimension) != has(layout_->first, letter) ||
          output_.moves(dimension) != has(layout_->output, letter) ||
          (second_ != nullptr && second_->moves(dimension) != has(layout_->second, letter)) ||
          std::ranges::any_of(dimensionOf_, [&](const auto& entry) { return entry.second == dimension; }))
        continue;
      dimensionOf_[letter] = dimension;
      assign(next + 1);
      dimensionOf_.erase(letter);
    }
    if (layout_->hasStrides && has("ncf", letter))
      assign(next + 1);
  }

  /// Adds the pairs of axes that stand in another order than in the subscripts to `cost`.
  std::optional<View> viewFor(std::string_view letters, const Operand& operand, int& cost) const {
    View view{operand.buffer(), operand.offset};
    std::vector<std::ptrdiff_t> places;
    for (std::size_t at = 0; at < letters.size(); ++at) {
      if (!dimensionOf_.contains(letters[at])) {
        view.axes.push_back({number(1), number(1)});
        continue;
      }
      const std::size_t dimension = dimensionOf_.at(letters[at]);
      std::optional<View::Axis> axis = axisAlong(dimension, operand, stage_);
      if (letters.substr(at + 1).starts_with('+')) {
        at += 2;
        axis = slidingAxis(dimension, dimensionOf_.at(letters[at]), operand, stage_);
      }
      if (!axis)
        return std::nullopt;
      view.axes.push_back(*axis);
      // A window that slides could also pass for rows that overlap.
      if (axis->terms.size() == 1 && std::ranges::count(operand.subscriptOf, operand.subscriptOf[dimension]) > 1 &&
          viewOf(operand, stage_, true).axes.size() < operand.order.size())
        cost += costOfOverlap;
      const std::ptrdiff_t place = std::ranges::find(operand.order, dimension) - operand.order.begin();
      cost += static_cast<int>(std::ranges::count_if(places, [&](std::ptrdiff_t earlier) { return earlier > place; }));
      places.push_back(place);
    }
    return view;
  }

  void rate() {
    int cost = costOfAbsence * static_cast<int>(letters_.size() - dimensionOf_.size());
    std::vector<std::size_t> window;
    for (const char letter : second_ == nullptr ? layout_->second : "")
      window.push_back(dimensionOf_.at(letter));
    const std::optional<View> first = viewFor(layout_->first, *first_, cost),
                              second = second_ != nullptr ? viewFor(layout_->second, *second_, cost)
                                                          : shapeOf(window, stage_),
                              output = viewFor(layout_->output, output_, cost);
    if (!first || !second || !output || (best && cost >= leastCost_))
      return;
    std::vector<std::int64_t> strides, dilations;
    for (const View::Axis& axis : first->axes) {
      if (axis.terms.size() < 2)
        continue;
      strides.push_back(axis.terms[0].second);
      dilations.push_back(axis.terms[1].second);
      if (!layout_->hasStrides && (strides.back() != 1 || dilations.back() != 1))
        return;
    }
    const std::string type = "> : tensor<" + std::to_string(strides.size()) + "xi64>";
    leastCost_ = cost;
    best = NamedOp{std::string(layout_->name), {*first, *second}, *output};
    if (layout_->hasStrides)
      best->attributes =
          " {dilations = dense<" + listOf(dilations) + type + ", strides = dense<" + listOf(strides) + type + '}';
  }

  const Stage& stage_;
  const Operand& output_;
  const Layout* layout_ = nullptr;
  const Operand *first_ = nullptr, *second_ = nullptr;
  std::string letters_;
  std::map<char, std::size_t> dimensionOf_;
  int leastCost_ = 0;
};

class Matcher {
public:
  Matcher(const Stage& stage, const StageOperands& operands)
      : stage_(stage), inputs_(operands.inputs), output_(operands.outputs.front()) {}

  std::optional<NamedOp> match(const Expr& value, bool startsWithNumbers) const {
    if (output_.order.size() == stage_.dimensions.size())
      return asMovement(value);
    const auto* function = value.as<Call>();
    if (value.operands().size() != 2 || std::ranges::count(value.operands(), output_.element) != 1)
      return std::nullopt;
    const bool comesFirst = value.operand(0) == output_.element;
    const Expr& term = value.operand(comesFirst ? 1 : 0);
    if (value.is(Op::Add))
      return term.is(Op::Mul) ? asProduct(term) : asPooling(term, Combine::Add);
    const Scalar scalar = value.type().scalar;
    if ((value.is(Op::Max) || value.is(Op::Min)) && (isSigned(scalar) || (isFloat(scalar) && comesFirst)))
      return asPooling(term, value.is(Op::Max) ? Combine::Max : Combine::Min);
    if (function != nullptr && startsWithNumbers && contains({"fmax", "fmin"}, function->function->name))
      return asPooling(term, function->function->name == "fmax" ? Combine::Max : Combine::Min);
    return std::nullopt;
  }

private:
  const Operand* inputFor(const Expr& element) const {
    const auto input = std::ranges::find(inputs_, element, &Operand::element);
    return input != inputs_.end() && !mayAlias(input->buffer(), output_.buffer()) ? &*input : nullptr;
  }

  /// A named operation converts its inputs to the output's type, and takes integers as signed.
  const Operand* convertedInput(const Expr& value) const {
    if (formatReadBy(value))
      return inputFor(value.operand(0));
    if (!value.is(Op::Cast))
      return inputFor(value);
    const Scalar from = value.operand(0).type().scalar, to = value.type().scalar;
    return (isSigned(from) || (isFloat(from) && isFloat(to))) && to != Scalar::Bool ? inputFor(value.operand(0))
                                                                                    : nullptr;
  }

  std::optional<NamedOp> asProduct(const Expr& term) const {
    const Operand *left = convertedInput(term.operand(0)), *right = convertedInput(term.operand(1));
    if (left == nullptr || right == nullptr)
      return std::nullopt;
    Search search(stage_, output_);
    for (const Layout& layout : products) {
      search.consider(layout, *left, right);
      search.consider(layout, *right, left);
    }
    return search.best;
  }

  std::optional<NamedOp> asPooling(const Expr& term, Combine op) const {
    const Scalar scalar = term.type().scalar;
    const bool skipsNans = op != Combine::Add && isFloat(scalar);
    const Operand* input = skipsNans ? inputFor(term) : convertedInput(term);
    if (input == nullptr)
      return std::nullopt;
    Search search(stage_, output_);
    for (const Layout& layout : poolings)
      if (op != Combine::Min || layout.first.ends_with('c'))
        search.consider(layout, *input, nullptr);
    if (search.best) {
      search.best->name += op == Combine::Add ? "_sum" : '_' + std::string(spellingOf(op));
      search.best->nanReplacement = skipsNans ? identityOf(op, scalar) : Expr();
    }
    return search.best;
  }

  std::optional<NamedOp> asMovement(const Expr& value) const {
    const View output = viewOf(output_, stage_, false);
    if (!readsMemory(value) && std::ranges::none_of(stage_.dimensions, [&](const Dimension& dimension) {
          return uses(value, dimension.index);
        }))
      return NamedOp{.name = "fill", .inputs = {}, .output = output, .scalar = value};
    const Operand* input = inputFor(value);
    if (input == nullptr)
      return std::nullopt;
    NamedOp op{"copy", {viewOf(*input, stage_, false)}, output};
    std::vector<std::int64_t> permutation, added;
    for (std::size_t axis = 0; axis < output_.order.size(); ++axis)
      if (input->moves(output_.order[axis]))
        permutation.push_back(std::ranges::find(input->order, output_.order[axis]) - input->order.begin());
      else
        added.push_back(static_cast<std::int64_t>(axis));
    const bool transposes = !std::ranges::is_sorted(permutation);
    if (transposes && !added.empty())
      return std::nullopt;
    if (transposes || !added.empty()) {
      op.name = transposes ? "transpose" : "broadcast";
      op.tail = transposes ? " permutation = " + listOf(permutation) : " dimensions = " + listOf(added);
    }
    return op;
  }

  const Stage& stage_;
  const std::vector<Operand>& inputs_;
  const Operand& output_;
};

} // namespace

std::optional<NamedOp> namedOpFor(const Stage& stage, const StageOperands& operands, bool startsWithNumbers) {
  const auto* store = stage.body.back().as<Store>();
  if (store == nullptr || operands.outputs.size() != 1 || stage.dimensions.size() > mostDimensions)
    return std::nullopt;
  Substitution values;
  for (std::size_t at = 0; at + 1 < stage.body.size(); ++at) {
    const auto* let = stage.body[at].as<Let>();
    if (let == nullptr)
      return std::nullopt;
    values[let->var] = substitute(let->value, values);
  }
  return Matcher(stage, operands).match(substitute(store->value, values), startsWithNumbers);
}

} // namespace mdh::codegen::mlir
