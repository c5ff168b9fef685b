// The matrix Q of a magnetic resonance scan that does not sample on a grid, as in the MRI-Q benchmark: a Fourier sum
// over all samples for each voxel. Sines and cosines take nearly all the time.
//
//   mdhcc -O2 mri_q.c -o mri_q -lm && ./mri_q
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
  float x, y, z;
} Point;

typedef struct {
  Point frequency;
  float power;
} Sample;

static void computeQ(int voxels, const Point* voxel, int samples, const Sample* sample, float* real, float* imaginary) {
#pragma mdh ( , +:re; +:im )
  for (int v = 0; v < voxels; ++v) {
    float re = 0, im = 0;
    for (int s = 0; s < samples; ++s) {
      Point k = sample[s].frequency;
      float phase = 2 * (float)M_PI * (k.x * voxel[v].x + k.y * voxel[v].y + k.z * voxel[v].z);
      re += sample[s].power * cosf(phase);
      im += sample[s].power * sinf(phase);
    }
    real[v] = re;
    imaginary[v] = im;
  }
}

enum { SIDE = 32, VOXELS = SIDE * SIDE * SIDE, SAMPLES = 1024 };
static Point voxel[VOXELS];
static Sample sample[SAMPLES];
static float real[VOXELS], imaginary[VOXELS];

// Against the same sum in double precision.
static double errorAt(int v) {
  double re = real[v], im = imaginary[v];
  for (const Sample* s = sample; s < sample + SAMPLES; ++s) {
    double turns =
        (double)s->frequency.x * voxel[v].x + (double)s->frequency.y * voxel[v].y + (double)s->frequency.z * voxel[v].z;
    re -= s->power * cos(2 * M_PI * turns);
    im -= s->power * sin(2 * M_PI * turns);
  }
  return hypot(re, im);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
  for (int v = 0; v < VOXELS; ++v)
    voxel[v] = (Point){v % SIDE - SIDE / 2, v / SIDE % SIDE - SIDE / 2, v / SIDE / SIDE - SIDE / 2};
  // A spiral that widens as it climbs.
  for (int s = 0; s < SAMPLES; ++s) {
    float t = (float)s / SAMPLES;
    sample[s] = (Sample){{t / 2 * cosf(100 * t), t / 2 * sinf(100 * t), t - 0.5F}, (float)drand48() / SAMPLES};
  }

  double start = now();
  computeQ(VOXELS, voxel, SAMPLES, sample, real, imaginary);
  double seconds = now() - start;

  int checked = 0, wrong = 0;
  for (int v = 0; v < VOXELS; v += 101, ++checked)
    wrong += !(errorAt(v) < 1e-6);
  printf("%d voxels and %d samples in %.1f ms: %.0f M terms/s.\n", VOXELS, SAMPLES, 1e3 * seconds,
         1e-6 * VOXELS * SAMPLES / seconds);
  printf("Of %d voxels, %d differ from the sum in double precision.\n", checked, wrong);
  return wrong > 0;
}
