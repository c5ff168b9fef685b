#include "kernels.h"

void black_scholes(int N, const float* spot, const float* strike, const float* years, float* call, float* put) {
#pragma mdh
  for (int i = 0; i < N; ++i) {
    Prices prices = priceOptions(spot[i], strike[i], years[i]);
    call[i] = prices.call;
    put[i] = prices.put;
  }
}
