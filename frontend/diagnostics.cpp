#include "frontend/diagnostics.h"

#include <array>
#include <cstddef>

namespace mdh::frontend {
namespace {

struct Entry {
  std::string_view text;
  Severity severity;
};

constexpr auto entries = std::to_array<Entry>({
#define MDH_ERROR(name, text) {text, Severity::Error},
#define MDH_WARNING(name, text) {text, Severity::Warning},
#define MDH_NOTE(name, text) {text, Severity::Note},
#define MDH_REMARK(name, text) {text, Severity::Remark},
#include "frontend/diagnostics.def"
#undef MDH_ERROR
#undef MDH_WARNING
#undef MDH_NOTE
#undef MDH_REMARK
});

} // namespace

std::string_view textOf(Message message) { return entries.at(static_cast<std::size_t>(message)).text; }

Severity severityOf(Message message) { return entries.at(static_cast<std::size_t>(message)).severity; }

} // namespace mdh::frontend
