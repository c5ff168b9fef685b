void smooth(int n, const float* in, float* out) {
#include "mdh/calls/1_smooth.inc" /* #pragma mdh name(smooth) */
  for (int i = 1; i < n - 1; ++i)
    out[i] = 0.25F * in[i - 1] + 0.5F * in[i] + 0.25F * in[i + 1];
}
