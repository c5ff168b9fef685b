// Any text is either refused with a line and a column, or gives a nest that prints to text which parses, prints and
// verifies as the nest itself does.
#include "ir/text.h"
#include "ir/verify.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <sstream>

namespace mdh::ir {
namespace {

void checkLocation(const Error& error, std::string_view text) {
  std::istringstream message(error.message);
  std::ptrdiff_t line = 0, column = 0;
  char first = 0, second = 0;
  message >> line >> first >> column >> second;
  MDH_CHECK(first == ':' && second == ':' && column >= 1, "an error without a location: ", error.message);
  MDH_CHECK(line >= 1 && line <= std::ranges::count(text, '\n') + 1, "an error outside the text: ", error.message);
}

void check(std::string_view text) {
  const Result<Nest> nest = parseNest(text);
  if (!nest) {
    checkLocation(nest.error(), text);
    return;
  }
  const std::optional<Error> broken = verify(*nest);
  const std::string printed = print(*nest);
  const Result<Nest> again = parseNest(printed);
  MDH_CHECK(again, "a printed nest does not parse: ", again.error().message, '\n', printed);
  MDH_CHECK(print(*again) == printed, "a printed nest changes:\n", printed, print(*again));
  MDH_CHECK(verify(*again).has_value() == broken.has_value(), "printing changes whether a nest is valid:\n", printed);
}

} // namespace
} // namespace mdh::ir

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mdh::ir::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
