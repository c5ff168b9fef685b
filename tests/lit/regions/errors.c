// RUN: mdhcc -fsyntax-only -fopenmp -Xclang -verify=placed -DPLACES %s
// RUN: mdhcc -fsyntax-only -Xclang -verify %s

#ifdef PLACES
#pragma mdh region // placed-error {{must stand directly before a block or a loop in a function}}
int global; // placed-note {{this follows the directive instead}}

void body(void)
#pragma mdh region // placed-error {{must stand directly before a block or a loop in a function}}
{} // placed-note {{this follows the directive instead}}

void places(int n, float *x) {
#pragma mdh region name(steps) // placed-error {{takes nothing more; remove 'name'}}
  {}
#pragma mdh region // placed-error {{must stand directly before a block or a loop}}
  x[0] = 1; // placed-note {{this follows the directive instead}}
#pragma mdh // placed-note {{the other directive is here}}
#pragma mdh region // placed-error {{this region lies inside a nest}}
  for (int i = 0; i < n; ++i) x[i] = 0;
#pragma mdh // placed-note {{the other directive is here}}
  for (int i = 0; i < n; ++i)
#pragma mdh region // placed-error {{this region lies inside a nest}}
  { x[i] = 0; }
#pragma omp parallel for
#pragma mdh region // placed-error {{belongs to an OpenMP directive too}}
  for (int i = 0; i < n; ++i) x[i] = 0;
}
#else
void contents(int n, float *x) {
#pragma mdh region // expected-note {{the region starts here}}
  {
#pragma STDC FP_CONTRACT OFF // expected-error {{a region cannot hold this pragma}}
    x[0] = x[1] * x[2] + 1;
  }
#pragma mdh region // expected-note {{the region starts here}}
  {
    void *target = &&done; // expected-error {{a region cannot hold a computed 'goto'}}
    goto *target;
  done:;
  }
  if (n > 3)
    goto inside; // expected-error {{this jumps into a region that declares the static variable 'calls'}}
#pragma mdh region // expected-note {{the region starts here}}
  {
    static int calls;
  inside:
    ++calls;
  }
}
#endif
