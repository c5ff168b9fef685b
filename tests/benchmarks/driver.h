// What the main programs, the generated calls and the peers know of each other.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { FLOAT, DOUBLE, HALF, INT, BYTE } Element;

typedef struct {
  const char* name;
  Element element;
  size_t count;
  bool isResult;
  bool isOffsets;  // Its elements ascend from `least` to `below` itself.
  bool isDefinite; // A square matrix that is symmetric and positive definite.
  double least, below;
} Array;

enum { MAX_SIZES = 16, MAX_ARRAYS = 16, DECLINED = 77 };

// Generated for each program. `describeArrays` returns their number; `entry` picks one of the program's calls.
int describeArrays(const int* sizes, Array* arrays);
void callEntry(int entry, const int* sizes, void* const* data);

// This entry point does not serve these sizes, and the harness leaves it out.
_Noreturn void decline(void);

// Counts from 1. Within one problem, sizes and arrays stay the same.
extern int problemNumber;

// Whether an entry point must set itself up. `last` is a static variable of its own.
static inline bool isNewProblem(int* last) {
  if (*last == problemNumber)
    return false;
  *last = problemNumber;
  return true;
}

__attribute__((format(printf, 1, 2))) static inline _Noreturn void fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  exit(1);
}
