/* Runs drawn regions, and prints a hash of each array that they leave.
 *
 *   program [FIRST [PERIOD]]    runs each PERIOD-th entry of `cases`, from the position FIRST on
 *
 * The line "call SEED NUMBER" precedes each call, in the output and in the file MDH_TRACE. */
#include "region.h"

#include <unistd.h>

enum { SecondsPerCall = 300 };

unsigned order[MostElements];
struct Cell cells[MostElements];
char text[MostElements + 4];
float digits[MostElements], sums[MostElements];
unsigned ballast[BallastElements];
unsigned total, seen;
jmp_buf escape;

static unsigned long long state;
static unsigned* remembered;
static int rememberedCount;

static unsigned drawn(void) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return state >> 32;
}

void fill(unsigned* array, int count) {
  for (int i = 0; i < count; ++i)
    array[i] = drawn();
}

void show(const char* name, const void* data, size_t bytes) {
  unsigned long long hash = 14695981039346656037ULL;
  for (size_t at = 0; at < bytes; at += sizeof(unsigned)) {
    unsigned word;
    memcpy(&word, (const char*)data + at, sizeof word);
    hash = (hash ^ (hash >> 32) ^ word) * 1099511628211ULL;
  }
  printf("%s %016llx\n", name, hash);
}

unsigned inspect(const unsigned* array, int count) { return checksum(array, array + count); }

void disturb(unsigned* array, int count) {
  for (int i = drawn() % 3; i < count; i += 3)
    array[i] += total + order[i];
}

void remember(unsigned* array, int count) {
  remembered = array;
  rememberedCount = count;
}

void disturbRemembered(void) { disturb(remembered, rememberedCount); }

void escapeIf(int condition) {
  if (condition)
    longjmp(escape, 1);
}

unsigned callBack(Callee* callee, int h, int w, unsigned* p, unsigned* q, unsigned* r) {
  const unsigned result = callee(h, w, h * w, p, q, r, q[1]);
  return result + p[w]++ + r[h];
}

static void fillShared(int n) {
  for (int i = 0; i < MostElements; ++i) {
    order[i] = drawn() % n;
    cells[i] = (struct Cell){drawn(), {i, 7}, order[i]};
    text[i] = i < n ? 'a' + drawn() % 26 : 0;
    digits[i] = drawn() % 16;
    sums[i] = drawn() % 100;
  }
  fill(ballast, BallastElements);
  total = drawn();
  seen = 0;
}

static void showShared(void) {
#define SHOW(variable) show(#variable, &variable, sizeof variable)
  SHOW(order), SHOW(cells), SHOW(text), SHOW(digits), SHOW(sums), SHOW(ballast), SHOW(total), SHOW(seen);
}

static void announce(long seed, int number) {
  printf("call %ld %d\n", seed, number);
  const char* path = getenv("MDH_TRACE");
  FILE* trace = path ? fopen(path, "a") : NULL;
  if (trace) {
    fprintf(trace, "call %ld %d\n", seed, number);
    fclose(trace);
  }
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  const int first = argc > 1 ? atoi(argv[1]) : 0, period = argc > 2 ? atoi(argv[2]) : 1;
  for (const struct Case* each = cases + first; each->run; ++each)
    for (int number = 0; number < 2 && (each - cases - first) % period == 0; ++number) {
      const int* sizes = each->calls[number];
      announce(each->seed, number);
      alarm(SecondsPerCall);
      state = 2 * each->seed + number;
      fillShared(sizes[0] * sizes[1]);
      each->run(sizes[0], sizes[1], sizes[2]);
      showShared();
    }
}
