// PageRank, by repeated products of a sparse matrix and a vector. The matrix is in compressed rows of very different
// lengths, so the data gives both the bounds of the inner loop and the elements that it gathers.
//
//   mdhcc -O2 spmv.c -o spmv -lm && ./spmv
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
  int rows;
  const int* start; // Row i has the elements from start[i] up to start[i + 1].
  const int* column;
  const float* value;
} SparseMatrix;

// y = A x + offset
static void multiply(const SparseMatrix* A, const float* x, float offset, float* y) {
#pragma mdh
  for (int i = 0; i < A->rows; ++i) {
    float sum = offset;
    for (int k = A->start[i]; k < A->start[i + 1]; ++k)
      sum += A->value[k] * x[A->column[k]];
    y[i] = sum;
  }
}

enum { PAGES = 100000, MOST_LINKS = 64, STEPS = 60 };
static int start[PAGES + 1], source[PAGES * MOST_LINKS], linksFrom[PAGES];
static float share[PAGES * MOST_LINKS], rank[PAGES], spare[PAGES];
static const float damping = 0.85F;

// Row i lists the pages that link to page i. The next page is among them, so every page links somewhere.
static void makeWeb(void) {
  for (int i = 0; i < PAGES; ++i) {
    start[i + 1] = start[i] + 1 + (int)(MOST_LINKS * pow(drand48(), 3));
    for (int k = start[i]; k < start[i + 1]; ++k) {
      source[k] = k == start[i] ? (i + 1) % PAGES : lrand48() % PAGES;
      ++linksFrom[source[k]];
    }
    rank[i] = 1;
  }
  for (int k = 0; k < start[PAGES]; ++k)
    share[k] = damping / (float)linksFrom[source[k]];
}

// Whether the page's rank is what its links bring in, as it must be in the end.
static int isSettled(int page) {
  double inflow = 0;
  for (int k = start[page]; k < start[page + 1]; ++k)
    inflow += (double)rank[source[k]] / linksFrom[source[k]];
  return fabs((1 - damping + damping * inflow) / rank[page] - 1) < 1e-5;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
  makeWeb();
  const SparseMatrix web = {PAGES, start, source, share};

  double begin = now();
  for (int t = 0; t < STEPS; t += 2) {
    multiply(&web, rank, 1 - damping, spare);
    multiply(&web, spare, 1 - damping, rank);
  }
  double seconds = now() - begin;

  int settled = 0, best = 0;
  for (int page = 0; page < PAGES; ++page) {
    settled += isSettled(page);
    best = rank[page] > rank[best] ? page : best;
  }
  printf("%d products with %d links in %.1f ms: %.2f G links/s.\n", STEPS, start[PAGES], 1e3 * seconds,
         1e-9 * STEPS * start[PAGES] / seconds);
  printf("%d of %d ranks have settled. Page %d leads, with %.1f times the mean.\n", settled, PAGES, best, rank[best]);
  return settled != PAGES;
}
