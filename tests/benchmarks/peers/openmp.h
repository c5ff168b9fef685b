// The loops of kernels/ as a skilled user of OpenMP would write them for gcc, some in several ways.
#pragma once

#include "kernels/kernels.h"

// operators_openmp.c
typedef void PrefixSum(int N, const float* x, float* y);
PrefixSum prefixSumSerial, prefixSumSimd, prefixSumParallel, prefixSumParallelSimd;
typedef void RowScans(int M, int N, const float* A, float* B);
RowScans rowScansParallel, rowScansParallelSimd;
__typeof__(histogram_bytes) histogramBytesSerial, histogramBytesReduction;
__typeof__(histogram) histogramSerial, histogramReduction, histogramAtomic;
__typeof__(argmax) argmaxParallel, argmaxParallelSimd, argmaxTwoPasses;
__typeof__(record_linkage) recordLinkageParallel, recordLinkageParallelSimd, recordLinkageInterchanged;
void bottomBoxParallelSimd(int M, int N, const float* A, float* boxes, float* result);

// pairs_openmp.c
__typeof__(min_plus) minPlusParallel;
__typeof__(pairwise_l1) pairwiseL1ParallelSimd, pairwiseL1Tiled, pairwiseL1Transposed;
__typeof__(capsule) capsuleParallel, capsuleParallelSimd;
__typeof__(n_body) nBodyParallelSimd;
__typeof__(gemm_gelu) gemmGeluParallelSimd;
__typeof__(gemm_int8) gemmInt8Parallel;
__typeof__(gemm_f16) gemmF16Parallel;

// maps_openmp.c
__typeof__(jacobi) jacobiParallel, jacobiTiled;
__typeof__(gaussian) gaussianParallelSimd;
__typeof__(transpose) transposeParallel, transposeTiled;
__typeof__(softmax) softmaxParallelSimd;
__typeof__(black_scholes) blackScholesParallel;
__typeof__(mandelbrot) mandelbrotDynamic;
__typeof__(spmv) spmvParallel, spmvScalar;
