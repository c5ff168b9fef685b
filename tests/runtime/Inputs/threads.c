// Real nests from several threads at once, and from a forked child. `sanitize` instruments the kernels too.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 48, CALLERS = 3, ROUNDS = 3 };

static void require(int holds, const char* what) {
  if (!holds) {
    fprintf(stderr, "wrong: %s\n", what);
    exit(2);
  }
}

static void multiply(int n, int* c, const int* a) {
#pragma mdh(, , + : c[i * n + j])
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
}

static void fillTriangle(int n, int** rows, const int* c) {
#pragma mdh(, )
  for (int i = 0; i < n; ++i)
    for (int j = 0; j <= i; ++j)
      rows[i][j] = c[i * n + j];
}

static long sumMirrored(int n, int** rows, int* scratch) {
  long sum = 0;
#pragma mdh(+ : sum) private(scratch[0 : n])
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j)
      scratch[j] = rows[i][i - j];
    for (int j = 0; j <= i; ++j)
      sum += scratch[j];
  }
  return sum;
}

// Each array has its own allocation of just its size, so that any stray access shows.
static void runRound(int n) {
  int *a = malloc(sizeof(int) * n * n), *c = calloc(n * n, sizeof(int)), *scratch = calloc(n, sizeof(int));
  int** rows = malloc(sizeof(int*) * n);
  for (int i = 0; i < n * n; ++i)
    a[i] = 2;
  for (int i = 0; i < n; ++i)
    rows[i] = malloc(sizeof(int) * (i + 1));
  multiply(n, c, a);
  fillTriangle(n, rows, c);
  require(sumMirrored(n, rows, scratch) == 2L * n * n * (n + 1), "the sum");
  for (int i = 0; i < n; ++i)
    free(rows[i]);
  free(rows), free(scratch), free(c), free(a);
}

static void* runRounds(void* unused) {
  for (int round = 0; round < ROUNDS; ++round)
    runRound(N - 13 * round);
  return unused;
}

static void runInChild(void) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    runRound(N);
    _exit(0);
  }
  int status = 1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child");
}

int main(void) {
  pthread_t callers[CALLERS];
  for (int i = 0; i < CALLERS; ++i)
    pthread_create(&callers[i], NULL, runRounds, NULL);
  for (int i = 0; i < CALLERS; ++i)
    pthread_join(callers[i], NULL);
  runInChild();
  runRound(N);
}
