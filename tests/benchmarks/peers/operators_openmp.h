// The ways in which OpenMP spells each operator. They take the arguments of the loops in kernels/.
#pragma once

#include "kernels/records.h"

typedef void PrefixSum(int N, const float* x, float* y);
PrefixSum prefixSumSerial, prefixSumSimd, prefixSumParallel, prefixSumParallelSimd;

typedef void RowScans(int M, int N, const float* A, float* B);
RowScans rowScansParallel, rowScansParallelSimd;

typedef void HistogramBytes(int N, const unsigned char* pixel, unsigned* count);
HistogramBytes histogramBytesSerial, histogramBytesReduction;

typedef void Histogram(int N, int B, const unsigned* key, unsigned* count);
Histogram histogramSerial, histogramReduction, histogramAtomic;

typedef void Argmax(int N, const float* x, int* result);
Argmax argmaxParallel, argmaxParallelSimd, argmaxTwoPasses;

typedef void RecordLinkage(int M, int N, const Record* incoming, const Record* known, Match* matches);
RecordLinkage recordLinkageParallel, recordLinkageParallelSimd, recordLinkageInterchanged;

void bottomBoxParallelSimd(int M, int N, const float* A, float* boxes, float* result);
