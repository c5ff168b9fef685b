// A search space in the manner of the Auto-Tuning Framework (Rasch et al., TACO 2021): the range of each parameter is
// filtered by the earlier ones. ATF builds the trees of all valid values first. Here only the path to one point is
// ever worked out, so the size of a space costs nothing.
#pragma once

#include "codegen/schedule/choices.h"

#include <random>

namespace mdh::tuner {

using codegen::Choice;
using codegen::Chooser;
using codegen::Configuration;
using codegen::Value;
using codegen::valueFrom;

class Random {
public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}
  // Not the standard distributions, whose results differ between libraries.
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  double fraction() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
  Value valueOf(const Choice& choice) { return drawValue(choice, engine_); }

private:
  std::mt19937_64 engine_;
};

/// The earlier answers have left a parameter without any value.
struct DeadEnd {
  std::vector<std::string> causes; ///< The parameters on which its range depends.
};

/// Asks for each parameter. The same answers must lead to the same questions.
using Walk = std::function<std::optional<DeadEnd>(const Chooser&)>;

struct Point {
  /// A parameter as it was asked on the way to this point.
  struct Coordinate {
    std::string name;
    Choice::Kind kind = Choice::Kind::Scale;
    Value value;
    double optionCount = 1;
    double weight = 1;
    bool isCheap = false;
    std::vector<Value> promising;
  };
  Configuration configuration; ///< Without the usual values.
  std::vector<Coordinate> coordinates;
};

class Space {
public:
  explicit Space(Walk walk) : walk_(std::move(walk)) {}

  /// Follows `prefer`, which must give valid values, and departs from it only to leave a dead end. None if a bounded
  /// search finds no way out.
  std::optional<Point> follow(const Chooser& prefer) const;
  /// The point most like `wanted`.
  std::optional<Point> nearest(const Configuration& wanted) const;
  /// Each parameter is drawn evenly from its range.
  std::optional<Point> sample(Random& random) const;
  /// Exact for a small space, and otherwise Knuth's estimate from random paths.
  double size() const;
  /// The part in which the parameters for which `varies` is false keep their values from `fixed`, as far as they can.
  Space restricted(Configuration fixed, std::function<bool(const std::string&)> varies) const;

  /// Gives each point once.
  class Enumerator {
  public:
    explicit Enumerator(const Space& space) : walk_(space.walk_) {}
    std::optional<Point> next();

  private:
    friend Space;
    struct Level {
      Value value; ///< The options are tried in a circle, from the preferred one on.
      double tried = 0;
      bool advances = false; ///< The next walk takes the next option, which only a walk can tell.
    };
    /// Walks until it reaches a point, and then steps past it.
    std::optional<Point> next(const Chooser& prefer, std::size_t mostWalks);

    Walk walk_;
    std::vector<Level> levels_;
    bool isDone_ = false;
  };

private:
  Walk walk_;
};

} // namespace mdh::tuner
