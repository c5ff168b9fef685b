#ifndef MDH_ISA
#define MDH_ISA baseline
#endif
#define MDH_KERNEL(name) MDH_HIDDEN void MDH_PASTE(name##_, MDH_ISA)
#ifdef __clang__
#define MDH_UNROLL _Pragma("unroll")
#else
#define MDH_UNROLL _Pragma("GCC unroll 64")
#endif
#define mdh_prefetch(element) __builtin_prefetch(&(element), 1)

// Vectors have LANES elements. A mask has all bits set in the lanes that are true.
#define MDH_VECTOR(T, name) typedef T name __attribute__((vector_size(sizeof(T) * LANES), aligned(1), may_alias))
#define mdh_lane(T, vector, lane) (vector)[lane]
#define mdh_splat(V, x) ((x) - (V){0})
#define mdh_convert(T, V, x) __builtin_convertvector(x, V)
#define mdh_reinterpret(T, V, x) ((V)(x))
#define mdh_load(V, element) (*(const V*)&(element))
#define mdh_store(V, element, x) (*(V*)&(element) = (x))
#define mdh_select(V, M, mask, a, b) ((V)(((mask) & (M)(a)) | (~(mask) & (M)(b))))
#define MDH_EACH_LANE(V, value) \
  ({ V mdh_r = {0}; MDH_UNROLL for (int mdh_l = 0; mdh_l < LANES; ++mdh_l) mdh_r[mdh_l] = value; mdh_r; })
#define mdh_map1(V, f, a) ({ const V mdh_a = a; MDH_EACH_LANE(V, f(mdh_a[mdh_l])); })
#define mdh_map2(V, f, a, b) \
  ({ const V mdh_a = a; const __auto_type mdh_b = b; MDH_EACH_LANE(V, f(mdh_a[mdh_l], mdh_b[mdh_l])); })
#ifdef __clang__ // Only fma has three operands.
#define mdh_map3(V, f, a, b, c) __builtin_elementwise_fma(a, b, c)
#else
#define mdh_map3(V, f, a, b, c) \
  ({ const V mdh_a = a, mdh_b = b, mdh_c = c; MDH_EACH_LANE(V, f(mdh_a[mdh_l], mdh_b[mdh_l], mdh_c[mdh_l])); })
#endif
// Lanes from `count` on repeat the last real one.
#define mdh_load_some(V, element, count) \
  ((count) == LANES ? mdh_load(V, element) : MDH_EACH_LANE(V, (&(element))[mdh_min(mdh_l, (count) - 1)]))
// A lane that is false writes to the stack, which costs less than a branch that cannot be predicted.
#define mdh_store_where(T, M, V, element, x, mask) do { \
    if (mdh_all(mask)) { mdh_store(V, element, x); break; } \
    if (!mdh_any(mask)) break; \
    T mdh_sink[LANES]; \
    MDH_UNROLL for (int mdh_l = 0; mdh_l < LANES; ++mdh_l) ((mask)[mdh_l] ? &(element) : mdh_sink)[mdh_l] = (x)[mdh_l]; \
  } while (0)
#ifdef __clang__
#define mdh_any(mask) (__builtin_reduce_or(mask) < 0)
#else
#define mdh_any(mask) \
  ({ const maskv mdh_m = mask; long mdh_bits = 0; \
     MDH_UNROLL for (int mdh_l = 0; mdh_l < LANES; ++mdh_l) mdh_bits |= mdh_m[mdh_l]; mdh_bits < 0; })
#endif
#define mdh_all(mask) (!mdh_any(~(mask)))
