/* Functions and tables for drawn nests to use. */
#ifndef RANDOM_C_FUNCTIONS_H
#define RANDOM_C_FUNCTIONS_H

#include "nest.h"

static const signed char weights[8] = {1, -2, 3, 0, -1, 4, 2, -3};
static const float taps[2][4] = {{1, 2, -1, 0}, {-2, 3, 1, 1}};

static inline long clampTo(long value, long low, long high) {
  if (value < low)
    return low;
  return value > high ? high : value;
}

static inline unsigned mix(unsigned a, unsigned b) {
  a ^= b << 3;
  return (a * 2654435761U) >> 27;
}

static inline int commonDivisor(unsigned a, unsigned b) {
  a %= 16;
  for (b %= 8; b != 0;) {
    const unsigned rest = a % b;
    a = b;
    b = rest;
  }
  return (int)a;
}

static inline int firstWeightAbove(long limit) {
  for (int at = 0; at < 8; ++at)
    if (weights[at] > limit)
      return at;
  return -1;
}

static inline double rectify(double value) { return value > 0 ? value : 0; }

static inline void order(long* low, long* high) {
  if (*low <= *high)
    return;
  const long kept = *low;
  *low = *high;
  *high = kept;
}

static inline struct Cell cellOf(int x, unsigned u) {
  const struct Cell cell = {x, (float)(u % 4), {1, (short)(x & 3)}, u};
  return cell;
}

static inline int bitLength(unsigned value) { /* NOLINT(misc-no-recursion): to be refused. */
  return value == 0 ? 0 : 1 + bitLength(value / 2);
}

#endif
