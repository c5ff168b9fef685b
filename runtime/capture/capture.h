// MDH_CAPTURE: keeps one call of each nest and class of sizes for mdh-tune, and counts the others.
//
// Each class has two files in the folder, `X.call` with a snapshot and `X.tally`. The tally is shared memory, so it is
// right however the program ends.
#pragma once

#include "runtime/call.h"

#include <string>
#include <string_view>

namespace mdh::runtime {

struct Tally {
  int64_t calls;
  double work;
  std::array<char, 32> device; ///< As MDH_DEVICE names the one that ran the last call.
};

inline constexpr std::string_view snapshotEnding = ".call", tallyEnding = ".tally";
/// Of each nest. Beyond that a class takes the place of one that has had less work.
inline constexpr size_t mostCapturedClasses = 16;

class Capture : Pinned {
public:
  explicit Capture(std::string folder) : folder_(std::move(folder)) {}
  ~Capture();

  /// Between `prepare` and the kernels. Null if the call's class is not kept.
  Tally* notice(const Call& call);
  void count(Tally& tally, const Call& call, std::string_view device);

private:
  class Process;
  Process& process();

  std::string folder_;
  std::atomic<Process*> process_{nullptr};
};

} // namespace mdh::runtime
