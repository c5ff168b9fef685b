// What the driver, the generated calls and the peers know of each other.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { FLOAT, DOUBLE, INT, BYTE } Element;

typedef struct {
  const char* name;
  Element element;
  size_t count;
  int isResult;
  int below; // Integers start in [0, below).
} Array;

enum { MAX_SIZES = 16, MAX_ARRAYS = 16, DECLINED = 77 };

// Generated for each program. `describeArrays` returns their number; `entry` picks one of the program's calls.
int describeArrays(const int* sizes, Array* arrays);
void callEntry(int entry, const int* sizes, void* const* data);

// Ends the process: this entry point does not serve these sizes, and the harness leaves it out.
static inline _Noreturn void decline(void) { exit(DECLINED); }

__attribute__((format(printf, 1, 2))) static inline _Noreturn void fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  exit(1);
}
