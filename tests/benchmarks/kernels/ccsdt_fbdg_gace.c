#include "kernels.h"

// The indices of t3 come from the two inputs in turn.
void ccsdt_fbdg_gace(int A, int B, int C, int D, int E, int F, int G, const float t2[F][B][D][G],
                     const float v2[G][A][C][E], float t3[A][B][C][D][E][F]) {
#pragma mdh ( ,,,,,, +:t3[a][b][c][d][e][f] )
  for (int a = 0; a < A; ++a)
    for (int b = 0; b < B; ++b)
      for (int c = 0; c < C; ++c)
        for (int d = 0; d < D; ++d)
          for (int e = 0; e < E; ++e)
            for (int f = 0; f < F; ++f)
              for (int g = 0; g < G; ++g)
                t3[a][b][c][d][e][f] += t2[f][b][d][g] * v2[g][a][c][e];
}
