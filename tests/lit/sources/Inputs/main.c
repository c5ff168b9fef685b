/* Größen und Namen, wie man sie außerhalb von ASCII schreibt. */
#include <stdio.h>

struct Größe {
  int länge;
  float* werte;
};
static int 倍(int é) { return 2 * é; }
static const int таблица[3] = {1, 2, 3};
static float données[64], résultat[8];

int main(void) {
  struct Größe maß = {7, données};
  int ι, κ, où = 0;
  float σ = 0, größte = 0;
  for (ι = 0; ι < 64; ++ι)
    données[ι] = (float)(ι % 13);
  # pragma /* Zeilen */ mdh (, /* Spalten,
    summiert */ +:résultat[ι]) \
    na\
me(größe_名前) // Schluß
  for (ι = 0; ι < 8; ++ι)
    for (κ = 0; κ < maß.länge; ++κ)
      résultat[ι] += maß.werte[ι * 8 + κ] * (float)倍(таблица[κ % 3]);
#pragma mdh (+:\u03c3; max:größte)
  for (ι = 0; ι < 8; ++ι) {
    float é = données[ι], è = résultat[ι], e = 1;
    σ += é + è + e;
    if (è > größte) {
      größte = è;
      où = ι;
    }
  }
  printf("%g %g %d\n", σ, größte, où);
  return 0;
}
