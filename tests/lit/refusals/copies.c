// Copies and fills of whole objects hide nothing from the analysis.
// RUN: mdhcc -fsyntax-only -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <string.h>

struct Tagged {
  union {
    int i;
    float f;
  } value;
};
struct Node {
  struct Tagged tagged;
};

void throughUnion(int n, struct Node* p) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
    struct Tagged copy = p[i].tagged; // expected-error {{depend on each other through 'p'}}
    p[i + 1].tagged.value = copy.value;
  }
}

struct View {
  int size;
  int* data;
};

void clearedPointer(int n, int* a, int* out) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
    struct View view = {1};
    if (i & 1)
      view.data = a;
    out[i] = view.data ? *view.data : 2; // expected-error {{cannot tell which array}}
  }
}

void truncatedSize(int n, int m, int* out) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    memset(out + i * 80, 0, (short)(m * 4)); // expected-error {{memset}}
}
