// Tensor cores, from sm_80 on.
#ifndef MDH_CUDA_EMULATOR // It reads the instructions' names.
#define MDH_DYNAMIC_SHARED(name) extern __shared__ __align__(128) uchar name[]
#define MDH_SHARED_ADDRESS(pointer) "r"((uint)__cvta_generic_to_shared(pointer))
#define MDH_PTX(instruction) asm volatile(instruction ";" ::: "memory")
#define MDH_PTX_WAIT(instruction, count) asm volatile(instruction " %0;" ::"n"(count) : "memory")
#define MDH_PTX_COPY(instruction, to, from, size, sourceBytes) \
  asm volatile(instruction " [%0], [%1], %2, %3;" ::MDH_SHARED_ADDRESS(to), "l"(from), "n"(size), "r"(sourceBytes) : "memory")
#define MDH_PTX_CONVERT(instruction, bits, value) asm(instruction " %0, %1;" : "=r"(bits) : "f"(value))
#define MDH_PTX_LDMATRIX_4(instruction, to, address) \
  asm volatile(instruction " {%0, %1, %2, %3}, [%4];" \
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : MDH_SHARED_ADDRESS(address) : "memory")
#define MDH_PTX_MMA_442(instruction, constraint, d, a, b) \
  asm volatile(instruction " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+" constraint(d[0]), "+" constraint(d[1]), "+" constraint(d[2]), "+" constraint(d[3]) \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
#define MDH_PTX_MMA_421(instruction, d, a, b) \
  asm volatile(instruction " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};" \
               : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3]) : "d"(a[0]), "d"(a[1]), "d"(b[0]))
#define MDH_PTX_MMA_211(instruction, d, a, b) \
  asm volatile(instruction " {%0, %1}, {%2}, {%3}, {%0, %1};" : "+d"((d)[0]), "+d"((d)[1]) : "d"((a)[0]), "d"((b)[0]))
#endif
#define MDH_ROLLED _Pragma("unroll 1")
#define mdh_opaque(x) (x)

// Only a whole chunk may pass by the first cache.
template <int bytes> MDH_INLINE void mdh_copy_bytes(void* to, const void* from, bool isRead) {
  if constexpr (bytes == 16) MDH_PTX_COPY("cp.async.cg.shared.global", to, from, bytes, isRead ? bytes : 0);
  else MDH_PTX_COPY("cp.async.ca.shared.global", to, from, bytes, isRead ? bytes : 0);
}
#define mdh_copy_async(to, from, bytes, isRead) mdh_copy_bytes<bytes>(&(to), &(from), isRead)
#define mdh_commit_copies() MDH_PTX("cp.async.commit_group")
#define mdh_await_copies(batches) MDH_PTX_WAIT("cp.async.wait_group", batches)

MDH_INLINE void mdh_load_rows(uint* to, const void* row, bool transposes) {
  if (transposes) MDH_PTX_LDMATRIX_4("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16", to, row);
  else MDH_PTX_LDMATRIX_4("ldmatrix.sync.aligned.m8n8.x4.shared.b16", to, row);
}
#define mdh_load_matrices(to, row, transposes) mdh_load_rows(&(to), &(row), transposes)
#define mdh_pick_bytes __byte_perm
// The largest floats would round to infinity. The instructions ignore their last bits.
MDH_INLINE uint mdh_tf32_bits(float x) {
  uint bits;
  MDH_PTX_CONVERT("cvt.rna.tf32.f32", bits, x);
  return fabsf(x) >= 0x1.ffep127f ? __float_as_uint(x) : bits;
}

// 16 x 8 results. An item has two neighbours in one row, and the two that lie eight rows below them.
#define MDH_MULTIPLY(name, Sum, Fragment, instructions) \
  template <class T> MDH_INLINE void mdh_multiply_##name(T& d0, T& d1, T& d2, T& d3, const Fragment& left, const Fragment& right) { \
    Sum d[4] = {(Sum)d0, (Sum)d1, (Sum)d2, (Sum)d3}; \
    const Fragment *const a = &left, *const b = &right; \
    instructions; \
    d0 = d[0], d1 = d[1], d2 = d[2], d3 = d[3]; \
  }
MDH_MULTIPLY(f16_f16, float, uint, MDH_PTX_MMA_442("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", "f", d, a, b))
MDH_MULTIPLY(bf16_bf16, float, uint, MDH_PTX_MMA_442("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", "f", d, a, b))
MDH_MULTIPLY(tf32_tf32, float, uint, MDH_PTX_MMA_442("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", "f", d, a, b))
MDH_MULTIPLY(s8_s8, int, uint, MDH_PTX_MMA_442("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", "r", d, a, b))
MDH_MULTIPLY(s8_u8, int, uint, MDH_PTX_MMA_442("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32", "r", d, a, b))
MDH_MULTIPLY(u8_s8, int, uint, MDH_PTX_MMA_442("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32", "r", d, a, b))
MDH_MULTIPLY(u8_u8, int, uint, MDH_PTX_MMA_442("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32", "r", d, a, b))
#if __CUDA_ARCH__ >= 900
MDH_MULTIPLY(f64_f64, double, double, MDH_PTX_MMA_421("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64", d, a, b))
#else
MDH_MULTIPLY(f64_f64, double, double, MDH_PTX_MMA_211("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", d, a, b);
             MDH_PTX_MMA_211("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", d + 2, a + 1, b))
#endif
