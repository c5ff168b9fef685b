// The temperature of a chip over time, as in the Hotspot benchmark: a five-point stencil whose subscripts are clamped
// at the edges.
//
//   mdhcc -O2 hotspot.c -o hotspot -lm && ./hotspot
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// Per step: the shares of a difference that flow to a neighbour and to the air.
static const float conduction = 0.2F, cooling = 0.002F;

// Temperatures count from that of the air. No heat crosses the edges.
static void step(int rows, int columns, const float power[rows][columns], const float before[rows][columns],
                 float after[rows][columns]) {
#pragma mdh
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j) {
      float here = before[i][j];
      float north = before[i > 0 ? i - 1 : 0][j], south = before[i < rows - 1 ? i + 1 : i][j];
      float west = before[i][j > 0 ? j - 1 : 0], east = before[i][j < columns - 1 ? j + 1 : j];
      after[i][j] = here + power[i][j] + conduction * (north + south + west + east - 4 * here) - cooling * here;
    }
}

enum { N = 512, STEPS = 500, UNITS = 40 };
static float power[N][N], temperature[N][N], spare[N][N];

static double amplitude(const float field[N][N], int down, int across) {
  double sum = 0;
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      sum += field[i][j] * cos(M_PI * down * (i + 0.5) / N) * cos(M_PI * across * (j + 0.5) / N);
  return sum;
}

// A cosine wave keeps its shape under the stencil, so its amplitude is a geometric series.
static double errorOfWave(int down, int across) {
  double decay = cooling + conduction * (4 - 2 * cos(M_PI * down / N) - 2 * cos(M_PI * across / N));
  double expected = amplitude(power, down, across) * (1 - pow(1 - decay, STEPS)) / decay;
  return fabs(amplitude(temperature, down, across) / expected - 1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
  // Every cell leaks a little, and each unit adds its own power.
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      power[i][j] = 0.01F;
  for (int unit = 0; unit < UNITS; ++unit) {
    int top = lrand48() % N, left = lrand48() % N;
    float watts = 0.1F * (float)drand48();
    for (int i = top; i < N && i < top + N / 8; ++i)
      for (int j = left; j < N && j < left + N / 10; ++j)
        power[i][j] += watts;
  }

  double start = now();
  for (int t = 0; t < STEPS; t += 2) {
    step(N, N, power, temperature, spare);
    step(N, N, power, spare, temperature);
  }
  double seconds = now() - start;

  double mean = errorOfWave(0, 0), ripple = errorOfWave(9, 14);
  printf("%d steps on %d x %d cells in %.1f ms: %.2f G cells/s.\n", STEPS, N, N, 1e3 * seconds,
         1e-9 * STEPS * N * N / seconds);
  printf("The chip has warmed by %.1f K. Two waves differ from the exact solution by %.0e and %.0e.\n",
         amplitude(temperature, 0, 0) / N / N, mean, ripple);
  return !(mean < 1e-4 && ripple < 1e-4);
}
