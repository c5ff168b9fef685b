// The text of one function, and the scalar code in it: `arith`, `math`, `scf`, and single loads and stores.
#pragma once

#include "codegen/mlir/spelling.h"
#include "codegen/schedule/arithmetic.h"
#include "ir/half.h"
#include "ir/walk.h"

#include <map>

namespace mdh::codegen::mlir {

/// The buffers that hold halves. One that holds both formats has neither, and stays a buffer of integers.
using Halves = std::unordered_map<Buffer, std::optional<ir::HalfFormat>>;

class Builder {
public:
  /// `declarations` gains the functions of the C library that are called.
  Builder(Halves halves, std::set<std::string>& declarations)
      : halves_(std::move(halves)), declarations_(declarations) {}

  void line(const std::string& text) { body_.append(2 * depth_, ' ').append(text) += '\n'; }
  /// Writes `%name = text`, and returns that name. Without a wish it is a number.
  std::string define(const std::string& text, std::string_view wish = {});
  std::string freshName(std::string_view wish);
  /// A region ends what was computed in it.
  void open(const std::string& head);
  void close(const std::string& tail = "}");
  [[nodiscard]] std::string text() const { return constants_ + body_; }

  /// Gives a new name to a value that comes from outside, such as a block's argument. Returns `%name: type`.
  std::string receive(const Var& variable, bool mayChange = false);
  std::string receive(const Buffer& buffer);
  void bind(const Var& variable, const std::string& name) { values_[variable] = name; }
  /// A variable that stands for an element.
  Var variableFor(const Buffer& buffer);
  [[nodiscard]] bool wasUsed(const void* variableOrBuffer) const { return used_.contains(variableOrBuffer); }

  std::string value(const Expr& expr, std::string_view wish = {}) { return evaluate(expr, wish).name; }
  /// Needs code without `Exit` and `Update`. A failed guard ends the program.
  void run(const Block& block);
  /// `op %a, %b : A, B`, with the variables' current values.
  void yield(const std::string& op, const std::vector<Var>& variables);

  void allocate(const Buffer& buffer);
  void release(const Buffer& buffer);
  std::string nameOf(const Buffer& buffer);
  [[nodiscard]] std::string typeOf(const Buffer& buffer) const;
  [[nodiscard]] std::string elementTypeOf(const Buffer& buffer) const;
  [[nodiscard]] bool holdsHalves(const Buffer& buffer) const { return halves_.contains(buffer); }
  [[nodiscard]] std::optional<ir::HalfFormat> formatOf(const Buffer& buffer) const;

private:
  struct Value {
    std::string name;
    bool isLasting = true; ///< No assignment or store changes it.
  };
  struct Known {
    std::unordered_map<Expr, Value> lasting, passing;
  };

  Value evaluate(const Expr& expr, std::string_view wish = {});
  Value compute(const Expr& expr, std::string_view wish);
  Value convert(const Expr& expr, std::string_view wish);
  Value choose(const Expr& expr, std::string_view wish);
  Value call(const Expr& expr, std::string_view wish);
  Value apply(const std::string& op, const std::vector<Expr>& operands, const std::string& type, std::string_view wish);
  Value asHalf(const Expr& bits, ir::HalfFormat format);
  /// Of a variable, a load or a rounding that is a half in MLIR.
  [[nodiscard]] std::optional<ir::HalfFormat> formatOfBits(const Expr& bits) const;
  static std::string nameOf(ir::HalfFormat format) { return format == ir::HalfFormat::Ieee ? "f16" : "bf16"; }
  std::string valueAs(const Expr& expr, std::optional<ir::HalfFormat> format);
  std::string constant(const Expr& expr);
  std::string element(const Buffer& buffer, const std::vector<Expr>& subscripts);
  [[nodiscard]] std::string typeOf(const Var& variable) const;

  void run(const ir::Stmt& stmt);
  void runIf(const ir::If& test);
  void runFor(const ir::For& loop);
  void runLoop(const ir::Loop& loop);
  void assign(const Var& variable, const Expr& value);
  void forgetPassing();
  static std::vector<Var> changedBy(const ir::Stmt& stmt);
  [[nodiscard]] std::string typesOf(const std::vector<Var>& variables) const;
  /// `%a = %a0, %b = %b0`; the variables then have the new names.
  std::string carryIn(const std::vector<Var>& variables);
  /// Names for an operation's results, and `%a, %b = `.
  std::pair<std::vector<std::string>, std::string> resultsFor(const std::vector<Var>& variables);
  void rebind(const std::vector<Var>& variables, const std::vector<std::string>& names);

  Halves halves_;
  std::set<std::string>& declarations_;
  std::string constants_, body_;
  std::size_t depth_ = 1, numbers_ = 0;
  UniqueNames names_;
  std::map<std::string, std::string> constantNames_;
  std::unordered_map<Var, std::string> values_;
  std::unordered_map<Buffer, std::string> buffers_;
  ir::VarSet changing_;
  std::unordered_map<Var, ir::HalfFormat> halfVariables_;
  std::unordered_set<const void*> used_;
  std::vector<Known> known_{1}; ///< For each open region.
};

/// `?`, unless it is a constant.
std::string staticOrDynamic(const Expr& value);

} // namespace mdh::codegen::mlir
