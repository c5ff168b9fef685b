// Nests that fit the device one by one are not fused into one that does not.
// RUN: mdhcc --kernel-opt=0 %s -o %t && export MDH_DEVICE=cuda
// RUN: env MDH_TRACE=/dev/stdout mdh-cuda-emulator %t | grep '"nests":\[[^]]*,'
// RUN: env MDH_DEVICE_MEMORY=250000 mdh-cuda-emulator %t
enum { N = 25000 };
static int a[N], b[N], c[N];

int main(void) {
  a[N - 1] = 4;
#pragma mdh region
  {
#pragma mdh
    for (int i = 0; i < N; ++i) b[i] = a[i] + 1;
#pragma mdh
    for (int i = 0; i < N; ++i) c[i] = b[i] * 2;
  }
  return c[N - 1] != 10;
}
