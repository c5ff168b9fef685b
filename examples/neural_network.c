// A small network tells the direction of stripes in noisy images: convolution, GELU, pooling, layer normalisation, a
// dense layer and softmax. Its weights are not trained but constructed, as two wave filters for each direction.
//
//   mdhcc -O2 neural_network.c -o neural_network -lm && ./neural_network
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 32, COLOURS = 3, WINDOW = 7, CLASSES = 8, FILTERS = 2 * CLASSES };
enum { MAP = SIDE - WINDOW + 1, POOLED = MAP / 2, FEATURES = POOLED * POOLED * FILTERS };

static float filter[FILTERS][WINDOW][WINDOW][COLOURS], weight[FEATURES][CLASSES];

static float gelu(float x) { return 0.5F * x * (1 + erff(x * (float)M_SQRT1_2)); }

static void convolve(int n, const float image[n][SIDE][SIDE][COLOURS], float map[n][MAP][MAP][FILTERS]) {
#pragma mdh
  for (int b = 0; b < n; ++b)
    for (int y = 0; y < MAP; ++y)
      for (int x = 0; x < MAP; ++x)
        for (int f = 0; f < FILTERS; ++f) {
          float sum = 0;
          for (int r = 0; r < WINDOW; ++r)
            for (int s = 0; s < WINDOW; ++s)
              for (int c = 0; c < COLOURS; ++c)
                sum += image[b][y + r][x + s][c] * filter[f][r][s][c];
          map[b][y][x][f] = gelu(sum);
        }
}

static void pool(int n, const float map[n][MAP][MAP][FILTERS], float features[n][FEATURES]) {
#pragma mdh
  for (int b = 0; b < n; ++b)
    for (int y = 0; y < POOLED; ++y)
      for (int x = 0; x < POOLED; ++x)
        for (int f = 0; f < FILTERS; ++f) {
          float peak = -INFINITY;
          for (int r = 0; r < 2; ++r)
            for (int s = 0; s < 2; ++s)
              peak = fmaxf(peak, map[b][2 * y + r][2 * x + s][f]);
          features[b][(y * POOLED + x) * FILTERS + f] = peak;
        }
}

static void normalise(int n, float features[n][FEATURES]) {
#pragma mdh
  for (int b = 0; b < n; ++b) {
    float sum = 0, squares = 0;
    for (int i = 0; i < FEATURES; ++i)
      sum += features[b][i];
    float mean = sum / FEATURES;
    for (int i = 0; i < FEATURES; ++i)
      squares += (features[b][i] - mean) * (features[b][i] - mean);
    float scale = 1 / sqrtf(squares / FEATURES + 1e-5F);
    for (int i = 0; i < FEATURES; ++i)
      features[b][i] = (features[b][i] - mean) * scale;
  }
}

static void dense(int n, const float features[n][FEATURES], float score[n][CLASSES]) {
#pragma mdh
  for (int b = 0; b < n; ++b)
    for (int c = 0; c < CLASSES; ++c) {
      float sum = 0;
      for (int i = 0; i < FEATURES; ++i)
        sum += features[b][i] * weight[i][c];
      score[b][c] = sum;
    }
}

static void softmax(int n, float score[n][CLASSES]) {
#pragma mdh
  for (int b = 0; b < n; ++b) {
    float peak = -INFINITY, sum = 0;
    for (int c = 0; c < CLASSES; ++c)
      peak = fmaxf(peak, score[b][c]);
    for (int c = 0; c < CLASSES; ++c)
      sum += expf(score[b][c] - peak);
    for (int c = 0; c < CLASSES; ++c)
      score[b][c] = expf(score[b][c] - peak) / sum;
  }
}

// Stripes four pixels apart.
static float wave(int direction, int y, int x, double phase) {
  double angle = M_PI * direction / CLASSES;
  return (float)cos(M_PI / 2 * (x * cos(angle) + y * sin(angle)) + phase);
}

// A filter answers to stripes of its direction, and a class averages the answers of its two filters.
static void constructWeights(void) {
  for (int f = 0; f < FILTERS; ++f)
    for (int r = 0; r < WINDOW; ++r)
      for (int s = 0; s < WINDOW; ++s)
        for (int c = 0; c < COLOURS; ++c)
          filter[f][r][s][c] = wave(f / 2, r, s, f % 2 * M_PI / 2) / WINDOW;
  for (int i = 0; i < FEATURES; ++i)
    weight[i][i % FILTERS / 2] = 8.0F * CLASSES / FEATURES;
}

enum { BATCH = 256, ROUNDS = 3 };
static float image[BATCH][SIDE][SIDE][COLOURS], map[BATCH][MAP][MAP][FILTERS];
static float features[BATCH][FEATURES], probability[BATCH][CLASSES];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
  constructWeights();
  for (int b = 0; b < BATCH; ++b)
    for (int y = 0; y < SIDE; ++y)
      for (int x = 0; x < SIDE; ++x)
        for (int c = 0; c < COLOURS; ++c)
          image[b][y][x][c] = wave(b % CLASSES, y, x, b) + 4 * ((float)drand48() - 0.5F);

  double seconds = INFINITY;
  for (int round = 0; round < ROUNDS; ++round) {
    double start = now();
    convolve(BATCH, image, map);
    pool(BATCH, map, features);
    normalise(BATCH, features);
    dense(BATCH, features, probability);
    softmax(BATCH, probability);
    seconds = fmin(seconds, now() - start);
  }

  int recognised = 0;
  for (int b = 0; b < BATCH; ++b) {
    float total = 0;
    for (int c = 0; c < CLASSES; ++c)
      total += probability[b][c];
    recognised += probability[b][b % CLASSES] > 0.95F && fabsf(total - 1) < 1e-5F;
  }
  printf("%d images in %.1f ms: %.0f images/s.\n", BATCH, 1e3 * seconds, BATCH / seconds);
  printf("For %d of them the right direction gets a probability above 95%%.\n", recognised);
  return recognised != BATCH;
}
