
// Repeats a block with `size` as each constant from 1 to `most`, which must expand to a plain number.
#define MDH_FOR_EACH_SIZE(size, most, block) MDH_PASTE(MDH_SIZES, most)(size, block)
#define MDH_SIZES1(size, block) { enum { size = 1 }; block; }
#define MDH_SIZES2(size, block) MDH_SIZES1(size, block) { enum { size = 2 }; block; }
#define MDH_SIZES3(size, block) MDH_SIZES2(size, block) { enum { size = 3 }; block; }
#define MDH_SIZES4(size, block) MDH_SIZES3(size, block) { enum { size = 4 }; block; }
#define MDH_SIZES5(size, block) MDH_SIZES4(size, block) { enum { size = 5 }; block; }
#define MDH_SIZES6(size, block) MDH_SIZES5(size, block) { enum { size = 6 }; block; }
#define MDH_SIZES7(size, block) MDH_SIZES6(size, block) { enum { size = 7 }; block; }
#define MDH_SIZES8(size, block) MDH_SIZES7(size, block) { enum { size = 8 }; block; }
#define MDH_SIZES9(size, block) MDH_SIZES8(size, block) { enum { size = 9 }; block; }
#define MDH_SIZES10(size, block) MDH_SIZES9(size, block) { enum { size = 10 }; block; }
#define MDH_SIZES11(size, block) MDH_SIZES10(size, block) { enum { size = 11 }; block; }
#define MDH_SIZES12(size, block) MDH_SIZES11(size, block) { enum { size = 12 }; block; }
#define MDH_SIZES13(size, block) MDH_SIZES12(size, block) { enum { size = 13 }; block; }
#define MDH_SIZES14(size, block) MDH_SIZES13(size, block) { enum { size = 14 }; block; }
#define MDH_SIZES15(size, block) MDH_SIZES14(size, block) { enum { size = 15 }; block; }
#define MDH_SIZES16(size, block) MDH_SIZES15(size, block) { enum { size = 16 }; block; }
#ifdef __clang__
#define MDH_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define MDH_ROLLED
#endif

// Lane l gets the value of lane l ^ distance.
#define MDH_XOR2(d, l) ((l) ^ (d)) % LANES, ((l + 1) ^ (d)) % LANES
#define MDH_XOR4(d, l) MDH_XOR2(d, l), MDH_XOR2(d, l + 2)
#define MDH_XOR8(d, l) MDH_XOR4(d, l), MDH_XOR4(d, l + 4)
#define MDH_XOR16(d, l) MDH_XOR8(d, l), MDH_XOR8(d, l + 8)
#define mdh_swap_lanes(x, distance) __builtin_shufflevector(x, x, MDH_PASTE(MDH_XOR, LANES)(distance, 0))

// Like mdh_load_some, but lanes from `count` on may be zero. Clang computes a comparison's mask anew inside a loop, and
// keeps that of an integer.
#if defined(MDH_X86_LANES) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define mdh_load_first(V, element, count) ({ \
    union { V lanes; mdh_int16 words; } mdh_u = {mdh_splat(V, 0)}; \
    if (sizeof(V) == 64 && sizeof(element) >= 4) \
      mdh_u.words = __builtin_ia32_loaddqusi512_mask( \
          MDH_ADDRESS(element), mdh_u.words, (1u << (count) * (sizeof(element) / 4)) - 1); \
    else \
      mdh_u.lanes = MDH_X86_LOAD_FIRST(V, element, count); \
    mdh_u.lanes; })
#else
#define mdh_load_first(V, element, count) MDH_IF_MASKABLE(V, MDH_X86_LOAD_FIRST, MDH_LOAD_SOME)(V, element, count)
#endif
#define MDH_X86_LOAD_FIRST(V, element, count) MDH_SAME_BITS(V, MDH_FOR(mdh_read_, V)( \
    MDH_ADDRESS(element), MDH_FIRST_LANES(V, count), MDH_TO_BITS(V, mdh_splat(V, 0))))

// The same index, but the compiler must start from it anew each time.
#if defined(__x86_64__) || defined(__aarch64__)
#define mdh_opaque(x) ({ index_t mdh_o = x; __asm__ __volatile__("" : "+r"(mdh_o)); mdh_o; })
#else
#define mdh_opaque(x) (x)
#endif
