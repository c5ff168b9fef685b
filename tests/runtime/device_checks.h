// What every device behind a driver must get right. `isCopied` says whether it has its own memory.
#pragma once

#include "runtime/device.h"

namespace mdh::runtime {

void checkSlicesOfOneArray(Device& device, bool isCopied);
void checkPagesBetweenRows(Device& device);
/// Two blocks, each of three planes of four rows, go in and come back.
void checkPlanes(Device& device, bool isCopied);
void checkSeveralThreads(Device& device);
void checkBuildWithoutTheDescriptor(Device& device);

} // namespace mdh::runtime
