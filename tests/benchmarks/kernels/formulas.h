// The scalar functions and constants that our loops and the peers' share.
#pragma once

#include <math.h>

static const float softening = 0.01F; // Keeps the pull of a body on itself finite.

static const float bell[5][5] = {
    {1, 4, 7, 4, 1}, {4, 16, 26, 16, 4}, {7, 26, 41, 26, 7}, {4, 16, 26, 16, 4}, {1, 4, 7, 4, 1}};

static inline float normalBelow(float x) { return 0.5F * (1 + erff(0.70710678F * x)); }

static inline float gelu(float x) { return x * normalBelow(x); }

typedef struct {
  float call, put;
} Prices;

// European options, by Black and Scholes.
static inline Prices priceOptions(float spot, float strike, float years) {
  const float rate = 0.02F, volatility = 0.3F;
  float spread = volatility * sqrtf(years);
  float d1 = (logf(spot / strike) + (rate + 0.5F * volatility * volatility) * years) / spread;
  float discounted = strike * expf(-rate * years);
  float call = spot * normalBelow(d1) - discounted * normalBelow(d1 - spread);
  return (Prices){call, call - spot + discounted};
}

static inline int stepsToEscape(float real, float imaginary, int limit) {
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < limit && x * x + y * y <= 4; ++steps) {
    float next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  return steps;
}
