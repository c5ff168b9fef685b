// The front end's messages. They are collected, because the analysis runs in a nested parse that prints nothing.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mdh::frontend {

// NOLINTNEXTLINE(performance-enum-size): the table grows.
enum class Message : std::uint16_t {
#define MDH_ERROR(name, text) name,
#define MDH_WARNING(name, text) name,
#define MDH_NOTE(name, text) name,
#define MDH_REMARK(name, text) name,
#include "frontend/diagnostics.def"
#undef MDH_ERROR
#undef MDH_WARNING
#undef MDH_NOTE
#undef MDH_REMARK
};

std::string_view textOf(Message message);
enum class Severity : std::uint8_t { Error, Warning, Note, Remark };
Severity severityOf(Message message);

struct FixIt {
  clang::CharSourceRange range; ///< Empty for an insertion.
  std::string text;
};

/// The loop and the slot entry that an error is about, from which a mended directive can be worked out.
struct Blame {
  std::size_t level = 0; ///< The loop's position in the chain.
  clang::SourceLocation loop = {};
  std::string target = {}, op = {}; ///< `op` is the one that the loop's body uses.
};

struct Diagnostic {
  Message message;
  clang::SourceLocation location;
  std::vector<std::string> arguments = {}; ///< For %0, %1, ... in the message's text.
  std::vector<FixIt> fixIts = {};
  std::optional<Blame> blame = {};
};

/// In order: a note follows its error.
using Diagnostics = std::vector<Diagnostic>;

} // namespace mdh::frontend
