#include "codegen/tuner/search/moves.h"

#include <algorithm>

namespace mdh::tuner {

std::optional<Point> moved(const Space& space, const Point& from, const std::map<std::string, Move>& moves) {
  return space.follow([&](const Choice& choice) {
    const Value present = valueFrom(from.configuration, choice);
    const auto move = moves.find(choice.name);
    return move == moves.end() ? present : move->second(choice, present);
  });
}

Move moveTo(Value wanted) {
  return [wanted = std::move(wanted)](const Choice& choice, const Value&) { return nearestTo(choice, wanted); };
}

Move moveBy(std::int64_t steps) {
  return [steps](const Choice& choice, const Value& present) {
    const std::int64_t count = std::ssize(choice.options);
    std::int64_t at = std::ranges::find(choice.options, present) - choice.options.begin();
    if (at == count) // It lies between two options.
      at = std::ranges::lower_bound(choice.options, present) - choice.options.begin() - (steps > 0 ? 1 : 0);
    if (choice.kind == Choice::Kind::Set)
      return choice.options[((at + steps) % count + count) % count];
    return choice.options[std::clamp<std::int64_t>(at + steps, 0, count - 1)];
  };
}

Move moveAtRandom(Random& random) {
  return [&random](const Choice& choice, const Value& present) {
    const std::size_t count = choice.options.size();
    if (count < 2)
      return present;
    if (choice.kind == Choice::Kind::Order) {
      std::vector<std::string> words = codegen::wordsOf(present);
      const std::size_t from = random.below(count), to = (from + 1 + random.below(count - 1)) % count;
      const std::string word = words[from];
      words.erase(words.begin() + static_cast<std::ptrdiff_t>(from));
      words.insert(words.begin() + static_cast<std::ptrdiff_t>(to), word);
      return codegen::orderOf(words);
    }
    std::size_t reach = choice.kind == Choice::Kind::Set ? count - 1 : 1 + count / 64;
    while (reach < count - 1 && random.below(3) == 0)
      reach = std::min(3 * reach, count - 1);
    const std::int64_t steps = static_cast<std::int64_t>(1 + random.below(reach)) * (random.below(2) == 0 ? 1 : -1);
    const Value value = moveBy(steps)(choice, present);
    return value != present ? value : moveBy(-steps)(choice, present);
  };
}

const Point::Coordinate* drawCoordinate(const Point& point, Random& random,
                                        const std::function<double(const Point::Coordinate&)>& weightOf) {
  const Point::Coordinate* drawn = nullptr;
  double total = 0;
  for (const Point::Coordinate& coordinate : point.coordinates) {
    const double weight = coordinate.optionCount > 1 ? weightOf(coordinate) : 0;
    total += weight;
    if (random.fraction() * total < weight)
      drawn = &coordinate;
  }
  return drawn;
}

} // namespace mdh::tuner
