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

struct Tolerance {
  double ofTerms;   ///< Against double precision: a share of the terms' magnitudes.
  double ofTypical; ///< Against the library: a share of a typical result.
  double ofValue;   ///< Against both: a last place of the stored result, where that is coarser than the sum.
};

Tolerance toleranceOf(const Row& row) {
  if (row.output == Element::Int32)
    return {0, 0, 0};
  if (row.output == Element::Double)
    return {1e-14, 1e-11, 0};
  // Tensor cores may truncate their sums, and the libraries may use Winograd's or an FFT.
  if (row.output == Element::Half)
    return {2e-5, 2e-2, 0x1p-10};
  return {row.needsTensorCores() ? 2e-5 : 4e-6, 2e-3, 0};
}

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
  const auto uniform = [&] {
    state = state * 1664525 + 1013904223;
    return (static_cast<float>(state >> 8) * 0x1p-23F) - 1;
  };
  const auto draw = [&](Element element, std::size_t count) {
    Array values(element, count);
    if (element == Element::Int8 || element == Element::Int32)
      values.fill([&] { return std::floor(uniform() * 128); });
    else if (element == Element::Tf32) // These fit, so it does not matter whether a side rounds or truncates.
      values.fill([&] { return static_cast<_Float16>(uniform()); });
    else if (std::holds_alternative<Scan>(row.shape)) // The bound on a long sum's rounding would hide a lost term.
      values.fill([&] { return std::round(uniform() * 3); });
    else
      values.fill(uniform);
    return values;
  };
  return {draw(row.input, row.elements[0]), draw(row.input, row.elements[1]),
          std::holds_alternative<Product>(row.shape) ? draw(row.output, row.elements[2])
                                                     : Array(row.output, row.elements[2]),
          draw(row.output, row.elements[3])};
}

[[noreturn]] void failAt(std::size_t at, double ours, double expected, const std::string& source) {
  throw std::runtime_error("result " + std::to_string(at) + " is " + std::to_string(ours) + ", but " + source +
                           " gives " + std::to_string(expected));
}

void checkSamples(const Row& row, const Arrays& before, const Array& ours) {
  const Tolerance tolerance = toleranceOf(row);
  std::mt19937_64 random(ours.size());
  for (std::size_t sample = 0; sample < std::min<std::size_t>(sampledResults, ours.size()); ++sample) {
    const std::size_t at = sample < 2 ? sample * (ours.size() - 1) : random() % ours.size();
    const Exact exact = row.exact(before, at);
    const double bound = (tolerance.ofTerms * exact.magnitude) + (tolerance.ofValue * std::abs(exact.value));
    if (std::isnan(ours[at]) || std::abs(ours[at] - exact.value) > bound)
      failAt(at, ours[at], exact.value, "double precision");
  }
}

void checkAgainst(const Row& row, const PeerRun& peer, const Array& ours) {
  const Tolerance tolerance = toleranceOf(row);
  const std::size_t count = ours.size();
  double squares = 0;
  for (std::size_t at = 0; at < count; ++at)
    squares += ours[at] * ours[at];
  const double bound = tolerance.ofTypical * std::sqrt(squares / static_cast<double>(count));
  for (std::size_t at = 0; at < count; ++at) {
    const double value = ours[at], error = std::abs(value - peer.output[at]);
    if (!std::isfinite(error) || error > bound + (tolerance.ofValue * std::abs(value)))
      failAt(at, value, peer.output[at], peer.library);
  }
}

struct Tally {
  int failures = 0, met = 0, missed = 0;
};

/// The cells of the goals and of whether they are met.
std::string judge(const Row& row, std::optional<double> reached, Tally& tally) {
  std::ostringstream goals;
  std::string verdicts;
  for (const Goal& goal : row.goals) {
    const char* separator = &goal == row.goals.data() ? "" : "; ";
    goals << separator << goal.least << (row.isMemoryBound ? " of copy" : "×") << (goal.condition.empty() ? "" : " ")
          << goal.condition;
    if (!reached)
      continue;
    const bool isMet = *reached >= goal.least;
    ++(isMet ? tally.met : tally.missed);
    verdicts.append(separator).append(isMet ? "yes" : "no");
  }
  return " " + (row.goals.empty() ? "–" : goals.str()) + " | " + (verdicts.empty() ? "–" : verdicts) + " |";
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

std::string measure(const Row& row, Trace& trace, std::optional<double> bandwidth, int repeats, Tally& tally) {
  Arrays arrays = drawArrays(row);
  Array ours = arrays.output;
  row.run(arrays);
  trace.advance();
  std::swap(ours, arrays.output);
  checkSamples(row, arrays, ours);
  const std::optional<PeerRun> peer = runPeer(row.shape, arrays, repeats);
  if (peer)
    checkAgainst(row, *peer, ours);

  const Times times = timeOurs(row, arrays, trace, repeats);
  const double bytes = static_cast<double>(arrays.first.bytes() + arrays.second.bytes() + arrays.output.bytes());
  constexpr double micro = 1e6, giga = 1e9;
  const auto ofPeer = [&](double Times::* time, double factor) {
    return peer ? std::optional(peer->times.*time * factor) : std::nullopt;
  };
  const std::optional<double> ratio = ofPeer(&Times::kernel, 1 / times.kernel);
  const std::optional<double> share =
      bandwidth && row.isMemoryBound ? std::optional(bytes / times.kernel / *bandwidth) : std::nullopt;
  return cell(times.kernel * micro, 1) + cell(row.operations / times.kernel / giga, 0) + ' ' +
         (peer ? peer->library : "–") + " |" + cell(ofPeer(&Times::kernel, micro), 1) + cell(ratio, 2) +
         cell(share, 2) + judge(row, row.isMemoryBound ? share : ratio, tally) + cell(times.withCopies * micro, 0) +
         cell(ofPeer(&Times::withCopies, micro), 0) + ' ' + trace.variants();
}

int printTable(const std::string& tracePath, const std::string& filter, bool small) {
  const int repeats = small ? 1 : 9;
  const std::optional<double> bandwidth = copyBandwidth();
  std::cout << describePeers() << " Medians of " << repeats << " calls; a ratio is the peer's time over ours.";
  if (bandwidth)
    std::cout << " A copy moves " << std::lround(*bandwidth / 1e9) << " GB/s.";
  std::cout
      << "\n\n| Row | Kernel µs | GFLOP/s | Peer | Its kernel µs | Ratio | Of copy bandwidth | Goal | Met "
         "| With copies µs | Peer with copies µs | Variants |\n|---|--:|--:|---|--:|--:|--:|---|---|--:|--:|---|\n";
  Trace trace(tracePath);
  Tally tally;
  for (const Row& row : allRows(small)) {
    if (row.name.find(filter) == std::string::npos)
      continue;
    std::cout << "| " << row.name << " |" << std::flush;
    try {
      std::cout << measure(row, trace, bandwidth, repeats, tally);
      // The small sizes may be too small for tensor cores.
      if (row.needsTensorCores() && !small && trace.variants().find("matrix") == std::string::npos)
        throw std::runtime_error("no matrix kernel ran");
      std::cout << " |\n";
    } catch (const std::runtime_error& error) {
      std::cout << " FAILED: " << error.what() << " |\n";
      ++tally.failures;
    }
  }
  if (tally.met + tally.missed > 0)
    std::cout << '\n' << tally.met << " of " << tally.met + tally.missed << " goals are met.\n";
  return tally.failures == 0 ? 0 : 1;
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
