#include "runtime/split/member.h"

#include "runtime/cuda/program_arrays.h"
#include "runtime/regions/at_once.h"

namespace mdh::runtime {

Member::Member(Device& device, CpuDevice& cpu, Origin origin)
    : device_(device), cpu_(cpu), origin_(origin), stage_(device.makeGpuStage(cpu, &tally_)) {}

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
  if (stage_ && origin_ == Origin::Named)
    stage_->submit(std::move(step));
  else if (!stage_ || !tryOnDevice(step))
    runAtOnce(step, cpu_, cpu_, &tally_);
}

/// Where it returns false, the host has what the step needs.
bool Member::tryOnDevice(Step& step) {
  const std::string location = step.call->nest().location;
  std::string reason;
  try {
    const char* refusal = stage_->tryToSubmit(step);
    if (refusal == nullptr)
      return true;
    reason = refusal;
  } catch (const LostResults& error) {
    throw NestError(location, error);
  } catch (const Error& error) {
    reason = error.what();
    if (!std::exchange(hasWarned_, true))
      warn(location + ": " + reason + "; the CPU takes over");
  }
  ProgramArrays(*step.call).requireHostForLoop(reason);
  touchFootprints(*stage_, *step.call);
  return false;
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
