// What an `Argument` buffer is to the user, so that a message at run time can name an element as C does.
// Shapes have no bearing on what a nest computes, and are no part of its text.
#pragma once

#include "ir/expr.h"

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace mdh::ir {

struct Shape {
  /// A member, or the elements of an array. The parts of a part follow it, and have a greater depth.
  struct Part {
    std::optional<std::string> member;
    std::int64_t offset = 0, size = 0; ///< In bytes; for an array the size is that of one element.
    Var sizeFactor = {};               ///< For rows of variable length: a parameter that multiplies the size.
    unsigned depth = 0;
  };
  std::string name = {};
  std::vector<Part> parts = {};
  std::string rowMember = {}; ///< For row pointers that are members of structs.
};

using Shapes = std::unordered_map<Buffer, Shape>;

} // namespace mdh::ir
