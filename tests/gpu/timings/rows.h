// The rows of the table, and the libraries that they are compared with.
#pragma once

#include "tests/gpu/timings/array.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace mdh::timings {

/// C[l] += A[l] B[l]. With one column it is a GEMV, with one row a transposed GEMV, and with both a dot product.
struct Product {
  int batch = 1, m = 1, n = 1, k = 1;
  bool transposesB = false;
  bool hasBiasAndRelu = false; ///< C = max(A B + bias, 0) instead, with a bias for each column.
};
/// Without padding. The output starts as zero.
struct Convolution {
  int batch = 1, side = 1, channels = 1, filters = 1, window = 1, stride = 1;
  bool isDepthwise = false;
  bool hasChannelsFirst = false; ///< NCHW instead of NHWC.

  int outputSide() const { return ((side - window) / stride) + 1; }
};
// No library here has these two.
struct Stencil {};
struct Scan {};
using Shape = std::variant<Product, Convolution, Stencil, Scan>;

struct Arrays {
  Array first, second, output, bias;
};

/// A result in double precision, and the sum of its terms' magnitudes, which bounds the rounding error.
struct Exact {
  double value = 0, magnitude = 0;
};

/// The least ratio to the library; for a memory-bound row, the least share of the copy bandwidth.
struct Goal {
  double least;
  std::string condition = {};
};

struct Row {
  std::string name;
  Shape shape;
  std::array<std::size_t, 4> elements; ///< Of the arrays.
  double operations;
  bool isMemoryBound;
  std::function<void(Arrays&)> run;
  std::function<Exact(const Arrays&, std::size_t)> exact; ///< Of one output element, from the arrays before the call.
  std::vector<Goal> goals = {};
  Element input = Element::Float, output = Element::Float; ///< The bias has the output's type.

  bool needsTensorCores() const { return input != Element::Float; }
};

std::vector<Row> allRows(bool small);

struct Times {
  double kernel = 0, withCopies = 0; ///< In seconds.
};

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

struct PeerRun {
  std::string library;
  Array output;
  Times times;
};

/// The device and the libraries' versions, or why there are none.
std::string describePeers();
/// Bytes read and written in a second, by a large copy on the device.
std::optional<double> copyBandwidth();
/// None if no library has this shape. Throws if the library fails.
std::optional<PeerRun> runPeer(const Shape& shape, const Arrays& arrays, int repeats);

} // namespace mdh::timings
