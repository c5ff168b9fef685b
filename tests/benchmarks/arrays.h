// The contents of the arrays: the same in every process, and quick to make and to compare even for gigabytes.
#pragma once

#include "driver.h"

size_t bytesOf(const Array* array);
void* allocateFilled(const Array* array, unsigned seed);

void writeExpected(const Array* array, const void* data, FILE* file);

// `error` is relative to the largest element: where terms cancel, a sum is small but its rounding error is not.
// `outliers` is the share of the elements that may miss it.
typedef struct {
  double error, outliers;
} Tolerance;

// Reads what `writeExpected` wrote, and fails on a difference.
void compareWithExpected(const Array* array, const void* data, FILE* file, Tolerance tolerance);
