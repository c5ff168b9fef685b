#include "runtime/split/member.h"

#include "runtime/regions/at_once.h"

namespace mdh::runtime {

Member::Member(Device& device, CpuDevice& cpu)
    : device_(device), cpu_(cpu), stage_(device.makeGpuStage(cpu, &tally_)) {}

void Member::Tally::append(const TraceLine& line) const {
  if (line.nests.empty()) {
    writtenBack += line.report.bytesFromDevice;
    return;
  }
  pieces.include(line.report, line.kernels);
  pieces.device = line.report.device;
}

void Member::start(const Piece& piece) {
  PieceCall own(piece);
  Step step{.nest = nullptr, .call = std::move(own.call), .locations = {piece.nest->location}};
  if (stage_)
    stage_->submit(std::move(step));
  else
    runAtOnce(step, cpu_, cpu_, &tally_);
}

std::string_view Member::report(Report& report) {
  Report own = std::exchange(tally_.pieces, {});
  own.bytesFromDevice += tally_.writtenBack.exchange(0);
  report.include(own, own.kernels);
  if (!own.device.empty() && (name_.empty() || own.device != "cpu"))
    name_ = own.device;
  return own.device.empty() && own.bytesFromDevice != 0 ? name_ : own.device;
}

} // namespace mdh::runtime
