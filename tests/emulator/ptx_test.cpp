// The instructions for tensor cores, and dynamic shared memory.
#include "tests/emulator/harness.h"

namespace mdh::emulator {
namespace {

/// It ends with `#line`, so that the body of a probe still starts in line 2.
const std::string macros = R"(
#define F16 "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
#define LOAD "ldmatrix.sync.aligned.m8n8.x4.shared.b16"
#define LOAD_TRANSPOSED "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16"
#define COPY(to, from, size, bytes) MDH_PTX_COPY("cp.async.ca.shared.global", to, from, size, bytes)
#define COMMIT MDH_PTX("cp.async.commit_group")
#define WAIT(groups) MDH_PTX_WAIT("cp.async.wait_group", groups)
#define REGISTERS float d[4] = {}; unsigned a[4] = {}, b[2] = {}; double wide[4] = {}
#define SHARED __shared__ __align__(128) int s[512]
#line 1
)";

std::vector<int> runPtx(const std::string& body, unsigned threads = 32, const char* architecture = "-arch=compute_80") {
  enterContext();
  const Built built = build(macros + probe(body), architecture);
  EXPECT_EQ(built.status, 0) << built.log;
  return launch(load(built.ptx), 1, threads);
}

/// `setting` defines the sizes M and K, the types A, B, Sum and Register, `encode`, and MULTIPLY. The fragments are
/// cut by registers, not by the formulas for elements that the emulator uses.
void expectPlainProduct(const std::string& setting) {
  const std::string body = setting + R"(
    A left[M][K];
    B right[8][K];
    const auto l = [&](int i, int k) { return (i * 37 + k * k * 11 + i * k + t / 32) % 251 - (A(-1) < 0 || sizeof(A) > 1) * 125; };
    const auto r = [&](int k, int j) { return (j * j * 29 + k * 53 + j * k) % 241 - (B(-1) < 0 || sizeof(B) > 1) * 120; };
    for (int k = 0; k < K; ++k) {
      for (int i = 0; i < M; ++i) left[i][k] = encode(l(i, k));
      for (int j = 0; j < 8; ++j) right[j][k] = encode(r(k, j));
    }
    const int row = t % 32 / 4, part = t % 4, parts = sizeof left[0] / sizeof(Register);
    Register a[4], b[2];
    Sum d[4];
    for (int half = 0; half < parts / 4; ++half) {
      for (int i = 0; i < M / 8; ++i) a[half * 2 + i] = ((Register*)left[row + 8 * i])[4 * half + part];
      b[half] = ((Register*)right[row])[4 * half + part];
    }
    for (int e = 0; e < M / 4; ++e) d[e] = t + e;
    MULTIPLY;
    x[t] = 0;
    for (int e = 0; e < M / 4; ++e) {
      int sum = t + e;
      for (int k = 0; k < K; ++k) sum += l(row + e / 2 * 8, k) * r(k, 2 * part + e % 2);
      x[t] += d[e] != sum;
    })";
  EXPECT_EQ(runPtx(body, 64, "-arch=sm_90"), std::vector(64, 0)) << setting;
}

std::string floats(const std::string& shape, const std::string& type) {
  return "using Sum = float; using Register = unsigned; using B = A;\n#define MULTIPLY "
         "MDH_PTX_MMA_442(\"mma.sync.aligned." +
         shape + ".row.col.f32." + type + "." + type + ".f32\", \"f\", d, a, b)\n";
}

TEST(Mma, Halves) {
  const std::string sizes = "constexpr int M = 16, K = 16; using A = unsigned short;";
  expectPlainProduct(sizes + "const auto encode = mdh_half_bits;" + floats("m16n8k16", "f16"));
  expectPlainProduct(sizes + "const auto encode = [](float v) { return __float_as_uint(v) >> 16; };" +
                     floats("m16n8k16", "bf16"));
}

