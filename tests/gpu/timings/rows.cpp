#include "tests/gpu/timings/rows.h"

#include <cmath>
#include <memory>

// C++ has no variable-length arrays, and these take them as plain pointers. NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using Gemm = void(int, int, int, const void*, const void*, void*);
Gemm gemm, gemm_half, gemm_int8_nt, gemm_double, gemm_tf32;
void gemm_half_bias_relu(int, int, int, const void*, const void*, const void*, void*);
void gemm_batched(int, int, int, int, const void*, const void*, void*);
void dot(int, const void*, const void*, void*);
void gemv(int, int, const void*, const void*, void*);
void gemv_t(int, int, const void*, const void*, void*);
using Convolve = void(int, int, int, int, int, int, const void*, const void*, void*);
Convolve convolve, convolve_stride_2, convolve_half;
void convolve_depthwise(int, int, int, int, int, const void*, const void*, void*);
void convolution_nchw(int, int, int, int, int, int, int, int, int, const void*, const void*, void*);
void jacobi_7_point(int, const void*, void*);
void gaussian(int, int, const void*, void*);
void prefix_sum(int, const void*, void*);
void row_scans(int, int, const void*, void*);
}
// NOLINTEND(readability-identifier-naming)

namespace mdh::timings {
namespace {

using std::size_t;
using std::to_string;

constexpr double bandwidthGoal = 0.85;

void add(Exact& sum, double term) {
  sum.value += term;
  sum.magnitude += std::abs(term);
}

Exact exactProduct(const Product& shape, const Arrays& arrays, size_t at) {
  const size_t m = shape.m, n = shape.n, k = shape.k, column = at % n, startOfB = at / n / m * k * n;
  Exact sum;
  add(sum, shape.hasBiasAndRelu ? arrays.bias[column] : arrays.output[at]);
  for (size_t step = 0; step < k; ++step)
    add(sum, arrays.first[(at / n * k) + step] *
                 arrays.second[startOfB + (shape.transposesB ? (column * k) + step : (step * n) + column)]);
  if (shape.hasBiasAndRelu)
    sum.value = std::max(sum.value, 0.0);
  return sum;
}

using Call = std::function<void(const void*, const void*, void*)>;

Row productRow(std::string name, Product shape, const Call& call) {
  const size_t batch = shape.batch, m = shape.m, n = shape.n, k = shape.k;
  return {std::move(name),
          shape,
          {batch * m * k, batch * k * n, batch * m * n, shape.hasBiasAndRelu ? n : 0},
          2.0 * static_cast<double>(batch * m * n * k),
          false,
          [=](Arrays& arrays) { call(arrays.first.data(), arrays.second.data(), arrays.output.data()); },
          [=](const Arrays& arrays, size_t at) { return exactProduct(shape, arrays, at); }};
}

Row vectorRow(std::string name, Product shape, const Call& call) {
  Row row = productRow(std::move(name), shape, call);
  row.isMemoryBound = true;
  row.goals = {{bandwidthGoal}};
  return row;
}

Row withGoals(Row row, std::vector<Goal> goals) {
  row.goals = std::move(goals);
  return row;
}

Row withTypes(Row row, const std::string& prefix, Element input, Element output) {
  row.name = prefix + " " + row.name;
  row.input = input;
  row.output = output;
  return row;
}

Row gemmRow(const Product& shape, Gemm* function = gemm) {
  const int batch = shape.batch, m = shape.m, n = shape.n, k = shape.k;
  const std::string sizes = to_string(m) + "×" + to_string(n) + "×" + to_string(k);
  if (batch == 1)
    return productRow("GEMM " + sizes + (shape.transposesB ? ", B transposed" : ""), shape,
                      [=](auto a, auto b, auto c) { function(m, n, k, a, b, c); });
  return productRow("batched GEMM " + to_string(batch) + "×" + sizes, shape,
                    [=](auto a, auto b, auto c) { gemm_batched(batch, m, n, k, a, b, c); });
}

Row layerRow(Product shape) {
  shape.hasBiasAndRelu = true;
  Row row = gemmRow(shape);
  row.name += ", bias and ReLU";
  row.run = [shape](Arrays& arrays) {
    gemm_half_bias_relu(shape.m, shape.n, shape.k, arrays.first.data(), arrays.second.data(), arrays.bias.data(),
                        arrays.output.data());
  };
  return withTypes(row, "_Float16", Element::Half, Element::Half);
}

Exact exactConvolution(const Convolution& shape, const Arrays& arrays, size_t at) {
  const size_t side = shape.side, out = shape.outputSide(), window = shape.window, stride = shape.stride;
  const size_t channels = shape.channels, filters = shape.filters, depth = shape.isDepthwise ? 1 : channels;
  // Where a channel of a pixel lies within its image or filter.
  const auto place = [&](size_t pixel, size_t pixels, size_t channel, size_t count) {
    return shape.hasChannelsFirst ? (channel * pixels) + pixel : (pixel * count) + channel;
  };
  const size_t image = at / (out * out * filters);
  const size_t filter = (shape.hasChannelsFirst ? at / (out * out) : at) % filters;
  const size_t pixel = (shape.hasChannelsFirst ? at : at / filters) % (out * out);
  const size_t corner = (pixel / out * side + pixel % out) * stride, taps = window * window;
  Exact sum;
  for (size_t tap = 0; tap < taps; ++tap)
    for (size_t channel = 0; channel < depth; ++channel) {
      const size_t source = place(corner + (tap / window * side) + (tap % window), side * side,
                                  shape.isDepthwise ? filter : channel, channels);
      add(sum, arrays.first[(image * side * side * channels) + source] *
                   arrays.second[(filter * taps * depth) + place(tap, taps, channel, depth)]);
    }
  return sum;
}

void runConvolution(const Convolution& shape, Arrays& arrays) {
  const int side = shape.side, window = shape.window, out = shape.outputSide();
  const void *input = arrays.first.data(), *filter = arrays.second.data();
  void* output = arrays.output.data();
  Convolve* const inFloat = shape.stride == 1 ? convolve : convolve_stride_2;
  if (shape.isDepthwise)
    convolve_depthwise(shape.batch, side, shape.channels, window, out, input, filter, output);
  else if (shape.hasChannelsFirst)
    convolution_nchw(shape.batch, side, side, shape.channels, shape.filters, window, window, out, out, input, filter,
                     output);
  else
    (arrays.first.element() == Element::Half ? convolve_half : inFloat)(
        shape.batch, side, shape.channels, shape.filters, window, out, input, filter, output);
}

Row convolutionRow(const Convolution& shape) {
  const size_t batch = shape.batch, out = shape.outputSide();
  const size_t taps = size_t{1} * shape.window * shape.window * (shape.isDepthwise ? 1 : shape.channels);
  const size_t results = batch * out * out * shape.filters;
  return {"convolution " + to_string(batch) + "×" + to_string(shape.side) + "²×" + to_string(shape.channels) + ", " +
              (shape.isDepthwise ? "depthwise " : to_string(shape.filters) + " of ") + to_string(shape.window) + "²" +
              (shape.stride == 1 ? "" : ", stride 2") + (shape.hasChannelsFirst ? ", NCHW" : ""),
          shape,
          {batch * shape.side * shape.side * shape.channels, taps * shape.filters, results},
          2.0 * static_cast<double>(results * taps),
          false,
          [shape](Arrays& arrays) { runConvolution(shape, arrays); },
          [shape](const Arrays& arrays, size_t at) { return exactConvolution(shape, arrays, at); }};
}

Row jacobiRow(int side) {
  const size_t n = side, padded = n + 2;
  return {"Jacobi 7-point " + to_string(side) + "³",
          Stencil{},
          {padded * padded * padded, 0, n * n * n},
          8.0 * static_cast<double>(n * n * n),
          true,
          [=](Arrays& arrays) { jacobi_7_point(side, arrays.first.data(), arrays.output.data()); },
          [=](const Arrays& arrays, size_t at) {
            const size_t centre = (((at / n / n + 1) * padded + at / n % n + 1) * padded) + (at % n) + 1;
            Exact sum;
            add(sum, 0.25 * arrays.first[centre]);
            for (const size_t step : {size_t{1}, padded, padded * padded})
              for (const size_t neighbour : {centre - step, centre + step})
                add(sum, 0.125 * arrays.first[neighbour]);
            return sum;
          },
          {{bandwidthGoal}}};
}

Row gaussianRow(int side) {
  const size_t n = side, padded = n + 4;
  return {"Gaussian 5×5 " + to_string(side) + "²",
          Stencil{},
          {padded * padded, 0, n * n},
          50.0 * static_cast<double>(n * n),
          true,
          [=](Arrays& arrays) { gaussian(side, side, arrays.first.data(), arrays.output.data()); },
          [=](const Arrays& arrays, size_t at) {
            constexpr std::array bell{1,  4, 7, 4,  1,  4,  16, 26, 16, 4, 7, 26, 41,
                                      26, 7, 4, 16, 26, 16, 4,  1,  4,  7, 4, 1};
            Exact sum;
            for (size_t tap = 0; tap < bell.size(); ++tap)
              add(sum, bell.at(tap) * arrays.first[((at / n + tap / 5) * padded) + (at % n) + (tap % 5)] / 273);
            return sum;
          },
          {{bandwidthGoal}}};
}

/// Its data is whole numbers, so the sums have no rounding error.
Row scanRow(int rows, int length) {
  const size_t count = size_t{1} * rows * length;
  const auto sums = std::make_shared<std::vector<float>>(); // One pass serves all samples.
  return {rows == 1 ? "scan " + to_string(length) : "row scans " + to_string(rows) + "×" + to_string(length),
          Scan{},
          {count, 0, count},
          static_cast<double>(count),
          true,
          [=](Arrays& arrays) {
            if (rows == 1)
              prefix_sum(length, arrays.first.data(), arrays.output.data());
            else
              row_scans(rows, length, arrays.first.data(), arrays.output.data());
          },
          [=](const Arrays& arrays, size_t at) {
            for (size_t next = sums->size(); next <= at; ++next)
              sums->push_back(static_cast<float>(arrays.first[next]) + (next % length == 0 ? 0 : sums->back()));
            return Exact{sums->at(at), 0};
          },
          {{bandwidthGoal}}};
}

void addTensorRows(std::vector<Row>& rows, int side, const Convolution& convolution) {
  using enum Element;
  const Product cube{1, side, side, side};
  rows.push_back(withGoals(withTypes(gemmRow(cube, gemm_half), "_Float16", Half, Float),
                           {{0.6, "with mma.sync"}, {0.9, "with wgmma"}}));
  rows.push_back(layerRow(cube));
  rows.push_back(withTypes(gemmRow({1, side, side, side, true}, gemm_int8_nt), "int8", Int8, Int32));
  rows.push_back(withTypes(gemmRow(cube, gemm_double), "double", Double, Double));
  rows.push_back(withTypes(gemmRow(cube, gemm_tf32), "TF32", Tf32, Float));
  rows.push_back(withTypes(convolutionRow(convolution), "_Float16", Half, Half));
}

} // namespace

std::vector<Row> allRows(bool small) {
  const auto cut = [=](int size, int divisor) { return small ? std::max(size / divisor, std::min(size, 3)) : size; };
  const auto cutProduct = [&](const Product& shape) {
    return gemmRow({cut(shape.batch, 64), cut(shape.m, 64), cut(shape.n, 64), cut(shape.k, 128)});
  };
  const auto cutConvolution = [&](Convolution shape, int batch) {
    shape.batch = batch;
    shape.side = std::max(cut(shape.side, 20), 2 * shape.window);
    shape.channels = cut(shape.channels, 8);
    shape.filters = cut(shape.filters, 8);
    return shape;
  };
  std::vector<Row> rows{withGoals(cutProduct({1, 4096, 4096, 4096}), {{0.9}}), cutProduct({1, 1024, 1024, 1024})};
  for (const Product& shape : {Product{1, 10, 500, 64}, Product{1, 16, 1000, 2048}, Product{1, 1, 1000, 2048},
                               Product{1, 16, 4096, 25088}, Product{16, 10, 500, 64}})
    rows.push_back(withGoals(cutProduct(shape), {{1.1}}));
  for (const int n : {cut(4096, 64), cut(8192, 64)}) {
    rows.push_back(
        vectorRow("GEMV " + to_string(n) + "²", {1, n, 1, n}, [=](auto a, auto x, auto y) { gemv(n, n, a, x, y); }));
    rows.push_back(vectorRow("transposed GEMV " + to_string(n) + "²", {1, 1, n, n},
                             [=](auto x, auto a, auto y) { gemv_t(n, n, a, x, y); }));
  }
  const int length = cut(1 << 24, 1024);
  rows.push_back(vectorRow("dot " + to_string(length), {1, 1, 1, length},
                           [=](auto x, auto y, auto sum) { dot(length, x, y, sum); }));
  const Convolution deep{1, 58, 64, 64, 3, 1};
  for (const Convolution& shape :
       {Convolution{1, 230, 3, 64, 7, 2}, Convolution{1, 226, 3, 64, 3, 1}, Convolution{1, 225, 3, 32, 3, 2}, deep,
        Convolution{1, 114, 32, 32, 3, 1, true}, Convolution{1, 58, 64, 64, 3, 1, false, true}})
    for (const int batch : {1, cut(16, 16)})
      rows.push_back(withGoals(convolutionRow(cutConvolution(shape, batch)), {{1.0}}));
  rows.push_back(scanRow(1, length));
  rows.push_back(scanRow(cut(4096, 256), cut(4096, 32)));
  rows.push_back(jacobiRow(cut(256, 32)));
  rows.push_back(jacobiRow(cut(512, 32)));
  rows.push_back(gaussianRow(cut(224, 8)));
  rows.push_back(gaussianRow(cut(4096, 64)));
  addTensorRows(rows, cut(4096, 64), cutConvolution(deep, cut(16, 16)));
  return rows;
}

} // namespace mdh::timings
