// A function of the host code, in which the nest's values and buffers are at hand.
#pragma once

#include "codegen/print/program.h"
#include "codegen/print/statements.h"

#include <set>

namespace mdh::codegen {

using Slots = std::set<std::size_t>; ///< Positions in a call's values.

inline std::string braced(const std::vector<std::string>& fields) { return '{' + join(fields) + '}'; }
/// Returns the constant array's name, or a null pointer, since C has no empty arrays.
std::string printArray(std::string_view type, const std::string& name, const std::vector<std::string>& elements,
                       Text& out);

class HostFunction {
public:
  /// `known` are in the values when the function starts.
  HostFunction(const Program& program, std::vector<Var> known);

  std::string print(const Expr& expr) { return expressions_.print(expr); }
  void print(const Block& block) { statements_.print(block); }
  void declare(const Var& variable, const std::string& value);
  void printLoopsWith(StatementPrinter::LoopPrinter printer) { statements_.printLoopsWith(std::move(printer)); }
  std::string slotOf(const Var& variable) const;
  std::string addressOf(const Buffer& buffer) { return names.use(buffer.get(), buffer->name); }
  /// Makes the buffer a table of pointers to rows.
  void followRowPointers(const Buffer& buffer);
  /// The known values, and the addresses, that the function has used so far.
  Slots usedValues() const;
  Slots usedAddresses() const;
  /// Writes the function, with declarations of just the values that it used.
  void finish(std::string_view head, Text& out);

  Names names;
  Text body{1};

private:
  const Program& program_;
  std::vector<Var> known_;
  std::unordered_set<Buffer> tables_;
  ExpressionPrinter expressions_;
  StatementPrinter statements_;
};

} // namespace mdh::codegen
