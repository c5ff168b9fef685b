// Shows a refusal.
void heat(int steps, int n, float u[steps][n]) {
#pragma mdh ( , )
  for (int t = 1; t < steps; ++t)
    for (int i = 1; i < n; ++i)
      u[t][i] = u[t - 1][i - 1] / 2;
}
