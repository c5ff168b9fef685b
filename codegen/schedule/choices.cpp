#include "codegen/schedule/choices.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

/// Of a word that is there too often the first ones go, and a missing word comes in as early as in the options.
Value nearestOrder(const Choice& choice, const Value& wanted) {
  const std::vector<std::string> items = itemsOf(choice);
  std::vector<std::string> words = wordsOf(wanted);
  for (auto word = words.begin(); word != words.end();)
    word = std::ranges::count(words, *word) > std::ranges::count(items, *word) ? words.erase(word) : word + 1;
  for (std::size_t at = 0; at < items.size(); ++at)
    if (std::ranges::count(words, items[at]) < std::ranges::count(items, items[at]))
      words.insert(words.begin() + static_cast<std::ptrdiff_t>(std::min(at, words.size())), items[at]);
  return orderOf(words);
}

bool holdsNumbers(const Choice& choice) {
  return choice.kind == Choice::Kind::Scale && std::holds_alternative<std::int64_t>(choice.options.front());
}

} // namespace

bool allows(const Choice& choice, const Value& value) {
  if (choice.kind == Choice::Kind::Order)
    return std::holds_alternative<std::string>(value) && std::ranges::is_permutation(wordsOf(value), itemsOf(choice));
  if (choice.highest != 0)
    return choice.options.front() <= value && value <= Value(choice.highest);
  return holdsNumbers(choice) ? std::ranges::binary_search(choice.options, value)
                              : std::ranges::find(choice.options, value) != choice.options.end();
}

Value nearestTo(const Choice& choice, const Value& wanted) {
  if (choice.kind == Choice::Kind::Order)
    return nearestOrder(choice, wanted);
  if (allows(choice, wanted))
    return wanted;
  if (!holdsNumbers(choice) || !std::holds_alternative<std::int64_t>(wanted))
    return choice.usual.value_or(choice.options.front());
  const auto above = std::ranges::lower_bound(choice.options, wanted);
  if (above == choice.options.begin() || above == choice.options.end())
    return above == choice.options.end() ? choice.options.back() : *above;
  const auto real = [](const Value& value) { return static_cast<double>(std::get<std::int64_t>(value)); };
  return real(*above) - real(wanted) < real(wanted) - real(above[-1]) ? *above : above[-1];
}

Value valueFrom(const Configuration& wanted, const Choice& choice) {
  if (const auto found = wanted.find(choice.name); found != wanted.end())
    return nearestTo(choice, found->second);
  if (choice.usual)
    return *choice.usual;
  return choice.kind == Choice::Kind::Order ? orderOf(itemsOf(choice)) : choice.options.front();
}

// Not the standard distributions, whose results differ between libraries.
Value drawValue(const Choice& choice, std::mt19937_64& random) {
  if (choice.kind != Choice::Kind::Order)
    return choice.options[random() % choice.options.size()];
  std::vector<std::string> words = itemsOf(choice);
  for (std::size_t at = 1; at < words.size(); ++at)
    std::swap(words[at], words[random() % (at + 1)]);
  return orderOf(words);
}

std::string textOf(const Value& value) {
  const auto* number = std::get_if<std::int64_t>(&value);
  return number ? std::to_string(*number) : std::get<std::string>(value);
}

std::string textOf(const Configuration& configuration) {
  std::string text;
  for (const auto& [name, value] : configuration) {
    const std::string shown = textOf(value);
    const bool isWord = !shown.empty() && shown.find(' ') == std::string::npos;
    text += (text.empty() ? "" : " ") + name + '=' + (isWord ? shown : '"' + shown + '"');
  }
  return text;
}

std::vector<std::string> itemsOf(const Choice& order) {
  std::vector<std::string> items;
  for (const Value& option : order.options)
    items.push_back(std::get<std::string>(option));
  return items;
}

std::vector<std::string> wordsOf(const Value& order) {
  const std::string text = textOf(order);
  std::vector<std::string> words;
  for (std::size_t begin = 0; (begin = text.find_first_not_of(' ', begin)) != std::string::npos;)
    begin += words.emplace_back(text.substr(begin, text.find(' ', begin) - begin)).size();
  return words;
}

Value orderOf(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words)
    text += (text.empty() ? "" : " ") + word;
  return text;
}

} // namespace mdh::codegen
