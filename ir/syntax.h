// What the printer and the parser of the text form must agree on.
#pragma once

#include "ir/nest.h"

#include <array>
#include <string>
#include <string_view>

namespace mdh::ir::syntax {

/// As in C: a higher one binds tighter. Zero for an operation that does not stand between two operands.
int precedenceOf(Op op);

bool startsWord(char character);
bool continuesWord(char character);
bool isReserved(std::string_view word);

std::string quoted(std::string_view text, char quote = '"');
std::string spellName(std::string_view name); ///< In backquotes, unless it is a word and not reserved.

/// In the order of `Footprint::Use`.
constexpr std::array<std::string_view, 3> footprintUses{"read", "write", "overwrite"};

} // namespace mdh::ir::syntax
