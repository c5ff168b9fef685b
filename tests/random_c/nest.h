/* What a file of drawn nests may use, and the tables through which driver.c calls them. */
#ifndef RANDOM_C_NEST_H
#define RANDOM_C_NEST_H

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is no expression. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MATRIX(type)                                                                                                   \
  struct {                                                                                                             \
    type* data;                                                                                                        \
    int ld;                                                                                                            \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Every floating-point value that is assigned or summed is a whole number, and stands in EXACT. The reference adds up
   their magnitudes: while that total fits a float's 24 bits, no order of summation can round. */
extern double magnitudes;
#ifdef REFERENCE
#define EXACT(e)                                                                                                       \
  ({                                                                                                                   \
    __typeof__(e) exact = (e);                                                                                         \
    magnitudes += fabs(__real__ exact) + fabs(__imag__ exact);                                                         \
    exact;                                                                                                             \
  })
#elif !defined(EXACT)
#define EXACT(e) (e)
#endif

enum Colour { Red, Green, Blue, Grey };

/* It has no padding, which an assignment need not copy. */
struct Cell {
  int x;
  float y;
  short s[2];
  unsigned u;
};

/* x -> scale * x + shift */
struct Map {
  unsigned scale, shift;
};

enum Content { Signed, Unsigned, Wide, Truth, Real, Halves, Pairs, Cells, Subscripts, Permutation, Ascending };
enum RowOrder { Even, Shuffled, Repeated };
enum { MostArrays = 24, ValueCount = 4 };

/* Memory that holds one or more arrays, with guard elements around them. */
struct Pool {
  enum Content content;
  int size; /* Of an element. */
  long count;
  long limit;   /* Subscripts stay below it. */
  void* global; /* Null if the driver provides the memory. */
};

/* Where an array lies, in elements. */
struct Place {
  int pool; /* -1 for a null pointer. */
  long offset, pitch, height;
  long rows; /* If positive, the nest gets a table of so many row pointers. */
  enum RowOrder order;
};

struct Call {
  long values[ValueCount];
  int poolCount, placeCount;
  const struct Pool* pools;
  const struct Place* places;
};

struct Nest {
  long seed;
  void (*run)(const long* values, const struct Place* places, void* const* arrays);
  const struct Call* calls;
};
extern const struct Nest nests[];

/* These record a scalar's value after the nest. */
void keepInteger(const char* name, long long value);
void keepReal(const char* name, double value);
int withoutBody(int value);

#endif
