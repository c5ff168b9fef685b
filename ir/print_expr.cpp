#include "ir/typing.h"

#include <ostream>

namespace mdh::ir {

std::ostream& operator<<(std::ostream& out, const Expr& expr) {
  if (!expr)
    return out << "<none>";
  std::visit(Overloaded{
                 [&](const Constant& constant) {
                   isFloat(expr.type().scalar) ? out << constant.real : out << constant.integer;
                 },
                 [&](const Var& variable) { out << variable->name; },
                 [&](const Load& load) { out << load.buffer->name; },
                 [&](const Call& call) { out << call.function->name; },
                 [&](Op op) { out << (op == Op::Cast ? nameOf(expr.type().scalar) : spellingOf(op)); },
                 [&](Primitive primitive) { out << "primitive" << static_cast<int>(primitive); },
             },
             expr.kind());
  for (const Expr& operand : expr.operands())
    out << (&operand == expr.operands().data() ? "(" : ", ") << operand;
  return out << (expr.operands().empty() ? "" : ")");
}

} // namespace mdh::ir
