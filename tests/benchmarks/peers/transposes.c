// A contraction as transposes and a library's matrix products. Every call transposes anew; buffers and tables stay.
//
// "Right" is the input that holds f. The last indices of t3 that all come from it are the columns of a slice, those
// before them that all come from the left are its rows, and the rest number the slices.
#include "driver.h"
#include "peers/peers.h"

#include <string.h>

enum { RESULT_RANK = 6, G = 6 };

typedef struct {
  const char* indices;
  const float* data;
  long count;    // Of the values that its indices besides g take together.
  long* offsets; // Of each such value in `data`, in the order of t3.
  long pitchOfG;
  float* packed;
} Factor;

typedef struct {
  Factor left, right;
  int rows, columns, depth;
  long sliceCount;
  long *firstRows, *firstColumns; // Of each slice, among all `count` values of the left and of the right.
} Plan;

static void* zeros(size_t count, size_t bytes) {
  void* data = aligned_alloc(64, (count * bytes + 63) / 64 * 64);
  if (!data)
    fail("no memory for %zu elements", count);
  return memset(data, 0, count * bytes);
}

static bool holds(const Factor* factor, int index) { return strchr(factor->indices, 'a' + index) != NULL; }

static long pitchOf(const Contraction* x, const Factor* factor, int index) {
  long pitch = 1;
  for (const char* later = strchr(factor->indices, 'a' + index) + 1; *later; ++later)
    pitch *= x->extents[*later - 'a'];
  return pitch;
}

static Factor planFactor(const Contraction* x, const char* indices, const float* data) {
  Factor factor = {indices, data, 1};
  for (int index = 0; index < RESULT_RANK; ++index)
    factor.count *= holds(&factor, index) ? x->extents[index] : 1;
  factor.offsets = zeros(factor.count, sizeof(long));
  for (long value = 0; value < factor.count; ++value)
    for (long index = RESULT_RANK - 1, rest = value; index >= 0; --index)
      if (holds(&factor, index)) {
        factor.offsets[value] += rest % x->extents[index] * pitchOf(x, &factor, index);
        rest /= x->extents[index];
      }
  factor.pitchOfG = pitchOf(x, &factor, G);
  factor.packed = zeros(factor.count * x->extents[G], sizeof(float));
  return factor;
}

static Plan makePlan(const Contraction* x) {
  const Factor t2 = planFactor(x, x->indicesOfT2, x->t2), v2 = planFactor(x, x->indicesOfV2, x->v2);
  const bool endsInV2 = holds(&v2, RESULT_RANK - 1);
  Plan plan = {endsInV2 ? t2 : v2, endsInV2 ? v2 : t2, 1, 1, x->extents[G]};
  int lastOuter = RESULT_RANK - 1;
  while (holds(&plan.right, lastOuter))
    plan.columns *= x->extents[lastOuter--];
  while (lastOuter >= 0 && holds(&plan.left, lastOuter))
    plan.rows *= x->extents[lastOuter--];

  plan.sliceCount = plan.left.count / plan.rows * (plan.right.count / plan.columns);
  plan.firstRows = zeros(plan.sliceCount, sizeof(long));
  plan.firstColumns = zeros(plan.sliceCount, sizeof(long));
  for (long slice = 0; slice < plan.sliceCount; ++slice) {
    long rest = slice, pitches[] = {plan.rows, plan.columns};
    for (int index = lastOuter; index >= 0; rest /= x->extents[index--]) {
      const bool isRight = holds(&plan.right, index);
      (isRight ? plan.firstColumns : plan.firstRows)[slice] += rest % x->extents[index] * pitches[isRight];
      pitches[isRight] *= x->extents[index];
    }
  }
  return plan;
}

// Packs the left as [all rows][g], and the right as strips of [g][width].
static void transposeInputs(const Plan* plan, long width) {
  const Factor *left = &plan->left, *right = &plan->right;
#pragma omp parallel
  {
#pragma omp for nowait
    for (long row = 0; row < left->count; ++row)
      for (long g = 0; g < plan->depth; ++g)
        left->packed[row * plan->depth + g] = left->data[left->offsets[row] + g * left->pitchOfG];
#pragma omp for collapse(2)
    for (long first = 0; first < right->count; first += width)
      for (long g = 0; g < plan->depth; ++g)
        for (long i = 0; i < width; ++i)
          right->packed[first * plan->depth + g * width + i] =
              right->data[right->offsets[first + i] + g * right->pitchOfG];
  }
}

static const Plan* planOf(const Contraction* x) {
  static Plan plan;
  if (!plan.sliceCount)
    plan = makePlan(x);
  return &plan;
}

void contractInOneProduct(const Contraction* x, void multiply(const Product*)) {
  const Plan* plan = planOf(x);
  const int rows = plan->left.count, columns = plan->right.count;
  static float* product; // Zero between calls.
  if (!product)
    product = zeros((size_t)rows * columns, sizeof(float));
  transposeInputs(plan, columns);
  multiply(&(Product){1, rows, columns, plan->depth, false, false, plan->left.packed, plan->right.packed, product});
#pragma omp parallel for
  for (long slice = 0; slice < plan->sliceCount; ++slice)
    for (long row = 0; row < plan->rows; ++row) {
      float* from = product + (plan->firstRows[slice] + row) * columns + plan->firstColumns[slice];
      float* to = x->t3 + (slice * plan->rows + row) * plan->columns;
#pragma omp simd
      for (int i = 0; i < plan->columns; ++i) {
        to[i] += from[i];
        from[i] = 0;
      }
    }
}

static Product sliceOf(const Contraction* x, const Plan* plan, long slice) {
  const float* left = plan->left.packed + plan->firstRows[slice] * plan->depth;
  const float* right = plan->right.packed + plan->firstColumns[slice] * plan->depth;
  float* result = x->t3 + slice * plan->rows * plan->columns;
  return (Product){1, plan->rows, plan->columns, plan->depth, false, false, left, right, result};
}

void contractInSlices(const Contraction* x, void multiply(const Product*)) {
  const Plan* plan = planOf(x);
  transposeInputs(plan, plan->columns);
  const Product first = sliceOf(x, plan, 0);
  multiply(&first); // Alone, because an entry point sets itself up in its first call.
#pragma omp parallel for
  for (long slice = 1; slice < plan->sliceCount; ++slice) {
    const Product product = sliceOf(x, plan, slice);
    multiply(&product);
  }
}
