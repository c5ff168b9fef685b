#include "tests/gpu/timings/rows.h"

#include <cmath>

// C++ has no variable-length arrays, and these take them as plain pointers. NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dot(int, const float*, const float*, float*);
void gemm(int, int, int, const float*, const float*, float*);
void gemm_batched(int, int, int, int, const float*, const float*, float*);
void gemv(int, int, const float*, const float*, float*);
void gemv_t(int, int, const float*, const float*, float*);
void convolve(int, int, int, int, int, int, const float*, const float*, float*);
void convolve_stride_2(int, int, int, int, int, int, const float*, const float*, float*);
void convolve_depthwise(int, int, int, int, int, const float*, const float*, float*);
void jacobi_7_point(int, const float*, float*);
}
// NOLINTEND(readability-identifier-naming)

namespace mdh::timings {
namespace {

using std::size_t;
using std::to_string;

void add(Exact& sum, double term) {
  sum.value += term;
  sum.magnitude += std::abs(term);
}

Row productRow(std::string name, Product shape, bool isMemoryBound,
               const std::function<void(const float*, const float*, float*)>& call) {
  const size_t batch = shape.batch, m = shape.m, n = shape.n, k = shape.k;
  return {std::move(name),
          shape,
          {batch * m * k, batch * k * n, batch * m * n},
          2.0 * static_cast<double>(batch * m * n * k),
          isMemoryBound,
          [=](Arrays& arrays) { call(arrays.first.data(), arrays.second.data(), arrays.output.data()); },
          [=](const Arrays& arrays, size_t at) {
            Exact sum;
            add(sum, arrays.output[at]);
            for (size_t step = 0; step < k; ++step)
              add(sum,
                  double{arrays.first[(at / n * k) + step]} * arrays.second[((at / n / m * k + step) * n) + at % n]);
            return sum;
          }};
}

Row gemmRow(int batch, int m, int n, int k) {
  const std::string sizes = to_string(m) + "×" + to_string(n) + "×" + to_string(k);
  if (batch == 1)
    return productRow("GEMM " + sizes, {1, m, n, k}, false, [=](auto a, auto b, auto c) { gemm(m, n, k, a, b, c); });
  return productRow("batched GEMM " + to_string(batch) + "×" + sizes, {batch, m, n, k}, false,
                    [=](auto a, auto b, auto c) { gemm_batched(batch, m, n, k, a, b, c); });
}

Exact exactConvolution(const Convolution& shape, const Arrays& arrays, size_t at) {
  const size_t side = shape.side, out = shape.outputSide(), window = shape.window, stride = shape.stride;
  const size_t filter = at % shape.filters, pixel = at / shape.filters, depth = shape.isDepthwise ? 1 : shape.channels;
  const size_t corner = ((pixel / out / out * side + pixel / out % out * stride) * side) + (pixel % out * stride);
  Exact sum;
  for (size_t tap = 0; tap < window * window; ++tap)
    for (size_t channel = 0; channel < depth; ++channel) {
      const size_t source = (corner + tap / window * side + tap % window) * shape.channels;
      add(sum, double{arrays.first[source + (shape.isDepthwise ? filter : channel)]} *
                   arrays.second[((filter * window * window + tap) * depth) + channel]);
    }
  return sum;
}

Row convolutionRow(const Convolution& shape) {
  const size_t batch = shape.batch, out = shape.outputSide();
  const size_t taps = size_t{1} * shape.window * shape.window * (shape.isDepthwise ? 1 : shape.channels);
  const size_t results = batch * out * out * shape.filters;
  const auto run = [shape](Arrays& arrays) {
    if (shape.isDepthwise)
      convolve_depthwise(shape.batch, shape.side, shape.channels, shape.window, shape.outputSide(), arrays.first.data(),
                         arrays.second.data(), arrays.output.data());
    else
      (shape.stride == 1 ? convolve : convolve_stride_2)(shape.batch, shape.side, shape.channels, shape.filters,
                                                         shape.window, shape.outputSide(), arrays.first.data(),
                                                         arrays.second.data(), arrays.output.data());
  };
  return {"convolution " + to_string(batch) + "×" + to_string(shape.side) + "²×" + to_string(shape.channels) + ", " +
              (shape.isDepthwise ? "depthwise " : to_string(shape.filters) + " of ") + to_string(shape.window) + "²" +
              (shape.stride == 1 ? "" : ", stride 2"),
          shape,
          {batch * shape.side * shape.side * shape.channels, taps * shape.filters, results},
          2.0 * static_cast<double>(results * taps),
          false,
          run,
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
          }};
}

} // namespace

std::vector<Row> allRows(bool small) {
  const auto cut = [=](int size, int divisor) { return small ? std::max(size / divisor, std::min(size, 3)) : size; };
  std::vector<Row> rows;
  for (const auto& [batch, m, n, k] :
       {Product{1, 4096, 4096, 4096}, Product{1, 1024, 1024, 1024}, Product{1, 10, 500, 64}, Product{1, 16, 1000, 2048},
        Product{1, 1, 1000, 2048}, Product{1, 16, 4096, 25088}, Product{16, 10, 500, 64}})
    rows.push_back(gemmRow(cut(batch, 64), cut(m, 64), cut(n, 64), cut(k, 128)));
  for (const int n : {cut(4096, 64), cut(8192, 64)}) {
    rows.push_back(productRow("GEMV " + to_string(n) + "²", {1, n, 1, n}, true,
                              [=](auto a, auto x, auto y) { gemv(n, n, a, x, y); }));
    rows.push_back(productRow("transposed GEMV " + to_string(n) + "²", {1, 1, n, n}, true,
                              [=](auto x, auto a, auto y) { gemv_t(n, n, a, x, y); }));
  }
  const int length = cut(1 << 24, 1024);
  rows.push_back(productRow("dot " + to_string(length), {1, 1, 1, length}, true,
                            [=](auto x, auto y, auto sum) { dot(length, x, y, sum); }));
  for (const Convolution& shape :
       {Convolution{1, 230, 3, 64, 7, 2}, Convolution{1, 226, 3, 64, 3, 1}, Convolution{1, 225, 3, 32, 3, 2},
        Convolution{1, 58, 64, 64, 3, 1}, Convolution{1, 114, 32, 32, 3, 1, true}})
    for (const int batch : {1, cut(16, 16)})
      rows.push_back(convolutionRow({batch, std::max(cut(shape.side, 20), 2 * shape.window), cut(shape.channels, 8),
                                     cut(shape.filters, 8), shape.window, shape.stride, shape.isDepthwise}));
  rows.push_back(jacobiRow(cut(256, 32)));
  rows.push_back(jacobiRow(cut(512, 32)));
  return rows;
}

} // namespace mdh::timings
