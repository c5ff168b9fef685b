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

/* Associative operators. `compose` is `then` on halves of 16 bits. */
static inline struct Map then(struct Map first, struct Map second) {
  second.shift += second.scale * first.shift;
  second.scale *= first.scale;
  return second;
}

static inline unsigned compose(unsigned first, unsigned second) {
  const struct Map both = then((struct Map){first | 1, first >> 16}, (struct Map){second | 1, second >> 16});
  return (both.scale & 0xffff) | both.shift << 16;
}

static inline int latest(int first, int second) { return second != 0 ? second : first; }

static inline long earliest(long first, long second) {
  if (first > 3 || second <= 3)
    return first;
  return second;
}

static inline double farthest(double first, double second) { return fabs(second) > fabs(first) ? second : first; }

static inline struct Cell joinCells(struct Cell first, const struct Cell second) {
  first.x = latest(first.x, second.x);
  first.y = MAX(first.y, second.y);
  for (int at = 0; at < 2; ++at)
    first.s[at] = (short)(first.s[at] ^ second.s[at]);
  first.u = compose(first.u, second.u);
  return first;
}

static inline int bitLength(unsigned value) { /* NOLINT(misc-no-recursion): to be refused. */
  return value == 0 ? 0 : 1 + bitLength(value / 2);
}

#endif