TEST(Mma, Tf32IgnoresTheLowBits) {
  expectPlainProduct("constexpr int M = 16, K = 8; using A = unsigned;"
                     "const auto encode = [](float v) { return v == 0 ? 0 : __float_as_uint(v) | 0x1fff; };" +
                     floats("m16n8k8", "tf32"));
}

TEST(Mma, Bytes) {
  const auto bytes = [](const std::string& a, const std::string& b) {
    return "using s8 = signed char; using u8 = unsigned char; using A = " + a + "; using B = " + b +
           "; constexpr int M = 16, K = 32; using Sum = int; using Register = unsigned; using encode = int;\n"
           "#define MULTIPLY MDH_PTX_MMA_442(\"mma.sync.aligned.m16n8k32.row.col.s32." +
           a + "." + b + ".s32\", \"r\", d, a, b)\n";
  };
  for (const char* a : {"s8", "u8"})
    for (const char* b : {"s8", "u8"})
      expectPlainProduct(bytes(a, b));
}

TEST(Mma, Doubles) {
  const std::string types = "using A = double; using B = A; using Sum = A; using Register = A; using encode = A;";
  expectPlainProduct(types + R"(constexpr int M = 8, K = 4;
    #define MULTIPLY MDH_PTX_MMA_211("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", d, a, b))");
  expectPlainProduct(types + R"(constexpr int M = 16, K = 4;
    #define MULTIPLY MDH_PTX_MMA_421("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64", d, a, b))");
}

TEST(Mma, ExtremeValues) {
  const auto x = runPtx(R"(
    int sums[4] = {2147483647};
    const unsigned ones[4] = {0x01010101}, tiny[4] = {0x8001}, infinite[4] = {0x7c00}, unit[2] = {0x3c00};
    MDH_PTX_MMA_442("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", "r", sums, ones, ones);
    float small[4] = {}, large[4] = {};
    MDH_PTX_MMA_442(F16, "f", small, tiny, unit);
    MDH_PTX_MMA_442(F16, "f", large, infinite, unit);
    if (t == 0) x[0] = sums[0], x[1] = small[0] * 0x1p24f, x[2] = __float_as_int(large[0]);)");
  EXPECT_EQ(std::vector(x.begin(), x.begin() + 3), (std::vector{-2147483647 + 14, -4, 0x7f800000}));
}

TEST(Ptx, ConvertsAndPermutes) {
  const auto x = runPtx(R"(
    unsigned bits[] = {0x3f800fff, 0x3f801000, 0xbf801000, 0x7f7fffff, 0x7f800000, 0x7fffffff};
    for (int i = 0; i < 6; ++i) {
      MDH_PTX_CONVERT("cvt.rna.tf32.f32", bits[i], __uint_as_float(bits[i]));
      x[i] = bits[i];
    }
    x[6] = __byte_perm(0x33221100, 0x77665544, 0x172c);)",
                        1);
  EXPECT_EQ(
      std::vector<unsigned>(x.begin(), x.begin() + 7),
      (std::vector<unsigned>{0x3f800000, 0x3f802000, 0xbf802000, 0x7f800000, 0x7f800000, 0x7fffe000, 0x11772244}));
}

TEST(Ldmatrix, GivesEachLaneTwoNeighbours) {
  // Element c of the row of lane t holds 0x100 * t + c.
  const auto x = runPtx(R"(
    __shared__ __align__(16) unsigned short s[32][24];
    for (int c = 0; c < 8; ++c) s[t][c] = 0x100 * t + c;
    __syncwarp();
    unsigned plain[4], transposed[4];
    MDH_PTX_LDMATRIX_4(LOAD, plain, s[t]);
    MDH_PTX_LDMATRIX_4(LOAD_TRANSPOSED, transposed, s[t]);
    if (t == 13)
      for (int m = 0; m < 4; ++m) x[m] = plain[m], x[4 + m] = transposed[m];)");
  EXPECT_EQ(std::vector(x.begin(), x.begin() + 8), (std::vector{0x03030302, 0x0b030b02, 0x13031302, 0x1b031b02,
                                                                0x03030203, 0x0b030a03, 0x13031203, 0x1b031a03}));
}

TEST(Ldmatrix, BroadcastsEqualRows) {
  EXPECT_EQ(runPtx("SHARED; REGISTERS; s[t] = t; __syncwarp(); MDH_PTX_LDMATRIX_4(LOAD, a, s); x[t] = a[3];")[30], 2);
}

TEST(AsyncCopy, FillsWithZeros) {
  const auto x = runPtx(R"(SHARED;
    MDH_PTX_COPY("cp.async.cg.shared.global", s, x + 60, 16, 16);
    COPY(s + 4, x + 20, 16, 5); COPY(s + 8, x + 62, 8, 8); COPY(s + 10, x + 63, 4, 4); COPY(s + 11, x + 999, 4, 0);
    COMMIT; WAIT(0);
    for (int i = 0; i < 12; ++i) x[i] = s[i];)",
                        1);
  EXPECT_EQ(std::vector(x.begin(), x.begin() + 12), (std::vector{60, 61, 62, 63, 20, 21, 0, 0, 62, 63, 63, 0}));
}

