#include "tests/emulator/block.h"
#include "tests/emulator/launch.h"
#include "tests/emulator/ptx.h"
#include "tests/emulator/support.h"

#include <array>
#include <cstring>

namespace mdh::emulator {
namespace {

constexpr unsigned matrices = 4, side = 8, rowBytes = side * sizeof(std::uint16_t), bytesOfAllBanks = 128;

struct Lane {
  Address address;
  std::uint16_t row[side];
  unsigned registers[matrices];
};

/// One warp runs at a time.
std::array<Lane, warpSize> lanes;

/// Equal addresses are no conflict: they are broadcast.
void requireDistinctBanks(int line, unsigned matrix) {
  std::array<Address, bytesOfAllBanks / rowBytes> users{};
  for (unsigned row = 0; row < side; ++row) {
    const Address address = lanes[matrix * side + row].address;
    Address& user = users[address % bytesOfAllBanks / rowBytes];
    if (user != 0 && user != address)
      dieInLine(line, concat("and its warp have a bank conflict in ldmatrix: row ", row, " of matrix ", matrix,
                             " lies ", static_cast<std::intptr_t>(address - user), " bytes from an earlier one"));
    user = address;
  }
}

void loadInWarp(int line, const char* opcode) {
  const bool transposes = std::string_view(opcode) == "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16";
  requireInstruction(line, opcode, transposes || std::string_view(opcode) == "ldmatrix.sync.aligned.m8n8.x4.shared.b16",
                     75);
  for (unsigned matrix = 0; matrix < matrices; ++matrix) {
    requireDistinctBanks(line, matrix);
    const auto element = [&](unsigned row, unsigned column) -> unsigned {
      return transposes ? lanes[matrix * side + column].row[row] : lanes[matrix * side + row].row[column];
    };
    for (unsigned lane = 0; lane < warpSize; ++lane)
      lanes[lane].registers[matrix] = element(lane / 4, lane % 4 * 2) | element(lane / 4, lane % 4 * 2 + 1) << 16;
  }
}

} // namespace

void loadMatrices(int line, const char* opcode, unsigned* to, const void* row) {
  Lane& lane = lanes[threadNumber() % warpSize];
  lane.address = reinterpret_cast<Address>(row);
  requireShared(line, opcode, row, rowBytes);
  checkAccess(to, sizeof lane.registers, true);
  // Before the lanes meet, or that would hide a race with another lane's write.
  std::memcpy(lane.row, row, rowBytes);
  meetWarp(line, opcode, loadInWarp);
  std::memcpy(to, lane.registers, sizeof lane.registers);
}

} // namespace mdh::emulator
