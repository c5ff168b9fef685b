// A copy may write at any time between its start and the wait for it. So it writes twice: poison at the start, and the
// data at the wait. Whoever reads in between gets other bytes in each of a launch's two runs.
#include "tests/emulator/block.h"
#include "tests/emulator/launch.h"
#include "tests/emulator/ptx.h"
#include "tests/emulator/support.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace mdh::emulator {
namespace {

struct Copy {
  std::span<unsigned char> to;
  std::array<unsigned char, 16> data;
  std::int64_t group;
  int line;
};

struct Queue {
  std::vector<Copy> copies;
  std::int64_t committedGroups = 0;
};

std::vector<Queue> queues;

Queue& ownQueue() {
  if (threadNumber() >= queues.size())
    queues.resize(threadNumber() + 1);
  return queues[threadNumber()];
}

void land(const Copy& copy) {
  const unsigned char poison = sharedPoison();
  // The data would bury another write, in both orders alike.
  for (std::size_t at = 0; at < copy.to.size(); ++at)
    if (copy.to[at] != poison && copy.to[at] != copy.data[at])
      dieInLine(copy.line, "starts a copy whose destination is also written before the wait");
  std::memcpy(copy.to.data(), copy.data.data(), copy.to.size());
}

} // namespace

void startCopy(int line, const char* opcode, void* to, const void* from, int size, unsigned sourceBytes) {
  const std::string_view name = opcode;
  requireInstruction(line, opcode,
                     (name == "cp.async.cg.shared.global" && size == 16) ||
                         (name == "cp.async.ca.shared.global" && (size == 4 || size == 8 || size == 16)),
                     80);
  const auto bytes = static_cast<std::size_t>(size);
  const auto source = reinterpret_cast<Address>(from);
  requireShared(line, opcode, to, bytes);
  if (sourceBytes > bytes)
    dieInLine(line, concat("takes ", sourceBytes, " bytes for a copy of ", size));
  if (source % bytes != 0)
    dieInLine(line, concat("copies from a misaligned address; modulo ", size, " it is ", source % bytes));
  Queue& queue = ownQueue();
  Copy copy{{static_cast<unsigned char*>(to), bytes}, {}, queue.committedGroups, line};
  if (sourceBytes != 0) {
    if (isShared(from, sourceBytes) || isPrivate(source, sourceBytes))
      dieInLine(line, "copies from outside global memory");
    checkAccess(from, sourceBytes, false);
    std::memcpy(copy.data.data(), from, sourceBytes);
  }
  std::memset(to, sharedPoison(), bytes);
  queue.copies.push_back(copy);
}

void commitCopies(int line, const char* opcode) {
  requireInstruction(line, opcode, std::string_view(opcode) == "cp.async.commit_group", 80);
  ++ownQueue().committedGroups;
}

void awaitCopies(int line, const char* opcode, int pendingGroups) {
  requireInstruction(line, opcode, std::string_view(opcode) == "cp.async.wait_group" && pendingGroups >= 0, 80);
  Queue& queue = ownQueue();
  const auto pending = std::ranges::lower_bound(queue.copies, queue.committedGroups - pendingGroups, {}, &Copy::group);
  std::for_each(queue.copies.begin(), pending, land);
  queue.copies.erase(queue.copies.begin(), pending);
}

void dropCopies() { queues.clear(); }

} // namespace mdh::emulator
