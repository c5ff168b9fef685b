// RUN: rm -rf %t && mkdir %t && cd %t && export MDH_DEVICE=cpu MDH_ISA=baseline MDH_THREADS=2
// RUN: mdhcc --kernel-opt=0 -DSTEP=1 %s -o app
// DEFINE: %{tune} = mdh-tune --quiet --trials 1 --only NONE -o app.json -- ./app 2>&1

// The length of a loop that runs in order is no part of the sizes. The dearer call stands for both.
// RUN: %{tune} | FileCheck %s
// CHECK: warning: --only names no parameter
// CHECK: main_{{[0-9]+}} {{.*}} i=200 1 {{9[0-9]|100}}.{{[0-9]}}% 1
// CHECK: shares its entry with a dearer call

// An entry is not replaced by one for fewer threads, nor mended in silence.
// RUN: cp app.json before.json
// RUN: not env MDH_THREADS=1 %{tune} | grep 'its entry is for 2 threads'
// RUN: cmp app.json before.json
// RUN: sed -i 's/"i": 200/"q": 200/' app.json
// RUN: not %{tune} | grep "app.json:[0-9]*:9: the nest has no size 'q'"
// RUN: cp before.json app.json

// The warning names the nest that has changed, and ends with its next tuning though its sibling has none.
// RUN: mdhcc --kernel-opt=0 -DSTEP=2 --tuning=app.json %s -o app 2>&1 | FileCheck %s --check-prefix=STALE
// RUN: %{tune}
// RUN: mdhcc -fsyntax-only -DSTEP=2 --tuning=app.json %s 2>&1 | count 0
// RUN: grep -c '"hash"' app.json | grep -x 2
static float rows[200][4000], last[200];

int main(int words, char** unused) {
  if (words > 1) {
#pragma mdh
    for (int i = 0; i < 200; ++i) last[i] = 1;
  }
  for (int length = 1; length <= 4000; length += 3999) {
// STALE: again.c:[[@LINE+1]]:1: note: the nest is here
#pragma mdh
    for (int i = 0; i < 200; ++i) {
      float state = 0;
      for (int k = 0; k < length; ++k) state = state * 0.5f + rows[i][k] + STEP;
      last[i] = state;
    }
  }
}
