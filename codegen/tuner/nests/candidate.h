// One candidate, in a process of its own. It builds its kernels at once, and then does as it is told.
#pragma once

#include "codegen/tuner/nests/replica.h"
#include "codegen/tuner/trial.h"

namespace mdh::tuner {

/// What all candidates for a workload share.
struct Workbench {
  const Workload& workload;
  const Inputs& inputs;
  std::string compiler;
  std::filesystem::path folder; ///< For compiled kernels, which other candidates may use again.
};

enum class Step : std::uint8_t {
  Build,
  FirstRun, ///< A driver compiles the kernels now.
  Save,     ///< The results of the first run become the expected ones.
  Check,
  Time,
};

constexpr double samplingSeconds = 0.012; ///< Of one `Time` step, unless a single call takes longer.

struct Reply {
  Outcome outcome = Outcome::Measured; ///< Anything else is the candidate's end.
  std::array<char, 400> problem{};
  double seconds = 0; ///< Of a call: the median.
};

class Candidate {
public:
  Candidate(const Workbench& bench, const codegen::Tuning& tuning);

  Child& process() { return process_; }
  void send(Step step);
  /// Call it when the channel can be read. Turns a crash into a reply.
  Reply receive();

private:
  Child process_;
};

/// What the runtime tells `choose` about the device with this name. Throws a std::runtime_error.
mdh_device_facts factsOf(const std::string& device, const std::filesystem::path& folder);

} // namespace mdh::tuner
