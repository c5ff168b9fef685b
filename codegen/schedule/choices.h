// Whatever can be tuned asks for its parameters one after the other, and works out each one's range from the earlier
// answers. So any answers from those ranges are valid together, and no one lists the combinations.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace mdh::codegen {

using Value = std::variant<std::int64_t, std::string>;
/// By name. A parameter that is left out has its usual value.
using Configuration = std::map<std::string, Value>;

struct Choice {
  enum class Kind : std::uint8_t {
    Scale, ///< Neighbouring options behave alike. Numbers ascend.
    Set,
    Order, ///< The options are words, which may repeat. A value is all of them in some order, with spaces between.
  };
  std::string name;
  Kind kind = Kind::Scale;
  std::span<const Value> options;  ///< At least one, except for an order.
  std::optional<Value> usual = {}; ///< A valid value.
  /// If not zero, the options are only those worth trying: any number from the first of them up to this is valid.
  std::int64_t highest = 0;

  // The rest is advice for a search.
  std::vector<Value> promising = {}; ///< Valid values, the likeliest first.
  double weight = 1;                 ///< How much it tends to matter.
  bool isCheap = false;              ///< Changing it needs no new kernel.
};

/// Returns a valid value.
using Chooser = std::function<Value(const Choice&)>;

bool allows(const Choice& choice, const Value& value);
/// The valid value that is most like `wanted`.
Value nearestTo(const Choice& choice, const Value& wanted);

/// What `wanted` says about this parameter, made valid.
Value valueFrom(const Configuration& wanted, const Choice& choice);
Value drawValue(const Choice& choice, std::mt19937_64& random); ///< Each option is as likely.

std::string textOf(const Value& value);
std::string textOf(const Configuration& configuration); ///< `A=1 B="i j"`

std::vector<std::string> itemsOf(const Choice& order); ///< Its options.
/// Between an order and its words.
std::vector<std::string> wordsOf(const Value& order);
Value orderOf(std::span<const std::string> words);

} // namespace mdh::codegen
