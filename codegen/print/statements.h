// Spells statements in a dialect of C.
#pragma once

#include "codegen/print/expressions.h"
#include "codegen/print/text.h"
#include "ir/stmt.h"

#include <functional>

namespace mdh::codegen {

class StatementPrinter {
public:
  StatementPrinter(Names& names, ExpressionPrinter& expressions, Text& out)
      : names_(names), expressions_(expressions), out_(out) {}

  /// What the block declares stays visible afterwards. A `Require` returns its reason.
  void print(const ir::Block& block);
  /// `name[extent]...`, for an array that is declared here.
  std::string declareArray(const ir::Buffer& buffer);
  /// It is asked first for each loop, and returns whether it has printed it.
  using LoopPrinter = std::function<bool(const ir::For&)>;
  void printLoopsWith(LoopPrinter printer) { loopPrinter_ = std::move(printer); }

private:
  void scoped(const ir::Block& block);
  void define(std::string_view qualifier, const ir::Var& variable, const ir::Expr& value);
  void assign(const ir::Expr& target, const ir::Expr& value);
  void choice(const ir::If& stmt);
  void loop(const ir::For& stmt);
  void cases(const ir::For& stmt);
  void scope(const ir::Scope& stmt);
  void effect(const ir::Effect& stmt);

  Names& names_;
  ExpressionPrinter& expressions_;
  Text& out_;
  LoopPrinter loopPrinter_;
  int labels_ = 0;
  bool isInCases_ = false;
};

} // namespace mdh::codegen
