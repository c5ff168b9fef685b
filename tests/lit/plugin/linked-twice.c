// One file may be in a program twice, even in one module.
// DEFINE: %{build} = clang %{plugin} -O2 $lto -c %s -o %t.first.o && clang %{plugin} -O2 $lto -c %s -DMAIN -o %t.second.o && \
// DEFINE:            clang $lto %t.first.o %t.second.o %{runtime} -o %t && env MDH_DEVICE=cpu %t | FileCheck %s
// RUN: lto= && %{build}
// RUN: lto=-flto && %{build}
// RUN: lto=-flto=thin && %{build}
// CHECK-COUNT-2: 45

int printf(const char *, ...);

__attribute__((constructor)) static void report(void) {
  int sum = 0;
#pragma mdh (+:sum)
  for (int i = 0; i < 10; ++i) sum += i;
  printf("%d\n", sum);
}

#ifdef MAIN
int main(void) { return 0; }
#endif
