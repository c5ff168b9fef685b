#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
#define MDH_NO_DOUBLE
#endif
#if defined(MDH_INDEX_BITS) && MDH_INDEX_BITS == 32
typedef int index_t;
#else
typedef long index_t;
#endif

#define MDH_INLINE static inline
#define MDH_KERNEL(name, items) __kernel __attribute__((reqd_work_group_size(items, 1, 1))) void name
#define MDH_UNROLL _Pragma("unroll")
#define MDH_INFINITY INFINITY
#define MDH_NAN NAN
#define mdh_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define mdh_global_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define mdh_atomic_add atomic_add
#define mdh_atomic_min atomic_min
#define mdh_atomic_max atomic_max
#define mdh_atomic_and atomic_and
#define mdh_atomic_or atomic_or
#define mdh_atomic_xor atomic_xor
#define mdh_bitcast(To, From, x) as_##To((From)(x))
#define mdh_popcount(T, x) popcount((T)(x))
#define mdh_clz(T, x) clz((T)(x))
#define mdh_ctz(T, x) popcount((T)(~(T)(x) & ((T)(x) - 1)))
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define mdh_prefetch(element) __builtin_prefetch((const void*)(size_t)&(element), 1)
#else
#define mdh_prefetch(element)
#endif
#define mdh_is_aligned(element, run) ((size_t)&(element) % ((run) * sizeof(element)) == 0)
#define mdh_copy_run(T, to, from, run) \
  MDH_UNROLL for (int mdh_l = 0; mdh_l < (run); ++mdh_l) (&(to))[mdh_l] = (&(from))[mdh_l]

// Vectors have LANES elements. A mask has all bits set in the lanes that are true.
#define MDH_VECTOR(T, name) typedef MDH_PASTE(T, LANES) name
#define mdh_lane(T, vector, lane) ((T*)&(vector))[lane]
#define mdh_splat(V, x) ((V)(x))
#define mdh_lane_numbers(V) ((V)(MDH_PASTE(MDH_FROM, LANES)(0)))
#ifdef MDH_NO_DOUBLE
#define mdh_divide_lanes(T, V, a, b) ((a) / (b))
#else // Doubles divide 32-bit integers exactly, and no instruction divides vectors of those.
#define mdh_divide_lanes(T, V, a, b) mdh_convert(T, V, mdh_convert(double, , a) / mdh_convert(double, , b))
#endif
#define mdh_convert(T, V, x) MDH_PASTE(convert_##T, LANES)(x)
#define mdh_reinterpret(T, V, x) MDH_PASTE(as_##T, LANES)(x)
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
// PoCL builds vload and vstore from pairs, and the arithmetic between them may then stay in pairs too.
#define mdh_load(V, element) ({ V mdh_loaded; __builtin_memcpy(&mdh_loaded, &(element), sizeof(V)); mdh_loaded; })
#define mdh_store(V, element, x) ({ V mdh_stored = x; __builtin_memcpy(&(element), &mdh_stored, sizeof(V)); (void)0; })
#else
#define mdh_load(V, element) MDH_PASTE(vload, LANES)(0, &(element))
#define mdh_store(V, element, x) MDH_PASTE(vstore, LANES)(x, 0, &(element))
#endif
#if defined(__clang__) && defined(__x86_64__)
// In pieces of 16 bytes, since malloc aligns no further.
#define mdh_stream(V, element, x, bypasses) do { \
    const union { V whole; long2 pieces[(sizeof(V) + 15) / 16]; } mdh_x = {x}; \
    if (!(bypasses) || sizeof(V) < 16 || (size_t)&(element) % 16 != 0) { mdh_store(V, element, mdh_x.whole); break; } \
    MDH_UNROLL for (int mdh_p = 0; mdh_p < (int)(sizeof(V) / 16); ++mdh_p) \
      __builtin_nontemporal_store(mdh_x.pieces[mdh_p], (__global long2*)&(element) + mdh_p); \
  } while (0)
#define mdh_stream_fence() __builtin_ia32_sfence()
#else
#define mdh_stream(V, element, x, bypasses) mdh_store(V, element, x)
#define mdh_stream_fence()
#endif
#define mdh_select(V, M, mask, a, b) ((mask) ? (a) : (b))
// Partial vectors, where the processor has no instructions for them.
#define MDH_SOME2(p, n, l) (p)[mdh_min(l, n)], (p)[mdh_min(l + 1, n)]
#define MDH_SOME4(p, n, l) MDH_SOME2(p, n, l), MDH_SOME2(p, n, l + 2)
#define MDH_SOME8(p, n, l) MDH_SOME4(p, n, l), MDH_SOME4(p, n, l + 4)
#define MDH_SOME16(p, n, l) MDH_SOME8(p, n, l), MDH_SOME8(p, n, l + 8)
#define MDH_LOAD_SOME(V, element, count) \
  ((count) == LANES ? mdh_load(V, element) : (V)(MDH_PASTE(MDH_SOME, LANES)(&(element), (count) - 1, 0)))
#define MDH_WHERE(p, m, l) (m).s##l ? (p)[0x##l] : 0
#define MDH_WHERE2(p, m) MDH_WHERE(p, m, 0), MDH_WHERE(p, m, 1)
#define MDH_WHERE4(p, m) MDH_WHERE2(p, m), MDH_WHERE(p, m, 2), MDH_WHERE(p, m, 3)
#define MDH_WHERE8(p, m) MDH_WHERE4(p, m), MDH_WHERE4(p + 4, (m).hi)
#define MDH_WHERE16(p, m) MDH_WHERE8(p, (m).lo), MDH_WHERE8(p + 8, (m).hi)
#define MDH_LOAD_WHERE(V, element, mask) \
  (mdh_all(mask) ? mdh_load(V, element) : (V)(MDH_PASTE(MDH_WHERE, LANES)(&(element), mask)))
#define MDH_STORE_SOME(T, V, element, x, count) do { \
    if ((count) == LANES) { mdh_store(V, element, x); break; } \
    const V mdh_x = x; \
    for (int mdh_l = 0; mdh_l < (count); ++mdh_l) (&(element))[mdh_l] = mdh_lane(T, mdh_x, mdh_l); \
  } while (0)
#define MDH_STORE_WHERE(T, M, V, element, x, mask) do { \
    if (mdh_all(mask)) { mdh_store(V, element, x); break; } \
    if (!mdh_any(mask)) break; \
    const V mdh_x = x; \
    MDH_UNROLL for (int mdh_l = 0; mdh_l < LANES; ++mdh_l) \
      if (mdh_lane(M, mask, mdh_l)) (&(element))[mdh_l] = mdh_lane(T, mdh_x, mdh_l); \
  } while (0)
#define mdh_any(mask) any(mask)
#define mdh_all(mask) all(mask)

// Every device can load and store halves, even without cl_khr_fp16.
#define MDH_HALVES(n) \
  MDH_INLINE float##n mdh_half_value##n(ushort##n bits) { return vload_half##n(0, (const half*)&bits); } \
  MDH_INLINE ushort##n mdh_half_bits##n(float##n x) { ushort##n bits; vstore_half##n##_rte(x, 0, (half*)&bits); return bits; }
MDH_HALVES() MDH_HALVES(2) MDH_HALVES(4) MDH_HALVES(8) MDH_HALVES(16)
#define mdh_half_value_lanes(bits) MDH_PASTE(mdh_half_value, LANES)(bits)
#define mdh_half_bits_lanes(x) MDH_PASTE(mdh_half_bits, LANES)(x)
#define mdh_round_to_odd_lanes(x) MDH_PASTE(mdh_round_to_odd, LANES)(x)