TEST(AsyncCopy, CountsEmptyGroups) {
  EXPECT_EQ(runPtx("SHARED; COPY(s + t, x + t, 4, 4); COMMIT; COMMIT; COPY(s + 64 + t, x, 4, 4); COMMIT; WAIT(2);"
                   "__syncthreads(); x[t] = s[63 - t];",
                   64)[3],
            60);
}

TEST(DynamicSharedMemory, NeedsARequestAbove48KiB) {
  constexpr int maxDynamicSharedSizeBytes = 8, maxSharedMemoryPerBlockOptin = 97;
  enterContext();
  void* kernel = load(build(probe("MDH_DYNAMIC_SHARED(d); __shared__ int s[64]; int* last = (int*)(d + 232188);"
                                  "last[-t] = s[t] = t; __syncthreads(); x[t] = last[t - 63] + s[1] + (long)d % 128;"))
                          .cubin);
  int most = 0;
  EXPECT_EQ(cuDeviceGetAttribute(&most, maxSharedMemoryPerBlockOptin, 0), 0);
  EXPECT_EQ(most, 232448);
  const auto status = [&](unsigned bytes) {
    void* parameters[] = {&most};
    return cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, bytes, nullptr, parameters, nullptr);
  };
  EXPECT_EQ(status(49152 - 255), invalidValue);
  EXPECT_EQ(cuFuncSetAttribute(kernel, maxDynamicSharedSizeBytes, most - 255), invalidValue);
  EXPECT_EQ(cuFuncSetAttribute(kernel, maxDynamicSharedSizeBytes, most - 256), 0);
  EXPECT_EQ(status(most - 255), invalidValue);
  EXPECT_EQ(launch(kernel, 1, 64, most - 256)[3], 61);
}

TEST_F(Faults, DynamicSharedMemory) {
  EXPECT_FAULT(run("MDH_DYNAMIC_SHARED(d); d[t] = 1;", 1, 64, 63), "offset 63 of a shared array of 63 bytes");
  EXPECT_FAULT(run("MDH_DYNAMIC_SHARED(d); x[t] = d[t];", 1, 64, 64), "shared memory that was not written");
}

TEST_F(Faults, UnknownInstructions) {
  EXPECT_FAULT(runPtx(R"(REGISTERS; MDH_PTX_MMA_442("mma.other", "f", d, a, b);)"),
               "line 2 uses mma.other, which is not");
  EXPECT_FAULT(runPtx("REGISTERS; MDH_PTX_MMA_211(F16, wide, wide, wide);"), "not emulated with these operands");
  EXPECT_FAULT(runPtx(R"(SHARED; REGISTERS; MDH_PTX_LDMATRIX_4("ldmatrix.other", a, s);)"), "not emulated");
  EXPECT_FAULT(runPtx(R"(SHARED; MDH_PTX_COPY("cp.async.cg.shared.global", s, x, 8, 8);)"), "not emulated");
  EXPECT_FAULT(runPtx(R"(MDH_PTX("trap");)"), "not emulated");
}

