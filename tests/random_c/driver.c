/* Reads lines "POSITION CALL", makes each call, and prints a line with the scalars and a digest of each pool. With the
   argument "dump" it prints every element instead. The reference prints "void" for a call whose result C or the
   directive leaves open: it overflows, which traps there, or it may round. */
#define _GNU_SOURCE
#include "nest.h"

#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PoolBytes = 64 << 20, GapBytes = 1 << 16, SecondsPerCall = 120 };

double magnitudes;
static char* poolEnds[MostArrays];
static char scalars[4096];
static uint64_t randomState;
static sigjmp_buf onTrap;

void keepInteger(const char* name, long long value) {
  const size_t used = strlen(scalars);
  snprintf(scalars + used, sizeof scalars - used, " %s=%lld", name, value);
}

/* The sign of a reduced zero is unspecified, and adding zero removes it. */
void keepReal(const char* name, double value) {
  const size_t used = strlen(scalars);
  snprintf(scalars + used, sizeof scalars - used, " %s=%.17g", name, value + 0.0);
}

int withoutBody(int value) { return value & 3; }

static uint64_t drawBits(void) {
  randomState = randomState * 6364136223846793005U + 1442695040888963407U;
  return randomState ^ (randomState >> 32);
}

static long below(long limit) { return (long)(((drawBits() >> 32) * (uint64_t)limit) >> 32); }

static void storeInteger(char* to, int size, uint64_t value) {
  if (size == 1)
    *(uint8_t*)to = (uint8_t)value;
  else if (size == 2)
    *(uint16_t*)to = (uint16_t)value;
  else if (size == 4)
    *(uint32_t*)to = (uint32_t)value;
  else
    *(uint64_t*)to = value;
}

/* A rare larger value puts the extremes of an array anywhere, not always near its start. */
static long drawSigned(void) { return below(256) == 0 ? below(201) - 100 : below(9) - 4; }

static struct Pool partsOf(const struct Pool* pairs) {
  const struct Pool parts = {Real, pairs->size / 2, 2 * pairs->count, 0, NULL};
  return parts;
}

static void fillElement(const struct Pool* pool, char* memory, long at) { /* NOLINT(misc-no-recursion): once. */
  char* element = memory + at * pool->size;
  int* const integers = (int*)memory;
  switch (pool->content) {
  case Signed:
    storeInteger(element, pool->size, (uint64_t)drawSigned());
    break;
  case Unsigned:
    storeInteger(element, pool->size, (uint64_t)labs(drawSigned()));
    break;
  case Wide:
    storeInteger(element, pool->size, drawBits());
    break;
  case Truth:
    *element = (char)below(2);
    break;
  case Real:
    if (pool->size == sizeof(float))
      *(float*)element = (float)drawSigned();
    else
      *(double*)element = (double)drawSigned();
    break;
  case Halves:
    *(_Float16*)element = (_Float16)drawSigned();
    break;
  case Pairs: {
    const struct Pool parts = partsOf(pool);
    fillElement(&parts, memory, 2 * at);
    fillElement(&parts, memory, 2 * at + 1);
    break;
  }
  case Cells: {
    struct Cell* cell = (struct Cell*)element;
    cell->x = (int)drawSigned();
    cell->y = (float)drawSigned();
    cell->s[0] = (short)drawSigned();
    cell->s[1] = (short)drawSigned();
    cell->u = (unsigned)below(9);
    break;
  }
  case Subscripts:
    storeInteger(element, pool->size, (uint64_t)below(pool->limit));
    break;
  case Permutation: {
    const long other = below(at + 1);
    integers[at] = integers[other];
    integers[other] = (int)at;
    break;
  }
  case Ascending:
    integers[at] = at == 0 ? 0 : integers[at - 1] + (int)below(pool->limit);
    break;
  }
}

static void removeNegativeZeros(const struct Pool* pool, char* memory) {
  for (long at = 0; at < pool->count; ++at)
    if (pool->content == Cells)
      ((struct Cell*)memory)[at].y += 0.0F;
    else if (pool->content == Halves)
      ((_Float16*)memory)[at] = ((_Float16*)memory)[at] == 0 ? 0 : ((_Float16*)memory)[at];
    else if (pool->size == sizeof(float))
      ((float*)memory)[at] += 0.0F;
    else
      ((double*)memory)[at] += 0.0;
}

static uint64_t digestOf(const char* memory, size_t bytes) {
  uint64_t digest = 0;
  for (size_t at = 0; at < bytes; at += sizeof digest) {
    uint64_t word = 0;
    if (bytes - at >= sizeof word)
      memcpy(&word, memory + at, sizeof word);
    else
      memcpy(&word, memory + at, bytes - at);
    digest = (digest ^ word) * 0x9e3779b97f4a7c15U;
    digest ^= digest >> 29;
  }
  return digest;
}

