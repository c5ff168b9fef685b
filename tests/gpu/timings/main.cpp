// Checks each row, times it and its peer, and prints a Markdown table. Our times come from the trace.
#include "tests/gpu/timings/rows.h"

#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>
#include <sstream>
#include <stdexcept>

namespace mdh::timings {
namespace {

constexpr int sampledResults = 500;
constexpr double roundingBound = 4e-6; ///< Of the terms' magnitudes.
constexpr double peerTolerance = 2e-3; ///< Of a typical result: the libraries may use Winograd's or an FFT.

class Trace {
public:
  explicit Trace(std::string path) : path_(std::move(path)) {}

  /// Reads the line of the call that has just ended.
  void advance() {
    std::ifstream in(path_);
    line_.clear();
    for (std::string next; std::getline(in, next);)
      line_ = next;
    if (line_.find(R"("device":"cuda:)") == std::string::npos || field("fallback", ',') != "null")
      throw std::runtime_error("the nest did not run on CUDA: " + line_);
  }

  std::string field(const std::string& name, char end) const {
    const std::size_t start = line_.find('"' + name + "\":") + name.size() + 3;
    return line_.substr(start, line_.find(end, start) - start);
  }

  /// The variants of the last call, without the nest's name.
  std::string variants() const {
    std::string names;
    std::istringstream list(field("kernels", ']'));
    for (std::string name; std::getline(list, name, ',');) {
      const std::size_t start = name.find("cuda_") == std::string::npos ? name.find('"') + 1 : name.find("cuda_") + 5;
      names.append(names.empty() ? "" : ", ").append(name, start, name.size() - start - 1);
    }
    return names;
  }

private:
  std::string path_, line_;
};

Arrays drawArrays(const Row& row) {
  std::uint32_t state = 1;
  const auto draw = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) {
      state = state * 1664525 + 1013904223;
      value = (static_cast<float>(state >> 8) * 0x1p-23F) - 1;
    }
    return values;
  };
  return {draw(row.elements[0]), draw(row.elements[1]),
          std::holds_alternative<Product>(row.shape) ? draw(row.elements[2]) : std::vector<float>(row.elements[2])};
}

[[noreturn]] void failAt(std::size_t at, double ours, double expected, const std::string& source) {
  throw std::runtime_error("result " + std::to_string(at) + " is " + std::to_string(ours) + ", but " + source +
                           " gives " + std::to_string(expected));
}

void checkSamples(const Row& row, const Arrays& before, const std::vector<float>& ours) {
  std::mt19937_64 random(ours.size());
  for (std::size_t sample = 0; sample < std::min<std::size_t>(sampledResults, ours.size()); ++sample) {
    const std::size_t at = sample < 2 ? sample * (ours.size() - 1) : random() % ours.size();
    const Exact exact = row.exact(before, at);
    if (std::isnan(ours[at]) || std::abs(ours[at] - exact.value) > roundingBound * exact.magnitude)
      failAt(at, ours[at], exact.value, "double precision");
  }
}

void checkAgainst(const PeerRun& peer, const std::vector<float>& ours) {
  double squares = 0;
  for (const double value : ours)
    squares += value * value;
  const double bound = peerTolerance * std::sqrt(squares / static_cast<double>(ours.size()));
  for (std::size_t at = 0; at < ours.size(); ++at)
    if (const double error = std::abs(ours[at] - peer.output[at]); std::isnan(error) || error > bound)
      failAt(at, ours[at], peer.output[at], peer.library);
}

std::string cell(std::optional<double> value, int decimals) {
  std::ostringstream text;
  if (value)
    text << std::fixed << std::setprecision(decimals) << *value;
  return " " + (value ? text.str() : "–") + " |";
}

Times timeOurs(const Row& row, Arrays& arrays, Trace& trace, int repeats) {
  std::vector<double> kernel, whole;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    row.run(arrays);
    trace.advance();
    kernel.push_back(std::stod(trace.field("kernel_seconds", '}')));
    whole.push_back(std::stod(trace.field("seconds", ',')));
  }
  return {median(kernel), median(whole)};
}

std::string measure(const Row& row, Trace& trace, std::optional<double> bandwidth, int repeats) {
  Arrays arrays = drawArrays(row);
  std::vector<float> ours = arrays.output;
  row.run(arrays);
  trace.advance();
  std::swap(ours, arrays.output);
  checkSamples(row, arrays, ours);
  const std::optional<PeerRun> peer = runPeer(row.shape, arrays, repeats);
  if (peer)
    checkAgainst(*peer, ours);

  const Times times = timeOurs(row, arrays, trace, repeats);
  const double bytes = sizeof(float) * static_cast<double>(row.elements[0] + row.elements[1] + row.elements[2]);
  constexpr double micro = 1e6, giga = 1e9;
  const auto ofPeer = [&](double Times::* time, double factor) {
    return peer ? std::optional(peer->times.*time * factor) : std::nullopt;
  };
  return cell(times.kernel * micro, 1) + cell(row.operations / times.kernel / giga, 0) + ' ' +
         (peer ? peer->library : "–") + " |" + cell(ofPeer(&Times::kernel, micro), 1) +
         cell(ofPeer(&Times::kernel, 1 / times.kernel), 2) +
         cell(bandwidth && row.isMemoryBound ? std::optional(bytes / times.kernel / *bandwidth) : std::nullopt, 2) +
         cell(times.withCopies * micro, 0) + cell(ofPeer(&Times::withCopies, micro), 0) + ' ' + trace.variants() + " |";
}

int printTable(const std::string& tracePath, const std::string& filter, bool small) {
  const int repeats = small ? 1 : 9;
  const std::optional<double> bandwidth = copyBandwidth();
  std::cout << describePeers() << " Medians of " << repeats << " calls; a ratio is the peer's time over ours.";
  if (bandwidth)
    std::cout << " A copy moves " << std::lround(*bandwidth / 1e9) << " GB/s.";
  std::cout << "\n\n| Row | Kernel µs | GFLOP/s | Peer | Its kernel µs | Ratio | Of copy bandwidth | With copies µs "
               "| Peer with copies µs | Variants |\n|---|--:|--:|---|--:|--:|--:|--:|--:|---|\n";
  Trace trace(tracePath);
  int failures = 0;
  for (const Row& row : allRows(small)) {
    if (row.name.find(filter) == std::string::npos)
      continue;
    std::cout << "| " << row.name << " |" << std::flush;
    try {
      std::cout << measure(row, trace, bandwidth, repeats) << '\n';
    } catch (const std::runtime_error& error) {
      std::cout << " FAILED: " << error.what() << " |\n";
      ++failures;
    }
  }
  return failures == 0 ? 0 : 1;
}

} // namespace
} // namespace mdh::timings

int main(int count, char** words) try {
  const char* trace = std::getenv("MDH_TRACE");
  if (trace == nullptr || count > 2)
    throw std::runtime_error("usage: MDH_DEVICE=cuda MDH_TRACE=FILE timings [PART OF A ROW'S NAME]");
  return mdh::timings::printTable(trace, count == 2 ? words[1] : "", std::getenv("GPU_TEST_SMALL") != nullptr);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
