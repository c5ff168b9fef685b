// A callee uses static variables whose names mean something else at the directive.
// RUN: rm -rf %t && mkdir %t && cd %t && cp %s main.c
// RUN: gcc -w main.c -o reference && ./reference > expected
// RUN: mdhcc --emit=bundle main.c -o bundle
// RUN: %{cmake} -S %S/Inputs -DBUNDLE=%t/bundle -DLIBRARIES=%{libraries} -B gcc -DCMAKE_C_COMPILER=gcc -DCMAKE_C_FLAGS=-O2
// RUN: %{cmake} --build gcc
// RUN: env MDH_DEVICE=cpu MDH_TRACE=trace gcc/program | diff - expected
// RUN: grep '"device":"cpu","fallback":null' trace
#include <stdio.h>

static int t = 3, calls;
static const int table[2][2] = {{1, 2}, {3, 4}};
static _Thread_local int own = 5;
static int labelled __asm__("other_name") = 7;
int exported = 11;

static int term(int i) {
  ++calls;
  return table[i & 1][1] * t + own + labelled + exported;
}
static int callsSoFar(void) { return calls; }

int main(void) {
  t += 1;
  int t = 1, calls = 2, table = 3, own = 4, labelled = 5, exported = 6, sum = 0;
#pragma mdh
  for (int i = 0; i < 9; ++i)
    sum += term(i) + t + calls + table + own + labelled + exported;
  printf("%d %d\n", sum, callsSoFar());
  return 0;
}
#define t this macro comes too late to matter
