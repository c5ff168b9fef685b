// Lloyd's k-means. Finding a point's nearest centre is an argmin, and summing the points of each centre is a scatter.
// The sums have the same bits for any number of threads.
//
//   mdhcc -O2 k_means.c -o k_means -lm && ./k_means
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { POINTS = 200000, DIMENSIONS = 8, K = 10 };

// Returns how many points changed their cluster.
static int assign(int n, const float point[][DIMENSIONS], const float centre[K][DIMENSIONS], int* cluster) {
  int changed = 0;
  // `nearest` follows `least`, and of two centres at one distance the first wins, as in the plain loop.
#pragma mdh ( +:changed, min:least )
  for (int i = 0; i < n; ++i) {
    float least = INFINITY;
    int nearest = 0;
    for (int c = 0; c < K; ++c) {
      float distance = 0;
      for (int d = 0; d < DIMENSIONS; ++d)
        distance += (point[i][d] - centre[c][d]) * (point[i][d] - centre[c][d]);
      if (distance < least) {
        least = distance;
        nearest = c;
      }
    }
    changed += cluster[i] != nearest;
    cluster[i] = nearest;
  }
  return changed;
}

static void moveCentres(int n, const float point[][DIMENSIONS], const int* cluster, float centre[K][DIMENSIONS]) {
  float sum[K][DIMENSIONS] = {{0}};
  int size[K] = {0};
  // The data picks these targets.
#pragma mdh ( +:sum[cluster[i]][d]; +:size[cluster[i]], ++ )
  for (int i = 0; i < n; ++i) {
    ++size[cluster[i]];
    for (int d = 0; d < DIMENSIONS; ++d)
      sum[cluster[i]][d] += point[i][d];
  }
  for (int c = 0; c < K; ++c)
    for (int d = 0; d < DIMENSIONS && size[c] > 0; ++d)
      centre[c][d] = sum[c][d] / (float)size[c];
}

static float point[POINTS][DIMENSIONS], truth[K][DIMENSIONS], centre[K][DIMENSIONS];
static int cluster[POINTS];

int main(void) {
  for (int c = 0; c < K; ++c)
    for (int d = 0; d < DIMENSIONS; ++d)
      truth[c][d] = 10 * (float)drand48();
  for (int i = 0; i < POINTS; ++i)
    for (int d = 0; d < DIMENSIONS; ++d)
      point[i][d] = truth[i % K][d] + 6 * ((float)drand48() - 0.5F);
  for (int c = 0; c < K; ++c)
    for (int d = 0; d < DIMENSIONS; ++d)
      centre[c][d] = point[c][d];

  int rounds = 0;
  for (; rounds < 100 && assign(POINTS, point, centre, cluster) > 0; ++rounds)
    moveCentres(POINTS, point, cluster, centre);

  float error = 0;
  for (int c = 0; c < K; ++c)
    for (int d = 0; d < DIMENSIONS; ++d)
      error = fmaxf(error, fabsf(centre[c][d] - truth[c][d]));
  printf("After %d rounds no coordinate of a centre is more than %.3f from the truth.\n", rounds, error);
  return !(error < 0.2F);
}
