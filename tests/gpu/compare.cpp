// Compares the output of two runs of a program. Numbers may differ by rounding on a line that starts with `f32` or
// `f64`; everything else must be equal.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <iterator>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace {

using Words = std::vector<std::string>;

Words wordsOf(const std::string& line) {
  std::istringstream in(line);
  return {std::istream_iterator<std::string>(in), {}};
}

std::optional<double> numberIn(const std::string& word) {
  char* end = nullptr;
  const double value = std::strtod(word.c_str(), &end);
  return *end == '\0' ? std::optional(value) : std::nullopt;
}

/// A sum that cancels is only as exact as its typical neighbour.
double typicalMagnitude(const Words& words) {
  std::vector<double> magnitudes;
  for (const std::string& word : words)
    if (const std::optional<double> value = numberIn(word); value && std::isfinite(*value))
      magnitudes.push_back(std::abs(*value));
  std::ranges::sort(magnitudes);
  return magnitudes.empty() ? 0 : magnitudes[magnitudes.size() / 2];
}

std::optional<std::string> difference(const Words& expected, const Words& actual) {
  if (expected.size() != actual.size())
    return "has " + std::to_string(actual.size()) + " words, not " + std::to_string(expected.size());
  const std::string kind = expected.empty() ? "" : expected.front();
  const double tolerance = kind == "f32" ? 1e-4 : kind == "f64" ? 1e-11 : 0, typical = typicalMagnitude(expected);
  for (std::size_t at = 0; at < expected.size(); ++at) {
    const std::optional<double> want = numberIn(expected[at]), got = numberIn(actual[at]);
    const bool isClose =
        want && got && (tolerance > 0 || kind == "exact") &&
        (std::isnan(*want) ? std::isnan(*got)
                           : std::isfinite(*want) && std::abs(*want - *got) <= tolerance * (std::abs(*want) + typical));
    if (expected[at] != actual[at] && !isClose)
      return "has " + actual[at] + " as word " + std::to_string(at + 1) + ", not " + expected[at];
  }
  return std::nullopt;
}

} // namespace

int main(int count, char** paths) {
  if (count != 3) {
    std::cerr << "usage: compare EXPECTED ACTUAL\n";
    return 2;
  }
  std::ifstream expected(paths[1]), actual(paths[2]);
  int lines = 0, differences = 0;
  for (std::string want, got; std::getline(expected, want); got.clear()) {
    std::getline(actual, got);
    ++lines;
    if (const std::optional<std::string> text = difference(wordsOf(want), wordsOf(got))) {
      std::cout << "line " << lines << " (" << want.substr(0, 60) << ") " << *text << '\n';
      ++differences;
    }
  }
  if (std::string extra; lines == 0 || std::getline(actual, extra)) {
    std::cout << (lines == 0 ? "the program prints nothing\n" : "there are too many lines\n");
    return 1;
  }
  return differences == 0 ? 0 : 1;
}
