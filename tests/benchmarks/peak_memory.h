// How every program of the benchmarks measures memory.
#pragma once

#include "driver.h"

// Not getrusage, whose peak starts as that of the parent process.
static inline long peakResidentBytes(void) {
  FILE* status = fopen("/proc/self/status", "r");
  long kibibytes = -1;
  for (char line[256]; status && kibibytes < 0 && fgets(line, sizeof line, status);)
    sscanf(line, "VmHWM: %ld", &kibibytes);
  if (kibibytes < 0)
    fail("/proc/self/status does not give the peak of resident memory");
  fclose(status);
  return kibibytes * 1024;
}
