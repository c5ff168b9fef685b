#include "kernels.h"

// The fastest index of t3 comes from t2.
void ccsdt_gfab_degc(int A, int B, int C, int D, int E, int F, int G, const float t2[G][F][A][B],
                     const float v2[D][E][G][C], float t3[A][B][C][D][E][F]) {
#pragma mdh ( ,,,,,, +:t3[a][b][c][d][e][f] )
  for (int a = 0; a < A; ++a)
    for (int b = 0; b < B; ++b)
      for (int c = 0; c < C; ++c)
        for (int d = 0; d < D; ++d)
          for (int e = 0; e < E; ++e)
            for (int f = 0; f < F; ++f)
              for (int g = 0; g < G; ++g)
                t3[a][b][c][d][e][f] += t2[g][f][a][b] * v2[d][e][g][c];
}
