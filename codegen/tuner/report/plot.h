// How the search for one subject converged, as a figure in SVG. The page's style sheet gives it its looks.
#pragma once

#include "codegen/tuner/trial.h"

namespace mdh::tuner {

struct TechniqueTally {
  std::string colour; ///< A class of the style sheet.
  std::size_t trials = 0, improvements = 0;
  std::optional<double> best = {};
};

struct Convergence {
  /// Positions of trials: the first that was measured, and then each that beat all before it.
  std::vector<std::size_t> records;
  std::map<std::string, TechniqueTally> techniques; ///< By name.
};

/// A technique has the same colour in all `summaries`.
std::vector<Convergence> convergenceOf(std::span<const Summary> summaries);

/// Needs a trial. Of more than 10,000 it draws an even selection, and all the records.
std::string plotOf(const Summary& summary, const Convergence& convergence);

} // namespace mdh::tuner
