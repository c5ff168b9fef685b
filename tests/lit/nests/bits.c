// The library's rarer functions, and numbers seen as bits.
// RUN: KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t -D_GNU_SOURCE | FileCheck %s --implicit-check-not='"fallback":"'
// CHECK-COUNT-3: "fallback":null
#include "Inputs/data.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { N = 10 };
static const float x[N] = {0, -0.0f, 1, -2.75f, 1e-42f, 3e38f, 7.5f, -0.375f, INFINITY, -1e9f};
static int numbers[N][8], results[N][8];
static float reals[N][5];
static struct Flags {
  unsigned low : 3;
  int middle : 11, : 2;
  _Bool isSet : 1;
  unsigned char tail;
} flags[N];

int main(void) {
  int length = 5;
  fillInts(numbers[0], N * 8, -999, 999);
#pragma mdh
  for (int i = 0; i < N; ++i) {
    float *real = reals[i], sine, cosine;
    int *result = results[i], quotient;
    real[0] = modff(x[i], &real[1]);
    real[2] = frexpf(x[i], &result[0]);
    real[3] = remquof(isinf(x[i]) ? 1 : x[i], -0.75f, &quotient);
    sincosf(0.0f * i, &sine, &cosine);
    real[4] = scalblnf(sine + cosine, i);
    result[1] = quotient % 8;
    result[2] = ilogbf(x[i]);
    result[3] = fpclassify(x[i]) + 8 * isunordered(x[i], nanf("")) + 16 * islessgreater(x[i], 1);
    const div_t parts = div(numbers[i][0], 7);
    result[4] = parts.quot * 100 + (parts.rem ?: "abc"[i % 3]);
    result[5] = (int)__builtin_bswap32(numbers[i][1]) ^ __builtin_ffs(i) ^ __builtin_parity(i);
  }
  SHOW(reals);
  SHOW(results);
#pragma mdh
  for (int i = 0; i < N; ++i) {
    const int size = 4;
    int ones[size];
    union {
      float real;
      uint8_t bytes[4];
    } pun = {x[i]};
    uint16_t halves[3];
    uint32_t whole;
    memcpy(results[i], numbers[i], length * sizeof(int));
    memset(ones, 0xfe, sizeof ones);
    ones[0] = i;
    memmove(ones + 1, ones, 2 * sizeof(int));
    pun.bytes[i % 2] ^= 0x55;
    memcpy(halves, numbers[i], sizeof halves);
    memcpy(&whole, halves + 1, sizeof whole);
    results[i][5] = ones[i % 4];
    results[i][6] = pun.bytes[3] + pun.bytes[0];
    results[i][7] = (int)whole;
  }
  SHOW(results);
#pragma mdh
  for (int i = 0; i < N; ++i) {
    struct Flags own = {i, numbers[i][0], i % 3, 9};
    results[i][0] = ++own.low + (own.middle *= 5) + own.isSet;
    flags[i].middle = own.middle;
    flags[i].low -= own.low;
    flags[i].tail = own.tail;
  }
  SHOW(flags);
  SHOW(results);
}
