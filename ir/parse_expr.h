// The half of the parser that reads names, types and expressions. It builds nodes as written and folds nothing.
#pragma once

#include "ir/lexer.h"
#include "ir/stmt.h"
#include "ir/support.h"

#include <functional>
#include <unordered_map>

namespace mdh::ir {

class ExprParser {
public:
  using Symbol = std::variant<Var, Buffer, Label, Expr>;

  /// Counts one level of nesting while it lives, and forgets what was declared meanwhile.
  class Nesting {
  public:
    explicit Nesting(ExprParser& parser);
    ~Nesting();
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

  private:
    ExprParser& parser_;
    std::size_t scope_;
  };

  explicit ExprParser(Lexer& lexer) : lexer_(lexer) {}

  Expr expression();
  Expr expression(Scalar expected);
  Scalar type();
  /// Calls `item` for each of a list with commas that ends in `close`, which it takes.
  void list(std::string_view close, const std::function<void()>& item);
  std::vector<Expr> expressions(std::string_view close);
  std::vector<Expr> subscripts(const Token& name, const Buffer& buffer); ///< With their brackets.

  Token newName();
  void declare(const Token& name, Symbol symbol);
  template <class Node> Node lookUp(const Token& name, std::string_view description) const {
    const Node* node = std::get_if<Node>(&symbolOf(name));
    if (node == nullptr)
      failAt(name, "'" + std::string(name.spelling) + "' is not " + std::string(description));
    return *node;
  }
  template <class Node> Node use(std::string_view description) {
    return lookUp<Node>(lexer_.take(Token::Kind::Name, description), description);
  }

private:
  const Symbol& symbolOf(const Token& name) const;
  Expr binary(int lowestPrecedence);
  Expr unary();
  Expr primary();
  Expr withSharedParts();
  Expr application(const Token& name);
  Expr number(bool negative);
  Expr infinity(bool negative);
  Expr notANumber();
  Scalar typeArgument(bool mustBeFloat);
  Expr operation(const Token& where, Op op, std::vector<Expr> operands, Scalar to = Scalar::Bool);
  Expr node(const Token& where, Expr::Kind kind, const Result<Type>& type, std::vector<Expr> operands);

  Lexer& lexer_;
  int nesting_ = 0;
  std::unordered_map<std::string_view, Symbol> symbols_;
  std::vector<std::string_view> declared_;
  std::unordered_map<const void*, int> depths_; ///< Of the nodes that have operands.
};

} // namespace mdh::ir
