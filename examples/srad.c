// Speckle-reducing anisotropic diffusion, by Yu and Acton: smooths an ultrasound image but keeps its edges. Each step
// is a reduction and two stencils.
//
//   mdhcc -O2 srad.c -o srad -lm && ./srad
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// The variance over the squared mean, in a corner that shows only speckle.
static float speckleOf(int n, const float image[n][n], int side) {
  double sum = 0, squares = 0;
#pragma mdh
  for (int i = 0; i < side; ++i)
    for (int j = 0; j < side; ++j) {
      sum += image[i][j];
      squares += (double)image[i][j] * image[i][j];
    }
  return (float)(squares * side * side / (sum * sum) - 1);
}

static int before(int i) { return i > 0 ? i - 1 : 0; }
static int after(int i, int n) { return i < n - 1 ? i + 1 : i; }

// 1 where the image varies no more than speckle does, and near 0 at an edge.
static void findConductance(int n, const float image[n][n], float speckle, float conductance[n][n]) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      float here = image[i][j];
      float north = image[before(i)][j] - here, south = image[after(i, n)][j] - here;
      float west = image[i][before(j)] - here, east = image[i][after(j, n)] - here;
      float gradient = north * north + south * south + west * west + east * east;
      float laplacian = north + south + west + east, around = here + laplacian / 4;
      float variation = (gradient / 2 - laplacian * laplacian / 16) / (around * around);
      conductance[i][j] = fminf(speckle * (1 + speckle) / (variation + speckle * speckle), 1);
    }
}

static void diffuse(int n, const float image[n][n], const float conductance[n][n], float next[n][n]) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      float here = image[i][j];
      float inflow = conductance[i][j] * (image[before(i)][j] + image[i][before(j)] - 2 * here) +
                     conductance[after(i, n)][j] * (image[after(i, n)][j] - here) +
                     conductance[i][after(j, n)] * (image[i][after(j, n)] - here);
      next[i][j] = here + inflow / 8;
    }
}

enum { N = 512, STEPS = 100 };
static float truth[N][N], images[2][N][N], conductance[N][N];

typedef struct {
  double brightness, error;
} Quality;

static Quality qualityOf(const float image[N][N]) {
  double sum = 0, squares = 0;
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j) {
      sum += image[i][j];
      squares += pow(image[i][j] - truth[i][j], 2);
    }
  return (Quality){sum / N / N, sqrt(squares) / N};
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
  // A bright ring, and noise in proportion to the brightness.
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j) {
      truth[i][j] = fabs(hypot(i - N / 2, j - N / 2) - N / 4) < N / 16 ? 4 : 1;
      images[0][i][j] = truth[i][j] * (0.75F + 0.5F * (float)drand48());
    }
  Quality noisy = qualityOf(images[0]);

  double start = now();
  for (int t = 0; t < STEPS; ++t) {
    findConductance(N, images[t % 2], speckleOf(N, images[t % 2], N / 8), conductance);
    diffuse(N, images[t % 2], conductance, images[(t + 1) % 2]);
  }
  double seconds = now() - start;

  // What one pixel gains its neighbour loses, so the brightness must stay.
  Quality smooth = qualityOf(images[STEPS % 2]);
  printf("%d steps on %d x %d pixels in %.1f ms: %.0f M pixels/s.\n", STEPS, N, N, 1e3 * seconds,
         1e-6 * STEPS * N * N / seconds);
  printf("The error falls from %.3f to %.3f. The brightness was %.6f and is %.6f.\n", noisy.error, smooth.error,
         noisy.brightness, smooth.brightness);
  return !(smooth.error < noisy.error / 4 && fabs(smooth.brightness - noisy.brightness) < 1e-5);
}
