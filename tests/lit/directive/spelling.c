// Macros expand, but not the grammar's own words; -E keeps the meaning.
// RUN: mdhcc --emit=ir %s > %t.ir
// RUN: FileCheck %s < %t.ir
// RUN: mdhcc -E %s -o %t.i
// RUN: mdhcc --emit=ir %t.i | diff %t.ir -
// RUN: mdhcc -E -P %s | FileCheck %s --check-prefix=TEXT --implicit-check-not='{{^# }}'

#define max(a, b) ((a) > (b) ? (a) : (b))
#define name(x) broken
#define min broken
#define PLUS +
#define AT(a, i) a[i]
#define PRAGMA(text) _Pragma(#text)
#define EACH(i) PRAGMA(mdh (++)) for (int i = 0; i < n; ++i)

int spelling(int n, int (*a)[8], int *rows) {
  int top = 0, low = 0;
  // CHECK: extremes{{.*}}spelling.c:[[@LINE+2]]
  // TEXT: #pragma mdh ( max : top ; min : low ) name ( extremes )
#pragma mdh (max:top; \
             min:low) name(extremes)
  for (int i = 0; i < n; ++i) {
    top = max(top, rows[i]);
    if (rows[i] < low) low = rows[i];
  }

  // CHECK: spelling_[[@LINE+3]]{{.*}}spelling.c:[[@LINE+3]]
  // CHECK: md_hom({{.*}}(++, +))
  // TEXT: #pragma mdh ( , + : rows [ i ] )
#pragma mdh (, PLUS : AT(rows, i))
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < 8; ++j) rows[i] += a[i][j];

  // CHECK: spelling_[[@LINE+2]]{{.*}}spelling.c:[[@LINE+2]]
  // CHECK: spelling_[[@LINE+1]]_2{{.*}}spelling.c:[[@LINE+1]]
  EACH(i) rows[i] += 1; EACH(j) rows[j] *= 2;
  return top + low;
}
