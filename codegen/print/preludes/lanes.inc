
#define MDH_FROM2(first) first, first + 1
#define MDH_FROM4(first) MDH_FROM2(first), MDH_FROM2(first + 2)
#define MDH_FROM8(first) MDH_FROM4(first), MDH_FROM4(first + 4)
#define MDH_FROM16(first) MDH_FROM8(first), MDH_FROM8(first + 8)
// Lanes from `count` on repeat the last real one.
#define mdh_load_some(V, element, count) MDH_IF_MASKABLE(V, MDH_X86_LOAD_SOME, MDH_LOAD_SOME)(V, element, count)
// A lane that is false touches no memory. Loaded, it is zero.
#define mdh_load_where(V, element, mask) MDH_IF_MASKABLE(V, MDH_X86_LOAD_WHERE, MDH_LOAD_WHERE)(V, element, mask)
#define mdh_store_where(T, M, V, element, x, mask) \
  MDH_IF_MASKABLE(V, MDH_X86_STORE_WHERE, MDH_STORE_WHERE)(T, M, V, element, x, mask)
// Lane l takes lane (first + step * l) / repeats of a followed by b, counted round and round.
#define mdh_permute(U, a, b, first, step, repeats) MDH_SHUFFLE(U, a, b, MDH_PASTE(MDH_SOURCES, LANES), first, step, repeats)
#define MDH_SOURCE(l, f, s, r) (((f) + (s) * (l)) / (r) % (2 * LANES))
#define MDH_SOURCES2(l, f, s, r) MDH_SOURCE(l, f, s, r), MDH_SOURCE(l + 1, f, s, r)
#define MDH_SOURCES4(l, f, s, r) MDH_SOURCES2(l, f, s, r), MDH_SOURCES2(l + 2, f, s, r)
#define MDH_SOURCES8(l, f, s, r) MDH_SOURCES4(l, f, s, r), MDH_SOURCES4(l + 4, f, s, r)
#define MDH_SOURCES16(l, f, s, r) MDH_SOURCES8(l, f, s, r), MDH_SOURCES8(l + 8, f, s, r)
#if defined(__clang__) || !defined(__OPENCL_C_VERSION__)
#define MDH_SHUFFLE(U, a, b, sources, f, s, r) __builtin_shufflevector(a, b, sources(0, f, s, r))
#else
#define MDH_SHUFFLE(U, a, b, sources, f, s, r) shuffle2(a, b, (MDH_PASTE(U, LANES))(sources(0, f, s, r)))
#endif

// Where a loop ends with an unrolled one, Clang would merge the two back edges and lose the pragma.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define mdh_end_trip() __asm__ __volatile__("")
#else
#define mdh_end_trip()
#endif
