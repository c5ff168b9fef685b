// The benchmarked loops. Each stands in the file of its name, and takes its sizes first and then its arrays.
#pragma once

#include "records.h"

void argmax(int N, const float* x, int* result);
void bottom_box(int M, int N, const float A[M][N], float* boxes, float* result);
void ccsdt(int A, int B, int C, int D, int E, int F, int G, const float t2[G][D][A][B], const float v2[E][F][G][C],
           float t3[A][B][C][D][E][F]);
void convolution(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][H][W][C],
                 const float filter[K][R][S][C], float out[N][P][Q][K]);
void convolution_stride_2(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][H][W][C],
                          const float filter[K][R][S][C], float out[N][P][Q][K]);
void depthwise(int N, int H, int W, int C, int R, int S, int P, int Q, const float in[N][H][W][C],
               const float filter[C][R][S], float out[N][P][Q][C]);
void dot(int N, const float x[N], const float y[N], float* result);
void gemm(int M, int N, int K, const float A[M][K], const float B[K][N], float C[M][N]);
void gemm_batched(int L, int M, int N, int K, const float A[L][M][K], const float B[L][K][N], float C[L][M][N]);
void gemm_f64(int M, int N, int K, const double A[M][K], const double B[K][N], double C[M][N]);
void gemm_nt(int M, int N, int K, const float A[M][K], const float B[N][K], float C[M][N]);
void gemm_tn(int M, int N, int K, const float A[K][M], const float B[K][N], float C[M][N]);
void gemm_tt(int M, int N, int K, const float A[K][M], const float B[N][K], float C[M][N]);
void gemv(int M, int K, const float A[M][K], const float x[K], float y[M]);
void gemv_t(int M, int K, const float A[K][M], const float x[K], float y[M]);
void histogram(int N, int B, const unsigned* key, unsigned* count);
void histogram_bytes(int N, const unsigned char* pixel, unsigned* count);
void min_plus(int M, int N, int K, const float A[M][K], const float B[K][N], float C[M][N]);
void prefix_sum(int N, const float* x, float* y);
void record_linkage(int M, int N, const Record* incoming, const Record* known, Match* matches);
void row_scans(int M, int N, const float A[M][N], float B[M][N]);