TEST_F(Faults, InstructionsOfLaterArchitectures) {
  EXPECT_FAULT(
      runPtx(R"(REGISTERS; MDH_PTX_MMA_421("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64", wide, wide, wide);)"),
      "needs sm_90, not sm_80");
  EXPECT_FAULT(runPtx("COMMIT;", 32, "-arch=compute_75"), "needs sm_80, not sm_75");
}

TEST_F(Faults, WarpIsNotTogether) {
  EXPECT_FAULT(runPtx("REGISTERS; if (t != 9) MDH_PTX_MMA_442(F16, , d, a, b);"),
               "f32 in line 2, but thread 9 has ret");
  EXPECT_FAULT(runPtx("REGISTERS; MDH_PTX_MMA_442(F16, , d, a, b);", 48), "partial warp of 16");
  EXPECT_FAULT(runPtx("SHARED; REGISTERS; if (t < 8) MDH_PTX_LDMATRIX_4(LOAD, a, s);"
                      "else MDH_PTX_LDMATRIX_4(LOAD_TRANSPOSED, a, s);"),
               "thread 8 waits at the ldmatrix.*trans");
}

TEST_F(Faults, BadRows) {
  const auto rows = [](const std::string& row) {
    runPtx("SHARED; REGISTERS; s[t] = 0; __syncwarp(); s[t] = t; MDH_PTX_LDMATRIX_4(LOAD, a, " + row +
           "); x[t] = a[0];");
  };
  EXPECT_FAULT(rows("s + 2"), "misaligned address; modulo 16 it is 8");
  EXPECT_FAULT(rows("x"), "outside shared memory, at offset 0 of an allocation");
  EXPECT_FAULT(rows("s + 4 * t + 388"), "thread 31 .* offset 2048 of a shared array");
  EXPECT_FAULT(rows("s + 8 * t"), "bank conflict in ldmatrix: row 4 of matrix 0 lies 128 bytes");
  EXPECT_FAULT(rows("s + 4 * t"), "depends on the order");
}

TEST_F(Faults, BadCopies) {
  EXPECT_FAULT(runPtx("SHARED; COPY(s + 1, x, 8, 8);"), "misaligned address; modulo 8 it is 4");
  EXPECT_FAULT(runPtx("SHARED; COPY(s, x + 1, 8, 0);"), "copies from a misaligned address");
  EXPECT_FAULT(runPtx("SHARED; COPY(s, x + 64, 16, 1);"), "reads 1 bytes out of bounds");
  EXPECT_FAULT(runPtx("SHARED; COPY(s, x, 8, 9);"), "takes 9 bytes for a copy of 8");
  EXPECT_FAULT(runPtx("SHARED; COPY(s, s + 4, 8, 8);"), "from outside global memory");
  EXPECT_FAULT(runPtx("COPY(x, x + 4, 8, 8);"), "outside shared memory");
}

TEST_F(Faults, CopiesRace) {
  const auto after = [](const std::string& rest) { runPtx("SHARED; COPY(s + t, x + t, 4, 4);" + rest, 64); };
  EXPECT_FAULT(after("WAIT(0); x[t] = s[t];"), "depends on the order");
  EXPECT_FAULT(after("COMMIT; WAIT(1); __syncthreads(); x[t] = s[t];"), "depends on the order");
  EXPECT_FAULT(after("COMMIT; __syncthreads(); WAIT(0); x[t] = s[t ^ 32];"), "depends on the order");
  EXPECT_FAULT(after("COMMIT; WAIT(0); __syncthreads(); x[t] = s[t ^ 32]; COPY(s + t, x, 4, 0);"),
               "depends on the order");
  EXPECT_FAULT(after("COMMIT; s[t] = 99; WAIT(0);"), "also written before the wait");
}

} // namespace
} // namespace mdh::emulator
