// Measures the vector functions against the C library at a higher precision, and fails where one passes its bound.
// It is built with -DKERNELS='"FILE"', the output of --emit=cpu for a file that calls them all, and with -DLANES=N.
// Usage: sweep [POINTS | all] [FUNCTION]...   With `all`, a function of one float gets every float.
#define MDH_VARIANT 0
#include KERNELS

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Name, operands, and the bound in ulps. None is above that of OpenCL's full profile.
// clang-format off
#define FUNCTIONS(X) \
  X(sqrt, 1, 0) X(fabs, 1, 0) X(copysign, 2, 0) X(fmin, 2, 0) X(fmax, 2, 0) X(fdim, 2, 0) \
  X(floor, 1, 0) X(ceil, 1, 0) X(trunc, 1, 0) X(round, 1, 0) X(rint, 1, 0) \
  X(exp, 1, 3) X(exp2, 1, 3) X(expm1, 1, 3) X(sinh, 1, 4) X(cosh, 1, 4) X(tanh, 1, 5) \
  X(log, 1, 3) X(log2, 1, 3) X(log10, 1, 3) X(log1p, 1, 2) X(asinh, 1, 4) X(acosh, 1, 4) X(atanh, 1, 4) \
  X(pow, 2, 8) X(cbrt, 1, 1) X(hypot, 2, 2) X(erf, 1, 5) X(erfc, 1, 12) \
  X(sin, 1, 3) X(cos, 1, 3) X(tan, 1, 5) X(asin, 1, 4) X(acos, 1, 4) X(atan, 1, 3) X(atan2, 2, 4)
// clang-format on

MDH_VECTOR(float, floatv);
MDH_VECTOR(double, doublev);

typedef struct {
  const char* name;
  int operands, digits;
  double bound;
  void (*compute)(const double* x, const double* y, double* result);
  long double (*exact)(double x, double y);
} Function;

#define CALL1(V, T, f, x, y) mdh_math1(V, T, f, x)
#define CALL2(V, T, f, x, y) mdh_math2(V, T, f, x, y)
#define OPERANDS1 (x)
#define OPERANDS2 (x, y)
#define DEFINE_FOR(T, f, operands, precise)                                                                            \
  static void compute_##T##_##f(const double* x, MDH_UNUSED const double* y, double* result) {                         \
    const T##v value = CALL##operands(T##v, T, f, __builtin_convertvector(*(const doublev*)x, T##v),                   \
                                      __builtin_convertvector(*(const doublev*)y, T##v));                              \
    *(doublev*)result = __builtin_convertvector(value, doublev);                                                       \
  }                                                                                                                    \
  static long double exact_##T##_##f(double x, MDH_UNUSED double y) { return precise OPERANDS##operands; }
