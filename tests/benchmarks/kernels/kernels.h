// The benchmarked loops. Each stands in the file of its name, and takes its sizes first and then its arrays.
#pragma once

void dot(int N, const float x[N], const float y[N], float* result);
void gemm(int M, int N, int K, const float A[M][K], const float B[K][N], float C[M][N]);
void gemm_batched(int L, int M, int N, int K, const float A[L][M][K], const float B[L][K][N], float C[L][M][N]);
void gemm_f64(int M, int N, int K, const double A[M][K], const double B[K][N], double C[M][N]);
void gemm_nt(int M, int N, int K, const float A[M][K], const float B[N][K], float C[M][N]);
void gemm_tn(int M, int N, int K, const float A[K][M], const float B[K][N], float C[M][N]);
void gemm_tt(int M, int N, int K, const float A[K][M], const float B[N][K], float C[M][N]);
void gemv(int M, int K, const float A[M][K], const float x[K], float y[M]);
void gemv_t(int M, int K, const float A[K][M], const float x[K], float y[M]);
void min_plus(int M, int N, int K, const float A[M][K], const float B[K][N], float C[M][N]);
