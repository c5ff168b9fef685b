// A cloud of stars collapses under its own gravity. Every star pulls on every other, and the leapfrog method keeps
// the total energy.
//
//   mdhcc -O2 n_body.c -o n_body -lm && ./n_body
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
  float x, y, z;
} Vector;

typedef struct {
  Vector position, velocity;
  float mass;
} Star;

static Vector addScaled(Vector a, float factor, Vector b) {
  return (Vector){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}
static float squared(Vector a) { return a.x * a.x + a.y * a.y + a.z * a.z; }

// Softened, so that close encounters stay finite and a star does not pull on itself.
static float inverseLength(Vector a) { return 1 / sqrtf(squared(a) + 0.01F); }

// Reads positions and writes velocities. Dependences count per member, so the iterations do not conflict.
static void kick(int n, Star* star, float time) {
#pragma mdh ( , +:ax; +:ay; +:az )
  for (int i = 0; i < n; ++i) {
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; ++j) {
      Vector apart = addScaled(star[j].position, -1, star[i].position);
      float inverse = inverseLength(apart), pull = star[j].mass * inverse * inverse * inverse;
      ax += pull * apart.x;
      ay += pull * apart.y;
      az += pull * apart.z;
    }
    star[i].velocity = addScaled(star[i].velocity, time, (Vector){ax, ay, az});
  }
}

static void drift(int n, Star* star, float time) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    star[i].position = addScaled(star[i].position, time, star[i].velocity);
}

typedef struct {
  double kinetic, potential;
} Energy;

static Energy energyOf(int n, const Star* star) {
  Energy energy = {0, 0};
  for (int i = 0; i < n; ++i) {
    energy.kinetic += star[i].mass * squared(star[i].velocity) / 2;
    for (int j = 0; j < i; ++j)
      energy.potential -=
          star[i].mass * star[j].mass * inverseLength(addScaled(star[j].position, -1, star[i].position));
  }
  return energy;
}

enum { N = 2048, STEPS = 40 };
static Star star[N];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
  for (int i = 0; i < N; ++i)
    star[i] = (Star){{(float)drand48(), (float)drand48(), (float)drand48()}, {0, 0, 0}, 2 * (float)drand48() / N};
  Energy first = energyOf(N, star);

  const float step = 0.01F;
  double start = now();
  for (int t = 0; t < STEPS; ++t) {
    drift(N, star, step / 2);
    kick(N, star, step);
    drift(N, star, step / 2);
  }
  double seconds = now() - start;

  Energy last = energyOf(N, star);
  double released = first.potential - last.potential;
  printf("%d steps of %d stars in %.1f ms: %.2f G pairs/s.\n", STEPS, N, 1e3 * seconds, 1e-9 * STEPS * N * N / seconds);
  printf("The fall released an energy of %.4f, and the stars' motion holds %.4f.\n", released, last.kinetic);
  return !(released > 0.1 && fabs(last.kinetic / released - 1) < 2e-3);
}