#define DEFINE(f, operands, bound) DEFINE_FOR(float, f, operands, f) DEFINE_FOR(double, f, operands, f##l)
FUNCTIONS(DEFINE)
#define LIST(f, operands, bound)                                                                                       \
  {#f, operands, FLT_MANT_DIG, bound, compute_float_##f, exact_float_##f},                                             \
      {#f, operands, DBL_MANT_DIG, bound, compute_double_##f, exact_double_##f},
static const Function functions[] = {FUNCTIONS(LIST)};

typedef struct {
  const Function* function;
  double x[LANES], y[LANES];
  int isExact[LANES], waiting, failures, checksNeighbours;
  double worst, worstX, worstY;
} Sweep;

static int isFloat(const Function* function) { return function->digits == FLT_MANT_DIG; }
static int is(const Function* function, const char* name) { return strcmp(function->name, name) == 0; }
static double narrowed(const Function* function, long double x) { return isFloat(function) ? (float)x : (double)x; }
static int isSame(double a, double b) { return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b); }

static double ulpsOff(const Function* function, double got, long double exact) {
  const double nearest = narrowed(function, exact);
  if (isnan(got) || isnan(nearest) || isinf(exact) || exact == 0 || (isinf(got) && isinf(nearest)))
    return isSame(got, nearest) ? 0 : INFINITY;
  if (!signbit(got) != !signbit(nearest))
    return INFINITY;
  const int least = isFloat(function) ? FLT_MIN_EXP : DBL_MIN_EXP, most = isFloat(function) ? FLT_MAX_EXP : DBL_MAX_EXP;
  int exponent = least;
  if (nearest != 0)
    frexp(isFloat(function) ? (double)exact : isinf(nearest) ? DBL_MAX : nearest, &exponent);
  const long double error = fabsl((isinf(got) ? copysignl(ldexpl(1, most), got) : got) - exact);
  const int scale = function->digits - (exponent < least ? least : exponent);
  return isFloat(function) ? ldexp((double)error, scale) : (double)ldexpl(error, scale);
}

static void fail(Sweep* sweep, int lane, double got, const char* why) {
  if (sweep->failures++ < 3)
    printf("FAILED: %s(%a, %a) with %d digits gives %a, %s; it is %La\n", sweep->function->name, sweep->x[lane],
           sweep->y[lane], sweep->function->digits, got, why, sweep->function->exact(sweep->x[lane], sweep->y[lane]));
}

static double alone(const Sweep* sweep, int lane) {
  double x[LANES], y[LANES], result[LANES];
  for (int at = 0; at < LANES; ++at) {
    x[at] = sweep->x[lane];
    y[at] = sweep->y[lane];
  }
  sweep->function->compute(x, y, result);
  return result[0];
}

static void check(Sweep* sweep) {
  const Function* function = sweep->function;
  double result[LANES];
  function->compute(sweep->x, sweep->y, result);
  for (int lane = 0; lane < sweep->waiting; ++lane) {
    const double x = sweep->x[lane], y = sweep->y[lane], got = result[lane];
    if (x == 0 && y == 0 && got == 0 && (is(function, "fmin") || is(function, "fmax")))
      continue; // Either zero will do.
    const long double exact = function->exact(x, y);
    const double error = ulpsOff(function, got, exact);
    if (error > sweep->worst) {
      sweep->worst = error;
      sweep->worstX = x;
      sweep->worstY = y;
    }
    if (error > (function->bound > 0 ? function->bound : 0.5))
      fail(sweep, lane, got, "beyond the bound");
    if (sweep->isExact[lane] && !isSame(got, narrowed(function, exact)))
      fail(sweep, lane, got, "not the exact result");
    if (fabs(got) > 1 && (is(function, "sin") || is(function, "cos") || is(function, "tanh") || is(function, "erf")))
      fail(sweep, lane, got, "outside its range");
    if (sweep->checksNeighbours && !isSame(got, alone(sweep, lane)))
      fail(sweep, lane, got, "but not beside other neighbours");
  }
  sweep->waiting = 0;
}

static void add(Sweep* sweep, double x, double y, int isExact) {
  sweep->x[sweep->waiting] = narrowed(sweep->function, x);
  sweep->y[sweep->waiting] = narrowed(sweep->function, y);
  sweep->isExact[sweep->waiting] = isExact;
  if (++sweep->waiting == LANES)
    check(sweep);
}

static void addSpecialPoints(Sweep* sweep) {
  const double sizes[] = {0,       1,       INFINITY, NAN,           0.5,           1.5,          2,
                          2.5,     3,       0.75,     0.5 - 0x1p-25, 0.5 - 0x1p-54, 0x1p23 + 1,   0x1p52 + 1,
                          FLT_MIN, FLT_MAX, DBL_MIN,  DBL_MAX,       FLT_TRUE_MIN,  DBL_TRUE_MIN, 0x1p23 - 0.5};
  const int count = 2 * sizeof sizes / sizeof *sizes;
  for (int i = 0; i < count; ++i)
    for (int j = 0; j < (sweep->function->operands == 2 ? count : 1); ++j)
      add(sweep, i % 2 ? -sizes[i / 2] : sizes[i / 2], j % 2 ? -sizes[j / 2] : sizes[j / 2], i < 2);
  // Without FMA, the two parts of log2 and log10 cancel worst here.
  add(sweep, 0x1.7ff41ap-1, 1, 0);
  add(sweep, 0x1.7fffc8p-1, 1, 0);
  add(sweep, 0x1.7ff46cp-1, 1, 0);
}

// Programs truncate such results to integers.
static void addExactPoints(Sweep* sweep) {
  const Function* function = sweep->function;
  const double limit = ldexp(1, function->digits);
  for (int n = isFloat(function) ? -149 : -1074; n < (isFloat(function) ? 128 : 1024); ++n) {
    if (is(function, "exp2") || is(function, "log2"))
      add(sweep, is(function, "exp2") ? n : ldexp(1, n), 0, 1);
    if (is(function, "pow"))
      add(sweep, 2, n, 1);
  }
  for (double power = 1; is(function, "log10") && power < limit; power *= 10)
    add(sweep, power, 0, 1);
  for (int root = 1; is(function, "cbrt") && root < 256; ++root)
    add(sweep, root * root * root, 0, 1);
  for (int base = 2; is(function, "pow") && base < 1000; ++base) {
    add(sweep, base * base, 0.5, 1);
    for (double n = 1, power = base; power < limit; ++n, power *= base)
      add(sweep, base % 3 ? base : -base, n, 1);
  }
}

static ulong randomBits(void) {
  static ulong state = 1;
  state = state * 6364136223846793005ul + 1442695040888963407ul;
  return state ^ state >> 32;
}

static double within(double size) { return size * 0x1p-63 * (double)(long)randomBits(); }

static double randomOperand(const Function* function) {
  const double overflow = isFloat(function) ? log(FLT_MAX) : log(DBL_MAX);
  switch (randomBits() % 8) {
  case 0: { // A signalling NaN is no part of the promise.
    const double x =
        isFloat(function) ? mdh_bitcast(float, uint, (uint)randomBits()) : mdh_bitcast(double, ulong, randomBits());
    return isnan(x) ? NAN : x;
  }
  case 1:
    return within(1.7 * overflow);
  case 2:
    return 1 + within(exp2(-fabs(within(function->digits))));
  case 3:
    return rint(within(exp2(fabs(within(function->digits))))) * M_PI_2;
  case 4:
    return within(exp2(within(function->digits)));
  case 5:
    return within(30);
  default:
    return within(3);
  }
}

static void addRandomPoints(Sweep* sweep, long points) {
  const Function* function = sweep->function;
  for (long at = 0; at < points; ++at) {
    const double x = randomOperand(function);
    if (is(function, "pow") && at % 2) // Results from the whole range.
      add(sweep, fabs(x), within(isFloat(function) ? 105 : 746) / log(fabs(x)), 0);
    else
      add(sweep, x, function->operands == 2 ? randomOperand(function) : 0, 0);
  }
}

static int isWanted(const Function* function, int count, char** names) {
  for (int at = 0; at < count; ++at)
    if (is(function, names[at]))
      return 1;
  return count <= 0;
}

static __attribute__((noinline)) int run(int argc, char** argv) {
  const int takesAll = argc > 1 && strcmp(argv[1], "all") == 0;
  const long points = argc < 2 ? 3000 : takesAll ? 10000000 : atol(argv[1]);
  int failures = points <= 0;
  for (const Function* function = functions; function < functions + sizeof functions / sizeof *functions; ++function) {
    if (!isWanted(function, argc - 2, argv + 2))
      continue;
    Sweep sweep = {.function = function, .checksNeighbours = 1};
    addSpecialPoints(&sweep);
    addExactPoints(&sweep);
    addRandomPoints(&sweep, points);
    check(&sweep);
    sweep.checksNeighbours = 0;
    for (ulong bits = 0; takesAll && isFloat(function) && function->operands == 1 && bits >> 32 == 0; ++bits)
      add(&sweep, mdh_bitcast(float, uint, (uint)bits), 0, 0);
    printf("%-8s %-6s %5.2f ulp at %a, %a\n", function->name, isFloat(function) ? "float" : "double", sweep.worst,
           sweep.worstX, sweep.worstY);
    failures += sweep.failures;
  }
  return failures > 0;
}

int main(int argc, char** argv) {
#ifdef __AVX2__
  if (!(MDH_VECTOR_BYTES == 64 ? __builtin_cpu_supports("avx512dq") : __builtin_cpu_supports("avx2")))
    return puts("This processor lacks the instructions.") < 0;
#endif
  return run(argc, argv);
}
