typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef long index_t;
#define bool _Bool
_Static_assert(sizeof(int) == 4 && sizeof(long) == 8 && sizeof(void*) == 8, "mdh needs a 64-bit target");

#define MDH_INLINE static inline __attribute__((always_inline, unused))
#define MDH_HIDDEN __attribute__((visibility("hidden")))
#define MDH_UNUSED __attribute__((unused))
#define MDH_INFINITY __builtin_inff()
#define MDH_NAN __builtin_nanf("")
#define mdh_bitcast(To, From, x) ((union { From from; To to; }){x}.to)
#define mdh_popcount(T, x) ((T)__builtin_popcountl(x))
#define mdh_clz(T, x) ((T)(__builtin_clzl(x) - (64 - 8 * sizeof(T))))
#define mdh_ctz(T, x) ((T)__builtin_ctzl(x))
