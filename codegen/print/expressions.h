// Spells expressions in a dialect of C.
#pragma once

#include "codegen/print/dialect.h"
#include "codegen/print/names.h"
#include "codegen/print/vector_math.h"
#include "ir/expr.h"

#include <set>

namespace mdh::codegen {

class ExpressionPrinter {
public:
  /// A mask's lanes have `maskBytes`, so that masks of the kernel's main type need no conversion.
  ExpressionPrinter(const Dialect& dialect, Names& names, int maskBytes = 4)
      : dialect_(dialect), names_(names), mask_(ir::integerOfSize(maskBytes, true)) {}

  std::string print(const ir::Expr& expr) { return spell(expr).text; }
  std::string typeName(ir::Type type);
  /// The type of a vector's lanes, as the language's own vector names spell it.
  std::string laneName(ir::Scalar scalar) const;
  /// Spells a value that is put into one lane.
  std::string forLane(const ir::Expr& value);
  std::string lane(const ir::Expr& vector, const ir::Expr& position);

  /// The buffer is an array of arrays, not a pointer to its first element.
  void declareAsArray(const ir::Buffer& buffer) { arrays_.insert(buffer.get()); }
  void useMath(OwnMath math) { math_ = std::move(math); }
  /// The typedefs for the vector types that were printed.
  std::vector<std::string> vectorTypedefs() const;

private:
  /// C's levels of precedence, loosest first.
  enum class Level : std::uint8_t {
    Conditional,
    LogicalOr,
    LogicalAnd,
    Bitwise,
    Comparison,
    Shift,
    Sum,
    Product,
    Unary,
    Primary
  };
  struct Spelling {
    std::string text;
    Level level = Level::Primary;
  };

  Spelling spell(const ir::Expr& expr);
  std::string atLeast(Level level, const ir::Expr& expr);
  std::string call(std::string_view function, std::vector<std::string> leading, const std::vector<ir::Expr>& operands);
  static Spelling constant(const ir::Expr& expr);
  Spelling element(const ir::Expr& expr);
  Spelling halfConversion(const ir::Expr& expr);
  Spelling ownMathCall(const ir::Expr& expr);
  Spelling mathCall(const ir::Expr& expr);
  Spelling primitive(const ir::Expr& expr);
  Spelling infix(const ir::Expr& expr);
  Spelling scalarOperation(const ir::Expr& expr);
  Spelling vectorOperation(const ir::Expr& expr);
  Spelling vectorCast(ir::Scalar to, const ir::Expr& operand);
  Spelling vectorSelect(const std::string& mask, const ir::Expr& ifTrue, const ir::Expr& ifFalse);
  std::string converted(const std::string& vector, ir::Scalar from, ir::Scalar to);
  ir::Scalar stored(ir::Scalar scalar) const;
  ir::Scalar maskFor(ir::Scalar scalar) const;

  const Dialect& dialect_;
  Names& names_;
  ir::Scalar mask_;
  OwnMath math_;
  std::unordered_set<const void*> arrays_;
  std::set<ir::Scalar> vectors_;
};

} // namespace mdh::codegen
