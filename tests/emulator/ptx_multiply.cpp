// The layouts are those of the PTX ISA's sections "Matrix Fragments for mma.m16n8k16" and so on, formula by formula.
// In them g is groupID, t is threadID_in_group, and i counts a lane's elements from the low end of its first register.
#include "tests/emulator/block.h"
#include "tests/emulator/launch.h"
#include "tests/emulator/ptx.h"
#include "tests/emulator/support.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace mdh::emulator {
namespace {

struct Cell {
  unsigned row, column;
};

struct M16N8K32 {
  static constexpr unsigned m = 16, k = 32;
  static Cell a(unsigned g, unsigned t, unsigned i) {
    return {i < 4 || (8 <= i && i < 12) ? g : g + 8, t * 4 + (i & 3) + (i < 8 ? 0 : 16)};
  }
  static Cell b(unsigned g, unsigned t, unsigned i) { return {t * 4 + (i & 3) + (i < 4 ? 0 : 16), g}; }
};

struct M16N8K16 {
  static constexpr unsigned m = 16, k = 16;
  static Cell a(unsigned g, unsigned t, unsigned i) {
    return {i < 2 || (4 <= i && i < 6) ? g : g + 8, t * 2 + (i & 1) + (i < 4 ? 0 : 8)};
  }
  static Cell b(unsigned g, unsigned t, unsigned i) { return {t * 2 + (i & 1) + (i < 2 ? 0 : 8), g}; }
};

struct M16N8K8 {
  static constexpr unsigned m = 16, k = 8;
  static Cell a(unsigned g, unsigned t, unsigned i) { return {i == 0 || i == 2 ? g : g + 8, i < 2 ? t : t + 4}; }
  static Cell b(unsigned g, unsigned t, unsigned i) { return {i == 0 ? t : t + 4, g}; }
};

struct M16N8K4 {
  static constexpr unsigned m = 16, k = 4;
  static Cell a(unsigned g, unsigned t, unsigned i) { return {i == 0 ? g : g + 8, t}; }
  static Cell b(unsigned g, unsigned t, unsigned /*i*/) { return {t, g}; }
};

struct M8N8K4 {
  static constexpr unsigned m = 8, k = 4;
  static Cell a(unsigned g, unsigned t, unsigned /*i*/) { return {g, t}; }
  static Cell b(unsigned g, unsigned t, unsigned /*i*/) { return {t, g}; }
};

/// All shapes agree on these two.
constexpr unsigned n = 8;
Cell accumulatorCell(unsigned g, unsigned t, unsigned i) { return {i < 2 ? g : g + 8, t * 2 + (i & 1)}; }

enum class F16 : std::uint16_t {};
enum class Bf16 : std::uint16_t {};
enum class Tf32 : std::uint32_t {}; // NOLINT(performance-enum-size): it fills a register.
constexpr std::uint32_t tf32Bits = ~0x1fffU;

float valueOf(F16 element) {
  // A `_Float16` would cost a call for each element.
  const auto bits = static_cast<std::uint32_t>(element);
  const std::uint32_t moved = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13;
  return (bits & 0x7c00) == 0x7c00 ? std::bit_cast<float>(moved | 0x7f800000) : std::bit_cast<float>(moved) * 0x1p112F;
}
float valueOf(Bf16 element) { return std::bit_cast<float>(static_cast<std::uint32_t>(element) << 16); }
float valueOf(Tf32 element) { return std::bit_cast<float>(static_cast<std::uint32_t>(element) & tf32Bits); }
double valueOf(double element) { return element; }
/// Unsigned, so that sums wrap.
std::uint32_t valueOf(std::int8_t element) { return static_cast<std::uint32_t>(element); }
std::uint32_t valueOf(std::uint8_t element) { return element; }

template <class T> T multiplyAdd(T a, T b, T c) { return a * b + c; }
double multiplyAdd(double a, double b, double c) { return std::fma(a, b, c); }

struct Lane {
  unsigned char d[32], a[16], b[8];
};

/// One warp runs at a time.
struct {
  Operands operands;
  std::array<Lane, warpSize> lanes;
} warp;

template <class T> T elementOf(const unsigned char* registers, unsigned i) {
  T element;
  std::memcpy(&element, registers + i * sizeof element, sizeof element);
  return element;
}

/// `visit` gets a lane, the number of one of its elements, and where that lies in a matrix of `elements`.
template <unsigned elements, auto layout, class Visit> void forEachElement(Visit visit) {
  for (unsigned lane = 0; lane < warpSize; ++lane)
#pragma GCC unroll 16
    for (unsigned i = 0; i < elements / warpSize; ++i)
      visit(warp.lanes[lane], i, layout(lane >> 2, lane % 4, i));
}

template <class Shape, class A, class B> void product() {
  using Sum = decltype(valueOf(A{}));
  constexpr unsigned m = Shape::m, k = Shape::k;
  Sum a[m][k], b[k][n], d[m][n];
  forEachElement<m * k, Shape::a>(
      [&](Lane& lane, unsigned i, Cell at) { a[at.row][at.column] = valueOf(elementOf<A>(lane.a, i)); });
  forEachElement<k * n, Shape::b>(
      [&](Lane& lane, unsigned i, Cell at) { b[at.row][at.column] = valueOf(elementOf<B>(lane.b, i)); });
  forEachElement<m * n, accumulatorCell>(
      [&](Lane& lane, unsigned i, Cell at) { d[at.row][at.column] = elementOf<Sum>(lane.d, i); });
  for (unsigned step = 0; step < k; ++step)
    for (unsigned row = 0; row < m; ++row)
      for (unsigned column = 0; column < n; ++column)
        d[row][column] = multiplyAdd(a[row][step], b[step][column], d[row][column]);
  forEachElement<m * n, accumulatorCell>([&](Lane& lane, unsigned i, Cell at) {
    std::memcpy(lane.d + i * sizeof(Sum), &d[at.row][at.column], sizeof(Sum));
  });
}

struct Instruction {
  std::string_view opcode;
  unsigned architecture;
  Operands operands;
  void (*run)();
};

using S8 = std::int8_t;
using U8 = std::uint8_t;

constexpr Instruction instructions[] = {
    {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 80, Operands::Float442, product<M16N8K16, F16, F16>},
    {"mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", 80, Operands::Float442, product<M16N8K16, Bf16, Bf16>},
    {"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", 80, Operands::Float442, product<M16N8K8, Tf32, Tf32>},
    {"mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", 80, Operands::Integer442, product<M16N8K32, S8, S8>},
    {"mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32", 80, Operands::Integer442, product<M16N8K32, S8, U8>},
    {"mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32", 80, Operands::Integer442, product<M16N8K32, U8, S8>},
    {"mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32", 80, Operands::Integer442, product<M16N8K32, U8, U8>},
    {"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", 80, Operands::Double211, product<M8N8K4, double, double>},
    {"mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64", 90, Operands::Double421, product<M16N8K4, double, double>},
};

void multiplyInWarp(int line, const char* opcode) {
  const auto* found = std::ranges::find(instructions, std::string_view(opcode), &Instruction::opcode);
  const bool isKnown = found != std::end(instructions) && found->operands == warp.operands;
  requireInstruction(line, opcode, isKnown, isKnown ? found->architecture : 0);
  found->run();
}

template <std::size_t dBytes, std::size_t aBytes>
void multiplyInLane(int line, const char* opcode, void* d, const void* a, const void* b) {
  Lane& lane = warp.lanes[threadNumber() % warpSize];
  checkAccess(d, dBytes, true);
  checkAccess(a, aBytes, false);
  checkAccess(b, sizeof lane.b, false);
  std::memcpy(lane.d, d, dBytes);
  std::memcpy(lane.a, a, aBytes);
  std::memcpy(lane.b, b, sizeof lane.b);
  meetWarp(line, opcode, multiplyInWarp);
  std::memcpy(d, lane.d, dBytes);
}

} // namespace

void multiply(int line, const char* opcode, Operands operands, void* d, const void* a, const void* b) {
  warp.operands = operands;
  if (operands == Operands::Double211)
    multiplyInLane<2 * sizeof(double), sizeof(double)>(line, opcode, d, a, b);
  else if (operands == Operands::Double421)
    multiplyInLane<4 * sizeof(double), 2 * sizeof(double)>(line, opcode, d, a, b);
  else
    multiplyInLane<4 * sizeof(float), 4 * sizeof(unsigned)>(line, opcode, d, a, b);
}

unsigned convert(int line, const char* opcode, float value) {
  requireInstruction(line, opcode, std::string_view(opcode) == "cvt.rna.tf32.f32", 80);
  // Half a unit more magnitude rounds ties away from zero, but could carry a NaN into the sign.
  return (std::isnan(value) ? 0x7fffffff : std::bit_cast<std::uint32_t>(value) + 0x1000) & tf32Bits;
}

} // namespace mdh::emulator
