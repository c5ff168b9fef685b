#include "frontend/diagnostics.h"

#include <array>
#include <cstddef>

namespace mdh::frontend {
namespace {

struct Entry {
  std::string_view text;
  bool isNote;
};

constexpr auto entries = std::to_array<Entry>({
#define MDH_ERROR(name, text) {text, false},
#define MDH_NOTE(name, text) {text, true},
#include "frontend/diagnostics.def"
#undef MDH_ERROR
#undef MDH_NOTE
});

} // namespace

std::string_view textOf(Message message) { return entries.at(static_cast<std::size_t>(message)).text; }

bool isNote(Message message) { return entries.at(static_cast<std::size_t>(message)).isNote; }

} // namespace mdh::frontend
