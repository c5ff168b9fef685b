// The interpreter's state, and the part of it that evaluates expressions and reaches memory.
#pragma once

#include "ir/expr.h"

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

namespace mdh::ir {

/// Throws the `Outcome`, which `interpret` catches.
[[noreturn]] void fault(std::string reason);

class Evaluator {
public:
  /// Sees each access to an argument or temporary before it happens. `position` counts elements.
  using Observer = std::function<void(const Buffer& buffer, std::int64_t position, bool writes)>;

  Constant evaluate(const Expr& expr);
  std::int64_t integer(const Expr& expr) { return evaluate(expr).integer; }
  bool holds(const Expr& condition) { return !condition || integer(condition) != 0; }
  Constant& operator[](const Var& variable) { return variables_[variable.get()]; }

  void bind(const Buffer& argument, unsigned char* address);
  void allocate(const Buffer& buffer); ///< Gives a temporary or private buffer new, undefined contents.
  std::uintptr_t addressOf(const Buffer& buffer, std::int64_t position) const;
  Constant load(const Buffer& buffer, const std::vector<Expr>& subscripts);
  void store(const Buffer& buffer, const std::vector<Expr>& subscripts, Constant value);
  void observe(Observer observer) { observer_ = std::move(observer); }

private:
  struct Node;
  struct Array {
    Buffer buffer;
    unsigned char* address = nullptr;
    Node* offset = nullptr;
    std::vector<Node*> layout; ///< Strides or extents.
    std::vector<std::uint64_t> elements;
    std::vector<bool> isSet;
  };
  /// An expression with its names resolved. It keeps its value during one evaluation, so a shared part costs once.
  struct Node {
    Expr expr;
    Scalar scalar = Scalar::Index, operandScalar = Scalar::Index;
    std::vector<Node*> operands;
    const Constant* leaf = nullptr;
    const Op* op = nullptr;
    Array* array = nullptr;
    std::uint64_t evaluation = 0;
    Constant value;
  };

  Node& resolve(const Expr& expr);
  std::vector<Node*> resolve(const std::vector<Expr>& expressions);
  Constant valueOf(Node& node);
  Constant operate(const Node& node);
  Constant call(const Node& node);
  std::int64_t positionOf(const Array& array, const std::vector<Node*>& subscripts);
  Constant read(const Array& array, std::int64_t position) const;

  std::unordered_map<const void*, Node> nodes_;
  std::unordered_map<const void*, Constant> variables_;
  std::unordered_map<const void*, Array> arrays_;
  std::uint64_t evaluation_ = 0;
  Observer observer_;
};

} // namespace mdh::ir
