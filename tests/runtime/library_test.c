/* Uses libmdhrt.so as a C program does. Usage: library_test LIBRARY. */
#define _GNU_SOURCE
#include "mdh/abi.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) require(condition, #condition)

static void require(int holds, const char* condition) {
  if (!holds) {
    fprintf(stderr, "failed: %s\n", condition);
    _Exit(2);
  }
}

static _Atomic long allocations;

#ifndef MDH_SANITIZED             /* A sanitizer brings its own allocator. */
void* __libc_malloc(size_t size); /* NOLINT(readability-identifier-naming) */

void* malloc(size_t size) { /* NOLINT(readability-inconsistent-declaration-parameter-name) */
  ++allocations;
  return __libc_malloc(size);
}
#endif

/* y[i] = x[i] + 1. The values are y, x and n. */
static void increment(const mdh_value* values, void* const* buffers, long long group, void* local) {
  for (long long i = group * 16; i < group * 16 + 16 && i < values[2].i64; ++i)
    ((int*)buffers[0])[i] = ((int*)buffers[1])[i] + 1;
  (void)local;
  errno = EDOM;
}

static const char* prepare(mdh_value* values, mdh_footprint* footprints, double* work) {
  for (int i = 0; i < 2; ++i) {
    footprints[i].first = 0;
    footprints[i].active = footprints[i].step_count = 1;
    footprints[i].steps[0] = (mdh_step){values[2].i64, sizeof(int)};
  }
  *work = (double)values[2].i64;
  return NULL;
}

static int choose(mdh_value* values, const mdh_device_facts* device, mdh_launch* launches) {
  (void)device;
  launches[0] = (mdh_launch){.groups = (values[2].i64 + 15) / 16, .items = 1};
  return 1;
}

static const mdh_buffer buffers[] = {{"y", sizeof(int), 0, 0}, {"x", sizeof(int), 1, 0}};
static const mdh_access accesses[] = {{0, MDH_OVERWRITE}, {1, MDH_READ}};
static const mdh_overlap_check check = {0, 1, -1};
static const mdh_kernel kernel = {.name = "increment", .options = "", .cpu = {increment}};
static void* state;
static const mdh_nest nest = {.size = sizeof(mdh_nest),
                              .buffer_size = sizeof(mdh_buffer),
                              .access_size = sizeof(mdh_access),
                              .overlap_check_size = sizeof(mdh_overlap_check),
                              .kernel_size = sizeof(mdh_kernel),
                              .footprint_size = sizeof(mdh_footprint),
                              .launch_size = sizeof(mdh_launch),
                              .location = "library_test.c:1",
                              .argument_count = 3,
                              .value_count = 3,
                              .buffer_count = 2,
                              .access_count = 2,
                              .overlap_check_count = 1,
                              .kernel_count = 1,
                              .most_launches = 1,
                              .buffers = buffers,
                              .accesses = accesses,
                              .overlap_checks = &check,
                              .kernels = &kernel,
                              .prepare = prepare,
                              .choose = choose,
                              .state = &state};

enum { Large = 100000 };
static int data[2 * Large];
static __typeof__(mdh1_begin)* begin;
static __typeof__(mdh1_end)* end;

static int ranInParallel(long long n, long long distance) {
  const mdh_value arguments[] = {{.pointer = data}, {.pointer = data + distance}, {.i64 = n}};
  mdh_call call;
  data[n - 1] = 0;
  errno = ENOTTY;
  const int fellBack = begin(&call, &nest, arguments);
  if (fellBack)
    end(&call);
  REQUIRE(errno == ENOTTY);
  REQUIRE(data[n - 1] == !fellBack);
  return !fellBack;
}

static void runAtExit(void) { REQUIRE(ranInParallel(Large, Large)); }

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  void* library = dlopen(argv[1], RTLD_NOW);
  REQUIRE(library != NULL);
  begin = (__typeof__(begin))dlsym(library, "mdh1_begin");
  end = (__typeof__(end))dlsym(library, "mdh1_end");
  REQUIRE(ranInParallel(16, Large));

  const long before = allocations;
  REQUIRE(ranInParallel(16, Large) && !ranInParallel(16, 1));
  REQUIRE(allocations == before || getenv("MDH_TRACE") != NULL);

  REQUIRE(ranInParallel(Large, Large));
  REQUIRE(dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD) == NULL);
  /* The workers are still spinning. */
  REQUIRE(dlclose(library) == 0 && atexit(runAtExit) == 0);
  return 0;
}
