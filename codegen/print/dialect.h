// How each language spells what the printers need. Most of it is in the preludes, which give all languages the same
// small set of macros.
#pragma once

#include "ir/type.h"

#include <string>
#include <string_view>

namespace mdh::codegen {

enum class Language : std::uint8_t { GnuC, OpenCl, Cuda };

struct Dialect {
  Language language = Language::GnuC;
  std::string_view prelude;
  std::string_view globalSpace = {}, localSpace = {};
  std::string_view localArray = {}; ///< Declares local memory of a fixed size; empty if it always comes from the host.
  std::string_view mathPrefix = {};
  bool overloadsMath = false; ///< One name serves float, double and vectors.
  std::string_view signedChar = "schar";
  std::string_view groupId = {}, itemId = {};
};

const Dialect& gnuC();
const Dialect& openClC();
const Dialect& cudaCpp();

/// Types and scalar helpers, the same in all languages. It follows a dialect's prelude.
std::string_view commonPrelude();
/// What CUDA kernels on tensor cores need besides.
std::string_view matrixPrelude();
/// What host code needs in place of a prelude.
std::string_view hostPrelude();
/// What `choose` needs besides to select a tuning.
std::string_view tuningPrelude();
/// The text of runtime/include/mdh/abi.h.
std::string_view abiHeader();

} // namespace mdh::codegen
