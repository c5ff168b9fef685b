// Nests on memory from the CUDA driver, with and without a stream. Under MDH_DEVICE=seq the arrays lie on the host.
#include "arena.h"

#include <dlfcn.h>
#include <mdh/cuda.h>

static void* driver;
static struct CUstream_st* stream;

#define CALL(name, parameters, ...) (((int(*) parameters)dlsym(driver, #name))(__VA_ARGS__) == 0 ? (void)0 : abort())

static void open_driver(void) {
  void* context;
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  CALL(cuInit, (unsigned), 0);
  CALL(cuDevicePrimaryCtxRetain, (void**, int), &context, 0);
  CALL(cuCtxPushCurrent_v2, (void*), context);
}

static float* allocate(size_t bytes, int is_managed) {
  float* array = 0;
  if (!driver)
    array = malloc(bytes);
  else if (is_managed)
    CALL(cuMemAllocManaged, (float**, size_t, unsigned), &array, bytes, 1);
  else
    CALL(cuMemAlloc_v2, (float**, size_t), &array, bytes);
  return array;
}

static void copy(float* to, const float* from, size_t bytes, int is_upload) {
  if (!driver)
    memcpy(to, from, bytes);
  else if (is_upload)
    CALL(cuMemcpyHtoDAsync_v2, (void*, const void*, size_t, void*), to, from, bytes, stream);
  else
    CALL(cuMemcpyDtoHAsync_v2, (void*, const void*, size_t, void*), to, from, bytes, stream);
}

static void add(int N, const float* x, float* y) {
#pragma mdh
  for (int i = 0; i < N; ++i)
    y[i] += x[i];
}

/// The guards read the factor, and look for the first and last store.
static void keep_positive(int N, const float* factor, const float* x, float* y) {
#pragma mdh
  for (int i = 0; i < N; ++i)
    if (x[i] > 0)
      y[i] = *factor * x[i];
}

static void check(int N, int round) {
  const size_t bytes = N * sizeof(float);
  float *host = take(N, 0), *result = take(N, 0);
  float *x = allocate(bytes, 0), *y = allocate(bytes, 0), *managed = allocate(bytes, 1);
  memcpy(managed, take(N, 0), bytes);
  copy(x, host, bytes, 1);
  copy(y, result, bytes, 1);
  add(N, x, y);
  keep_positive(N - 1, x + N - 1, y, managed);
  host[1] = managed[N - 1];
#pragma mdh region
  for (int step = 0; step < 3; ++step) {
    add(N, host, x);
    add(N, x, managed);
    host[0] = managed[N / 2];
    keep_positive(N - 1, x + N - 1, x, y);
  }
  copy(result, y, bytes, 0);
  show("sums", N, round, 0);
}

int main(void) {
  const char* device = getenv("MDH_DEVICE");
  const int N = sized(3000001, 1001);
  // The runtime must notice a driver that is loaded after the first nest.
  add(8, take(8, 0), take(8, 0));
  if (!device || strcmp(device, "seq") != 0)
    open_driver();
  check(N, 0);
  if (driver)
    CALL(cuStreamCreate, (struct CUstream_st**, unsigned), &stream, 1);
  mdh1_set_cuda_stream(stream);
  check(N, 1);
  return 0;
}
