#include "kernels.h"

#include <math.h>

void n_body(int N, const float* x, const float* y, const float* z, const float* mass, float acceleration[N][3]) {
#pragma mdh ( , +:ax; +:ay; +:az )
  for (int i = 0; i < N; ++i) {
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < N; ++j) {
      float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + softening);
      float pull = mass[j] * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    acceleration[i][0] = ax;
    acceleration[i][1] = ay;
    acceleration[i][2] = az;
  }
}
