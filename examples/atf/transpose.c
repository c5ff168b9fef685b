// A hand-written kernel for mdh-tune. It checks its own result, and prints its best time in seconds:
//   mdh-tune --objective printed examples/atf/transpose.c
//
// #atf::var<int> N = 1536
// #atf::tp name ROWS range atf::interval<int>(1, N) constraint atf::divides(N) default 1
// #atf::tp name COLUMNS range atf::interval<int>(1, N) constraint atf::divides(N) default N
// #atf::tp name UNROLL range {1, 2, 4, 8} constraint atf::divides(COLUMNS) default 1
// #atf::abort_condition "atf::cond::evaluations(60) || atf::cond::duration<std::chrono::seconds>(30)"
// #atf::compile_script "cc -O2 -DN={N} {defines} {source} -o {binary}"
// #atf::run_script "{binary}"
#include <stdio.h>
#include <time.h>

#ifndef N
#define N 1536
#endif
#ifndef ROWS
#define ROWS 1
#endif
#ifndef COLUMNS
#define COLUMNS N
#endif
#ifndef UNROLL
#define UNROLL 1
#endif

static int in[N][N], out[N][N];

// No tile is cut short, since the constraints make each size divide the next.
static void transpose(void) {
  for (int top = 0; top < N; top += ROWS)
    for (int left = 0; left < N; left += COLUMNS)
      for (int i = top; i < top + ROWS; ++i)
        for (int j = left; j < left + COLUMNS; j += UNROLL)
#pragma GCC unroll 8
          for (int step = 0; step < UNROLL; ++step)
            out[j + step][i] = in[i][j + step];
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(void) {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      in[i][j] = i * N + j + 1;

  double best = 0;
  for (int run = 0; run < 5; ++run) {
    const double start = now();
    transpose();
    const double seconds = now() - start;
    best = run == 0 || seconds < best ? seconds : best;
  }

  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      if (out[j][i] != in[i][j]) {
        fprintf(stderr, "error: element (%d, %d) is wrong\n", j, i);
        return 1;
      }
  printf("%.9f\n", best);
  return 0;
}
