#include "runtime/regions/stage.h"

namespace mdh::runtime {

void touchFootprints(Stage& stage, const Call& call) {
  // A span holds the gaps between a footprint's rows too, so nothing counts as overwritten.
  for (unsigned i = 0; i < call.accesses().size(); ++i)
    if (call.footprints()[i].active != 0)
      stage.touch(byteSetOf(call, i).span(), call.accesses()[i].use == MDH_READ ? MDH_READ : MDH_WRITE);
}

} // namespace mdh::runtime
