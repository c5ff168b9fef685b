#include "codegen/schedule/questions.h"

#include "ir/support.h"

#include <algorithm>
#include <set>

namespace mdh::codegen {

Numbers powersOfTwo(std::int64_t least, std::int64_t most) {
  Numbers powers{least};
  while (powers.back() <= most / 2)
    powers.push_back(2 * powers.back());
  return powers;
}

Numbers ladder(std::int64_t most, std::int64_t unit) {
  std::set<std::int64_t> rungs{1, std::max<std::int64_t>(most, 1)};
  for (const std::int64_t power : powersOfTwo(1, most))
    for (const std::int64_t factor : {std::int64_t{1}, std::int64_t{3}, unit})
      if (factor <= most / power)
        rungs.insert(power * factor);
  return {rungs.begin(), rungs.end()};
}

Numbers registerCounts(std::int64_t most) {
  Numbers counts{1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16};
  counts.erase(std::upper_bound(counts.begin() + 1, counts.end(), most), counts.end());
  return counts;
}

Value Questions::ask(Choice choice, const Advice& advice) const {
  for (const Value& value : advice.promising)
    choice.promising.push_back(nearestTo(choice, value));
  choice.weight = advice.weight;
  choice.isCheap = advice.isCheap;
  Value value = choose_(choice);
  MDH_CHECK(allows(choice, value), choice.name, " cannot be ", textOf(value));
  return value;
}

std::int64_t Questions::number(std::string name, const Numbers& options, std::int64_t usual, std::int64_t highest,
                               const Advice& advice) const {
  const std::vector<Value> values(options.begin(),
                                  highest == 0 ? options.end() : std::ranges::upper_bound(options, highest));
  return std::get<std::int64_t>(ask({std::move(name), Choice::Kind::Scale, values, usual, highest}, advice));
}

std::size_t Questions::word(std::string name, const std::vector<std::string>& options, std::optional<std::size_t> usual,
                            const Advice& advice) const {
  const std::vector<Value> values(options.begin(), options.end());
  return std::ranges::find(values, ask({std::move(name), Choice::Kind::Set, values,
                                        usual ? std::optional(values[*usual]) : std::nullopt},
                                       advice)) -
         values.begin();
}

std::vector<std::size_t> Questions::order(std::string name, const std::vector<std::string>& words,
                                          const std::vector<std::size_t>& items, const Advice& advice) const {
  const std::vector<Value> values(words.begin(), words.end());
  std::vector<std::size_t> ordered;
  for (const std::string& word : wordsOf(ask({std::move(name), Choice::Kind::Order, values, orderOf(words)}, advice)))
    ordered.push_back(items[std::ranges::find(words, word) - words.begin()]);
  return ordered;
}

} // namespace mdh::codegen
