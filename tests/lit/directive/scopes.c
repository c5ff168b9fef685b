// A target may use any name of the nest, whatever else has that name.
// RUN: mdhcc --emit=ir %s | FileCheck %s

typedef int acc;
double j;

// CHECK-LABEL: local_target
// CHECK: md_hom({{.*}}(++, +))
void local(int n, int (*a)[8], int *rows) {
#pragma mdh (, +:acc) name(local_target)
  for (int i = 0; i < n; ++i) {
    int acc = 0;
    for (int k = 0; k < 8; ++k) acc += a[i][k];
    rows[i] = acc;
  }
}

// CHECK-LABEL: inner_counter
// CHECK: md_hom({{.*}}(+, ++))
void inner(int n, int (*a)[8], int *columns) {
  enum { Skip = 2 };
  typedef long Wide;
#pragma mdh (+:columns[(Wide)j + Skip], ) name(inner_counter)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < 8; ++j) columns[(Wide)j + Skip] += a[i][j];
}
