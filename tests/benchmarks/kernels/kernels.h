// The benchmarked loops. Each stands in the file of its name, and takes its sizes first and then its arrays.
#pragma once

#include "formulas.h"
#include "records.h"
#include "region.h"

void argmax(int N, const float* x, int* result);
void axpy_dot(int N, const float x[N], float y[N], const float z[N], float* result);
void bicg(int M, int N, const float A[M][N], const float p[N], const float r[M], float q[M], float s[N]);
void black_scholes(int N, const float* spot, const float* strike, const float* years, float* call, float* put);
void bottom_box(int M, int N, const float A[M][N], float* boxes, float* result);
void capsule(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][H][W][C][4][4],
             const float filter[K][R][S][C][4][4], float out[N][P][Q][K][4][4]);
void ccsdt(int A, int B, int C, int D, int E, int F, int G, const float t2[G][D][A][B], const float v2[E][F][G][C],
           float t3[A][B][C][D][E][F]);
void ccsdt_dbcg_feag(int A, int B, int C, int D, int E, int F, int G, const float t2[D][B][C][G],
                     const float v2[F][E][A][G], float t3[A][B][C][D][E][F]);
void ccsdt_fbdg_gace(int A, int B, int C, int D, int E, int F, int G, const float t2[F][B][D][G],
                     const float v2[G][A][C][E], float t3[A][B][C][D][E][F]);
void ccsdt_gfab_degc(int A, int B, int C, int D, int E, int F, int G, const float t2[G][F][A][B],
                     const float v2[D][E][G][C], float t3[A][B][C][D][E][F]);
void cg_dense(int N, int T, const double A[N][N], const double* b, double* x, double* r, double* p, double* Ap);
void cg_poisson(int M, int N, int T, const double b[M][N], double x[M][N], double r[M][N], double p[M][N],
                double Ap[M][N]);
void convolution(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][H][W][C],
                 const float filter[K][R][S][C], float out[N][P][Q][K]);
void convolution_bias_relu(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][H][W][C],
                           const float filter[K][R][S][C], const float bias[K], float out[N][P][Q][K]);
void convolution_nchw(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][C][H][W],
                      const float filter[K][C][R][S], float out[N][K][P][Q]);
void convolution_stride_2(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][H][W][C],
                          const float filter[K][R][S][C], float out[N][P][Q][K]);
void depthwise(int N, int H, int W, int C, int R, int S, int P, int Q, const float in[N][H][W][C],
               const float filter[C][R][S], float out[N][P][Q][C]);
void dot(int N, const float x[N], const float y[N], float* result);
void gaussian(int M, int N, const float in[M + 4][N + 4], float out[M][N]);
void gemm(int M, int N, int K, const float A[M][K], const float B[K][N], float C[M][N]);
void gemm_batched(int L, int M, int N, int K, const float A[L][M][K], const float B[L][K][N], float C[L][M][N]);
void gemm_complex(int M, int N, int K, const float _Complex A[M][K], const float _Complex B[K][N],
                  float _Complex C[M][N]);
void gemm_f16(int M, int N, int K, const _Float16 A[M][K], const _Float16 B[K][N], float C[M][N]);
void gemm_f64(int M, int N, int K, const double A[M][K], const double B[K][N], double C[M][N]);
void gemm_gelu(int M, int N, int K, const float A[M][K], const float B[K][N], const float bias[N], float C[M][N]);
void gemm_int8(int M, int N, int K, const signed char A[M][K], const signed char B[K][N], int C[M][N]);
void gemm_nt(int M, int N, int K, const float A[M][K], const float B[N][K], float C[M][N]);
void gemm_tn(int M, int N, int K, const float A[K][M], const float B[K][N], float C[M][N]);
void gemm_tt(int M, int N, int K, const float A[K][M], const float B[N][K], float C[M][N]);
void gemv(int M, int K, const float A[M][K], const float x[K], float y[M]);
void gemv_t(int M, int K, const float A[K][M], const float x[K], float y[M]);
void histogram(int N, int B, const unsigned* key, unsigned* count);
void histogram_bytes(int N, const unsigned char* pixel, unsigned* count);
void jacobi(int L, int M, int N, const float in[L][M][N], float out[L][M][N]);
void jacobi_steps(int M, int N, int T, float now[M][N], float next[M][N]);
void mandelbrot(int M, int N, int limit, int steps[M][N]);
void min_plus(int M, int N, int K, const float A[M][K], const float B[K][N], float C[M][N]);
void n_body(int N, const float* x, const float* y, const float* z, const float* mass, float acceleration[N][3]);
void pairwise_l1(int M, int N, int K, const float X[M][K], const float Y[N][K], float D[M][N]);
void prefix_sum(int N, const float* x, float* y);
void record_linkage(int M, int N, const Record* incoming, const Record* known, Match* matches);
void row_scans(int M, int N, const float A[M][N], float B[M][N]);
void softmax(int M, int N, const float A[M][N], float B[M][N]);
void spmv(int M, int Z, const int* start, const int* column, const float* value, const float* x, float* y);
void transpose(int M, int N, const float A[M][N], float B[N][M]);
