/* What drawn regions share with region_driver.c. mdhcc never sees that file, so a call into it is opaque. */
#ifndef RANDOM_C_REGION_H
#define RANDOM_C_REGION_H

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A grid has h rows of w elements: n in all, from 9 to MostElements. Both are as in regions.py. */
enum { MostElements = 6000, BallastElements = 1 << 18 };
enum { MostRoom = (2 * MostElements) + 8 };

struct Cell {
  unsigned key;
  unsigned short halves[2];
  unsigned long wide;
};

struct Quad {
  unsigned at[4];
};

union Word {
  unsigned whole;
  unsigned char bytes[4];
  struct {
    unsigned low : 5, middle : 14, high : 13;
  } bits;
};

struct Case {
  long seed;
  void (*run)(int h, int w, int steps);
  int calls[2][3];
};
extern const struct Case cases[]; /* The last has no function. */

/* The driver fills these before each call, and shows them afterwards. */
extern unsigned order[MostElements]; /* Each is below n. */
extern struct Cell cells[MostElements];
extern char text[MostElements + 4];                    /* Ends with zeros. */
extern float digits[MostElements], sums[MostElements]; /* Whole numbers; the digits are below 16. */
extern unsigned ballast[BallastElements];              /* Larger than all the others together, so its copies show. */
extern unsigned total, seen;

extern jmp_buf escape;

void fill(unsigned* array, int count);
void show(const char* name, const void* data, size_t bytes);

unsigned inspect(const unsigned* array, int count);
void disturb(unsigned* array, int count);
void remember(unsigned* array, int count);
void disturbRemembered(void);
void escapeIf(int condition);
typedef unsigned Callee(int h, int w, int n, unsigned* p, unsigned* q, unsigned* r, unsigned k);
unsigned callBack(Callee* callee, int h, int w, unsigned* p, unsigned* q, unsigned* r);

#define AT(array, index) (*((array) + (index)))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define EXCHANGE(type, a, b)                                                                                           \
  do {                                                                                                                 \
    type held = (a);                                                                                                   \
    (a) = (b);                                                                                                         \
    (b) = held;                                                                                                        \
  } while (0)

static inline void note(unsigned value) { seen = ((seen ^ (seen >> 15)) * 2654435761U) + value; }

static inline int clamp(int index, int count) {
  if (index < 0)
    return 0;
  return index < count ? index : count - 1;
}

static inline unsigned checksum(const unsigned* first, const unsigned* end) {
  unsigned sum = 0;
  while (first != end)
    sum = (sum * 31) + *first++;
  return sum;
}

static inline struct Quad turned(struct Quad quad) {
  return (struct Quad){{quad.at[1], quad.at[2], quad.at[3], quad.at[0] + 1}};
}

static inline void release(unsigned* const* block) {
  note(**block);
  free(*block);
}

static inline int compareElements(const void* a, const void* b) {
  return (*(const unsigned*)a > *(const unsigned*)b) - (*(const unsigned*)a < *(const unsigned*)b);
}

#endif