static void printPool(int number, const struct Pool* pool, char* memory, int dumps) {
  const struct Pool reals = pool->content == Pairs ? partsOf(pool) : *pool;
  if (reals.content == Real || reals.content == Halves || reals.content == Cells)
    removeNegativeZeros(&reals, memory);
  if (!dumps)
    printf(" pool%d=%llx", number, (unsigned long long)digestOf(memory, (size_t)(pool->count * pool->size)));
  for (long at = 0; dumps && at < pool->count; ++at) {
    printf(" pool%d[%ld]=0x", number, at);
    for (int byte = pool->size - 1; byte >= 0; --byte)
      printf("%02x", (unsigned char)memory[at * pool->size + byte]);
  }
}

static char** rowTable(const struct Place* place, char* first, long rowBytes) {
  char** table = (char**)malloc((size_t)place->rows * sizeof *table);
  for (long row = 0; row < place->rows; ++row) {
    const long other = place->order == Even ? row : below(row + 1);
    table[row] = other < row ? table[other] : NULL;
    table[other] = first + row * rowBytes;
  }
  if (place->order == Repeated)
    table[place->rows - 1] = table[below(place->rows)];
  return table;
}

static double secondsOf(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void trapped(int signal) {
  (void)signal;
  siglongjmp(onTrap, 1);
}

/* False if the result is open. */
static int runNest(const struct Nest* nest, const struct Call* call, void* const* arrays) {
  scalars[0] = '\0';
  magnitudes = 0;
  if (sigsetjmp(onTrap, 1) != 0)
    return 0;
  feclearexcept(FE_ALL_EXCEPT);
  nest->run(call->values, call->places, arrays);
  return fetestexcept(FE_INEXACT | FE_INVALID) == 0 && magnitudes < (1 << 24) - 256;
}

static void makeCall(const struct Nest* nest, int number, int isReference, int dumps) {
  const struct Call* call = &nest->calls[number];
  char* memories[MostArrays] = {0};
  void* arrays[MostArrays] = {0};
  randomState = (uint64_t)nest->seed * 64 + (uint64_t)number;
  for (int at = 0; at < call->poolCount; ++at) {
    const struct Pool* pool = &call->pools[at];
    memories[at] = pool->global != NULL ? pool->global : poolEnds[at] - pool->count * pool->size;
    for (long element = 0; element < pool->count; ++element)
      fillElement(pool, memories[at], element);
  }
  for (int at = 0; at < call->placeCount; ++at) {
    const struct Place* place = &call->places[at];
    if (place->pool < 0)
      continue;
    const long size = call->pools[place->pool].size;
    char* first = memories[place->pool] + place->offset * size;
    arrays[at] = place->rows > 0 ? (void*)rowTable(place, first, place->pitch * size) : first;
  }

  /* This thread's clock brackets the process's, so only other threads can make the latter advance further. */
  const double threadStart = secondsOf(CLOCK_THREAD_CPUTIME_ID), processStart = secondsOf(CLOCK_PROCESS_CPUTIME_ID);
  const int isDefined = runNest(nest, call, arrays);
  const double processSeconds = secondsOf(CLOCK_PROCESS_CPUTIME_ID) - processStart;
  printf("%s", processSeconds > secondsOf(CLOCK_THREAD_CPUTIME_ID) - threadStart + 1e-5 ? "shared" : "alone");
  if (isReference && !isDefined) {
    printf(" void");
  } else {
    printf("%s", scalars);
    for (int at = 0; at < call->poolCount; ++at)
      printPool(at, &call->pools[at], memories[at], dumps);
  }
  printf("\n");
  fflush(stdout);
  for (int at = 0; at < call->placeCount; ++at)
    if (call->places[at].rows > 0)
      free(arrays[at]);
}

int main(int count, char** arguments) {
  int isReference = 0, dumps = 0;
  for (int at = 1; at < count; ++at) {
    isReference |= strcmp(arguments[at], "reference") == 0;
    dumps |= strcmp(arguments[at], "dump") == 0;
  }
  if (isReference) {
    signal(SIGILL, trapped);
    signal(SIGTRAP, trapped);
  }
  /* A pool ends at a protected page. */
  for (int at = 0; at < MostArrays; ++at) {
    char* memory = mmap(NULL, PoolBytes + GapBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, PoolBytes, PROT_READ | PROT_WRITE) != 0) {
      perror("mmap");
      return 1;
    }
    poolEnds[at] = memory + PoolBytes;
  }
  for (int position = 0, number = 0; scanf("%d %d", &position, &number) == 2;) {
    alarm(SecondsPerCall);
    makeCall(&nests[position], number, isReference, dumps);
  }
  return 0;
}
