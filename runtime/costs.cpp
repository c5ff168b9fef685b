#include "runtime/costs.h"

#include "runtime/byte_set.h"

namespace mdh::runtime::cost {
namespace {

double bytesOf(const mdh_footprint& footprint, unsigned elementSize) {
  double bytes = elementSize;
  for (const mdh_step& step : stepsOf(footprint))
    bytes *= step.stride != 0 ? static_cast<double>(step.count) : 1;
  return bytes;
}

} // namespace

double trafficOf(const Call& call) {
  SmallArray<Span, 64> spans(call.buffers().size());
  if (!findBufferSpans(call, spans.data()))
    return std::numeric_limits<double>::max();
  double total = 0;
  for (unsigned buffer = 0; buffer < call.buffers().size(); ++buffer) {
    double in = 0;
    double out = 0;
    for (unsigned i = 0; i < call.accesses().size(); ++i) {
      const mdh_access& access = call.accesses()[i];
      if (access.buffer != buffer || call.footprints()[i].active == 0)
        continue;
      const double bytes = bytesOf(call.footprints()[i], call.buffers()[buffer].element_size);
      in += access.use != MDH_OVERWRITE ? bytes : 0;
      out += access.use != MDH_READ ? bytes : 0;
    }
    const auto span = static_cast<double>(spans.data()[buffer].size());
    total += std::min(in, span) + std::min(out, span);
  }
  return total;
}

} // namespace mdh::runtime::cost
