// For the emulator, and for a machine without cuBLAS.
#include "tests/gpu/timings/rows.h"

namespace mdh::timings {

std::string describePeers() { return "The peers are skipped: this is the emulator, or cuBLAS was not found."; }

std::optional<double> copyBandwidth() { return std::nullopt; }

std::optional<PeerRun> runPeer(const Shape& /*shape*/, const Arrays& /*arrays*/, int /*repeats*/) {
  return std::nullopt;
}

} // namespace mdh::timings
