#include "kernels.h"

// The contracted index is the fastest of both inputs.
void ccsdt_dbcg_feag(int A, int B, int C, int D, int E, int F, int G, const float t2[D][B][C][G],
                     const float v2[F][E][A][G], float t3[A][B][C][D][E][F]) {
#pragma mdh ( ,,,,,, +:t3[a][b][c][d][e][f] )
  for (int a = 0; a < A; ++a)
    for (int b = 0; b < B; ++b)
      for (int c = 0; c < C; ++c)
        for (int d = 0; d < D; ++d)
          for (int e = 0; e < E; ++e)
            for (int f = 0; f < F; ++f)
              for (int g = 0; g < G; ++g)
                t3[a][b][c][d][e][f] += t2[d][b][c][g] * v2[f][e][a][g];
}
