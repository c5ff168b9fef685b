#include "runtime/device.h"

#include "runtime/regions/gpu_stage.h"
#include "runtime/regions/time_tiles.h"

namespace mdh::runtime {

void Report::include(const Report& piece, std::span<const std::string_view> launched) {
  bytesToDevice += piece.bytesToDevice;
  bytesFromDevice += piece.bytesFromDevice;
  bytesBetweenRanks += piece.bytesBetweenRanks;
  streamedPieces += piece.streamedPieces;
  for (const std::string_view kernel : launched)
    if (std::ranges::find(kernels, kernel) == kernels.end())
      kernels.push_back(kernel);
}

void setModel(mdh_device_facts& facts, std::string_view name) {
  size_t length = 0;
  for (const char letter : name)
    if (letter >= ' ' && letter <= '~' && (length > 0 || letter != ' ') && length + 1 < sizeof facts.model)
      facts.model[length++] = letter;
  while (length > 0 && facts.model[length - 1] == ' ')
    --length;
  facts.model[length] = '\0';
}

std::unique_ptr<Stage> Device::makeStage(CpuDevice& cpu, const Trace* trace) {
  return this == &cpu ? makeCpuStage(cpu, trace) : makeAtOnceStage(*this, cpu, trace);
}

std::unique_ptr<GpuStage> Device::makeGpuStage(CpuDevice& /*cpu*/, const Trace* /*trace*/) { return nullptr; }

const char* runOn(Device& device, Call& call, Report& report) {
  return atNest(call.nest(), [&] { return device.run(call, report); });
}

} // namespace mdh::runtime
