#include "codegen/tuner/space.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace mdh::tuner {
namespace {

using codegen::orderOf;
using codegen::wordsOf;

constexpr std::size_t mostWalksToAPoint = 2000, mostRestarts = 20;
constexpr std::size_t mostCountedPoints = 2000, pathsForAnEstimate = 200;

std::vector<std::string> sortedItemsOf(const Choice& order) {
  std::vector<std::string> items = codegen::itemsOf(order);
  std::ranges::sort(items);
  return items;
}

double countOf(const Choice& choice) {
  if (choice.kind != Choice::Kind::Order)
    return static_cast<double>(choice.options.size());
  const std::vector<std::string> items = sortedItemsOf(choice);
  double count = 1, repeats = 0;
  for (std::size_t at = 0; at < items.size(); ++at) {
    repeats = at > 0 && items[at] == items[at - 1] ? repeats + 1 : 1;
    count = count * static_cast<double>(at + 1) / repeats;
  }
  return count;
}

Value firstOf(const Choice& choice) {
  return choice.kind == Choice::Kind::Order ? orderOf(sortedItemsOf(choice)) : choice.options.front();
}

/// In a circle. A value that is valid but no option is followed by the first option.
Value after(const Choice& choice, const Value& value) {
  if (choice.kind == Choice::Kind::Order) {
    std::vector<std::string> words = wordsOf(value);
    std::ranges::next_permutation(words);
    return orderOf(words);
  }
  const auto found = std::ranges::find(choice.options, value);
  return choice.options.end() - found > 1 ? found[1] : choice.options.front();
}

} // namespace

std::optional<Point> Space::Enumerator::next() { return next(firstOf, std::numeric_limits<std::size_t>::max()); }

// From a dead end it jumps back to the last parameter that has a part in it (Gaschnig 1979).
std::optional<Point> Space::Enumerator::next(const Chooser& prefer, std::size_t mostWalks) {
  for (std::size_t walks = 0; !isDone_ && walks < mostWalks; ++walks) {
    Point point;
    const std::optional<DeadEnd> deadEnd = walk_([&](const Choice& choice) {
      if (point.coordinates.size() == levels_.size())
        levels_.push_back({prefer(choice)});
      Level& level = levels_[point.coordinates.size()];
      if (std::exchange(level.advances, false))
        level.value = after(choice, level.value);
      point.coordinates.push_back(
          {choice.name, choice.kind, level.value, countOf(choice), choice.weight, choice.isCheap, choice.promising});
      if (choice.usual != level.value)
        point.configuration[choice.name] = level.value;
      return level.value;
    });
    while (deadEnd && !levels_.empty() &&
           std::ranges::count(deadEnd->causes, point.coordinates[levels_.size() - 1].name) == 0)
      levels_.pop_back();
    while (!levels_.empty() && ++levels_.back().tried >= point.coordinates[levels_.size() - 1].optionCount)
      levels_.pop_back();
    isDone_ = levels_.empty();
    if (!isDone_)
      levels_.back().advances = true;
    if (!deadEnd)
      return point;
  }
  return std::nullopt;
}

std::optional<Point> Space::follow(const Chooser& prefer) const {
  return Enumerator(*this).next(prefer, mostWalksToAPoint);
}

std::optional<Point> Space::nearest(const Configuration& wanted) const {
  return follow([&](const Choice& choice) { return valueFrom(wanted, choice); });
}

std::optional<Point> Space::sample(Random& random) const {
  // An early value may leave no point at all, which takes long to prove. So short tries come first.
  for (std::size_t restarts = 0; restarts < mostRestarts; ++restarts) {
    Enumerator points(*this);
    std::optional<Point> point =
        points.next([&](const Choice& choice) { return random.valueOf(choice); }, 1 + restarts * restarts * 5);
    if (point || points.isDone_)
      return point;
  }
  return std::nullopt;
}

double Space::size() const {
  Random random(1);
  double sum = 0;
  for (std::size_t path = 0; path < pathsForAnEstimate; ++path) {
    double product = 1;
    const bool isDead = walk_([&](const Choice& choice) {
                          product *= countOf(choice);
                          return random.valueOf(choice);
                        }).has_value();
    sum += isDead ? 0 : product;
  }
  const double estimate = sum / pathsForAnEstimate;
  if (estimate > mostCountedPoints)
    return estimate;
  Enumerator points(*this);
  std::size_t count = 0;
  while (count < 2 * mostCountedPoints && points.next(firstOf, mostWalksToAPoint))
    ++count;
  return points.isDone_ ? static_cast<double>(count) : std::max(estimate, static_cast<double>(count));
}

Space Space::restricted(Configuration fixed, std::function<bool(const std::string&)> varies) const {
  return Space([walk = walk_, fixed = std::move(fixed), varies = std::move(varies)](const Chooser& choose) {
    return walk([&](const Choice& choice) {
      if (varies(choice.name))
        return choose(choice);
      const Value value = valueFrom(fixed, choice);
      return choose({.name = choice.name, .kind = Choice::Kind::Set, .options = {&value, 1}, .usual = choice.usual});
    });
  });
}

} // namespace mdh::tuner
