// A whole program around one tiny nest.
int main(int argc, char** argv) {
  const int n = 15 + argc; // Unknown to the compiler.
  float a[n], b[n], c[n];
  for (int i = 0; i < n; ++i) {
    a[i] = (float)i;
    b[i] = (float)(n - i);
  }
#pragma mdh
  for (int i = 0; i < n; ++i)
    c[i] = a[i] + b[i];
  int wrong = 0;
  for (int i = 0; i < n; ++i)
    wrong |= c[i] != (float)n;
  return wrong;
}
