// The preludes' partial loads and stores, for each size of element and number of lanes, up against a closed page.
// RUN: mdhcc --emit=cpu %S/../Inputs/sum.c > %t.h
// DEFINE: %{flags} = -O1 -w -Wno-psabi -fno-strict-aliasing -DMDH_VARIANT=0 -include %t.h %s -o %t
// RUN: clang %{flags} && %t
// RUN: %if avx2 %{ gcc -mavx2 -mfma %{flags} && %t %}
// RUN: %if avx512vl %{ clang -mavx512vl -mavx512bw -mavx512dq %{flags} && %t %}
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPECT(condition) \
  if (!(condition)) return printf("%zu bytes, %d lanes, %d real: %s\n", sizeof *x, LANES, count, #condition)
#define EACH_LANE for (int lane = 0; lane < LANES; ++lane)
#define CHECK(T, V) { \
    MDH_VECTOR(T, V); \
    MDH_VECTOR(int, maskv); \
    for (int count = 1; count <= LANES; ++count) { \
      T* const x = (T*)end - count; \
      maskv even = {0}; \
      EACH_LANE even[lane] = -(lane % 2 == 0 && lane < count); \
      for (int at = -1; at < count; ++at) x[at] = at + 1; \
      const V some = mdh_load_some(V, x[0], count), where = mdh_load_where(V, x[0], even); \
      EACH_LANE EXPECT(some[lane] == mdh_min(lane + 1, count) && where[lane] == (even[lane] ? lane + 1 : 0)); \
      const V doubled = some + some; \
      mdh_store_some(T, V, x[0], doubled, count); \
      mdh_store_where(T, int, V, x[0], some, even); \
      for (int at = -1; at < count; ++at) EXPECT(x[at] == (at + 1) * (at % 2 ? 2 : 1)); \
    } \
  }
#define CHECK_ALL CHECK(uchar, ucharv) CHECK(short, shortv) CHECK(float, floatv) CHECK(double, doublev)

int main(void) {
  const long page = sysconf(_SC_PAGESIZE);
  char* const end = (char*)mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
  mprotect(end, page, PROT_NONE);
#define LANES 2
  CHECK_ALL
#undef LANES
#define LANES 4
  CHECK_ALL
#undef LANES
#define LANES 8
  CHECK_ALL
#undef LANES
#define LANES 16
  CHECK_ALL
}
