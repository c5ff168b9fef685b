// Short ways to put a `Choice`, and ranges that are worth trying.
#pragma once

#include "codegen/schedule/choices.h"

#include <string_view>

namespace mdh::codegen {

using Numbers = std::vector<std::int64_t>;

/// None of these is empty: each starts with its lowest value, whatever `most` is.
Numbers powersOfTwo(std::int64_t least, std::int64_t most);
Numbers ladder(std::int64_t most,
               std::int64_t unit = 1); ///< 1, 2, 3, 4, 6, 8, 12, ..., those times `unit`, and `most`.
Numbers registerCounts(std::int64_t most);

/// See `Choice`.
struct Advice {
  std::vector<Value> promising = {};
  double weight = 1;
  bool isCheap = false;
};

class Questions {
public:
  explicit Questions(const Chooser& choose) : choose_(choose) {}

  std::int64_t number(std::string name, const Numbers& options, std::int64_t usual, std::int64_t highest,
                      const Advice& advice = {}) const;
  bool flag(std::string name, const Advice& advice = {}) const { return number(std::move(name), {0, 1}, 0, 0, advice); }
  /// Returns a position among the options.
  std::size_t word(std::string name, const std::vector<std::string>& options, std::optional<std::size_t> usual,
                   const Advice& advice) const;
  /// Reorders `items`, each of which has one of the words.
  std::vector<std::size_t> order(std::string name, const std::vector<std::string>& words,
                                 const std::vector<std::size_t>& items, const Advice& advice) const;

  /// One of some enumerators, of which the first is usual.
  template <class Kind>
  Kind kind(std::string name, const std::vector<Kind>& kinds, std::span<const std::string_view> words) const {
    std::vector<std::string> options;
    for (const Kind each : kinds)
      options.emplace_back(words[static_cast<std::size_t>(each)]);
    return kinds[word(std::move(name), options, 0, {.weight = 2})];
  }

private:
  Value ask(Choice choice, const Advice& advice) const;

  const Chooser& choose_;
};

} // namespace mdh::codegen
