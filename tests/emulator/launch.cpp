#include "tests/emulator/launch.h"

#include "tests/emulator/block.h"
#include "tests/emulator/ptx.h"
#include "tests/emulator/support.h"

#include <algorithm>
#include <array>
#include <cfenv>
#include <list>

namespace mdh::emulator {
namespace {

constexpr std::size_t pageBytes = 4096;

/// An allocation that the kernel uses, with a copy of each page as it was before the first write.
class Journal {
public:
  explicit Journal(const Allocation& allocation)
      : allocation_(allocation), copies_((allocation.bytes().size() + pageBytes - 1) / pageBytes) {
    allocation_.open();
  }
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal() { allocation_.close(); }

  const Allocation& allocation() const { return allocation_; }

  void beforeWrite(Address address, std::size_t bytes) {
    const std::size_t offset = address - allocation_.begin();
    for (std::size_t number = offset / pageBytes; number * pageBytes < offset + bytes; ++number)
      if (copies_[number].empty())
        copies_[number].assign(page(number).begin(), page(number).end());
  }

  /// Puts the old bytes back. The copies then hold the result.
  void undo() {
    for (std::size_t number = 0; number < copies_.size(); ++number)
      std::ranges::swap_ranges(copies_[number], page(number));
  }

  /// The first byte that differs from its copy, or zero.
  Address firstDifference() const {
    for (std::size_t number = 0; number < copies_.size(); ++number)
      if (const auto [copied, actual] = std::ranges::mismatch(copies_[number], page(number));
          copied != copies_[number].end())
        return reinterpret_cast<Address>(&*actual);
    return 0;
  }

private:
  std::span<unsigned char> page(std::size_t number) const {
    const auto rest = allocation_.bytes().subspan(number * pageBytes);
    return rest.first(std::min(pageBytes, rest.size()));
  }

  const Allocation& allocation_;
  std::vector<std::vector<unsigned char>> copies_;
};

class Launch {
public:
  Launch(const Kernel& kernel, std::span<unsigned char> dynamicShared, void** parameters, const Memory& memory)
      : kernel_(kernel), parameters_(parameters), memory_(memory), shared_(kernel.shared) {
    if (!dynamicShared.empty())
      shared_.push_back(dynamicShared);
  }

  unsigned architecture() const { return kernel_.architecture; }
  unsigned char poison() const { return poison_; }

  void runInBothOrders() {
    run(Order::Ascending, 0xff); // NaN, or -1.
    for (Journal& journal : journals_)
      journal.undo();
    run(Order::Descending, 0x7b); // Huge, for the minima and maxima that skip a NaN.
    for (const Journal& journal : journals_)
      if (const Address address = journal.firstDifference())
        die(concat("kernel ", kernel_.name, ": the result at ", memory_.describe(address),
                   " depends on the order of the threads or blocks, or on shared memory that was not written"));
  }

  bool isShared(Address address, std::size_t bytes) const {
    return std::ranges::any_of(shared_, [&](const auto& array) {
      return bytes <= array.size() && address - reinterpret_cast<Address>(array.data()) <= array.size() - bytes;
    });
  }

  void check(Address address, std::size_t bytes, bool writes) {
    if (isShared(address, bytes))
      return;
    Journal*& journal = recent_[address / (1 << 16) % recent_.size()];
    if (journal == nullptr || !journal->allocation().holds(address, bytes)) {
      if (isPrivate(address, bytes))
        return;
      journal = &journalFor(address, bytes, writes);
    }
    if (writes)
      journal->beforeWrite(address, bytes);
  }

  std::string describe(Address address) const {
    for (const auto& array : shared_)
      if (const auto offset = static_cast<std::intptr_t>(address - reinterpret_cast<Address>(array.data()));
          offset > -std::ssize(array) && offset < 2 * std::ssize(array))
        return concat("offset ", offset, " of a shared array of ", array.size(), " bytes");
    return memory_.describe(address);
  }

private:
  void run(Order order, unsigned char poison) {
    poison_ = poison;
    const std::uint64_t blocks = volumeOf(kernel_.link->gridSize);
    for (std::uint64_t turn = 0; turn < blocks; ++turn) {
      kernel_.link->block = positionIn(kernel_.link->gridSize, order == Order::Ascending ? turn : blocks - 1 - turn);
      for (const auto& array : shared_)
        std::fill(array.begin(), array.end(), poison); // NOLINT(modernize-use-ranges): this one becomes memset.
      runBlock(kernel_, parameters_, order);
      dropCopies();
    }
  }

  [[gnu::noinline]] Journal& journalFor(Address address, std::size_t bytes, bool writes) {
    for (Journal& journal : journals_)
      if (journal.allocation().holds(address, bytes))
        return journal;
    const Allocation* allocation = memory_.find(address, bytes);
    if (allocation == nullptr)
      dieInThread(concat(writes ? "writes " : "reads ", bytes, " bytes out of bounds, at ", describe(address)));
    return journals_.emplace_back(*allocation);
  }

  const Kernel& kernel_;
  void** parameters_;
  const Memory& memory_;
  std::vector<std::span<unsigned char>> shared_;
  unsigned char poison_ = 0;
  std::list<Journal> journals_;
  std::array<Journal*, 251> recent_{};
};

Launch* current = nullptr;

void fault(int line, const char* what, long number) { dieInLine(line, concat(what, " ", number)); }

/// It is aligned to 128 bytes and no more.
std::span<unsigned char> dynamicSharedMemory(std::size_t bytes) {
  constexpr std::size_t alignment = 128;
  alignas(2 * alignment) static unsigned char space[alignment + mostSharedBytesOfAnyDevice];
  return {space + alignment, bytes};
}

void connect(Link& link) {
  link.access = checkAccess;
  link.fault = fault;
  link.multiply = multiply;
  link.convert = convert;
  link.loadMatrices = loadMatrices;
  link.startCopy = startCopy;
  link.commitCopies = commitCopies;
  link.awaitCopies = awaitCopies;
}

} // namespace

void launch(const Kernel& kernel, Dim3 grid, Dim3 block, std::size_t dynamicSharedBytes, void** parameters,
            const Memory& memory) {
  const std::span<unsigned char> dynamicShared = dynamicSharedMemory(dynamicSharedBytes);
  kernel.link->gridSize = grid;
  kernel.link->blockSize = block;
  kernel.link->dynamicShared = dynamicShared.data();
  connect(*kernel.link);
  // A device knows nothing of the host's rounding mode, traps and flags.
  std::fenv_t environment;
  std::fegetenv(&environment);
  std::fesetenv(FE_DFL_ENV);
  Launch launch(kernel, dynamicShared, parameters, memory);
  current = &launch;
  launch.runInBothOrders();
  current = nullptr;
  std::fesetenv(&environment);
}

void checkAccess(const void* address, unsigned long bytes, bool writes) {
  current->check(reinterpret_cast<Address>(address), bytes, writes);
}

bool isShared(const void* address, std::size_t bytes) {
  return current->isShared(reinterpret_cast<Address>(address), bytes);
}

void requireShared(int line, const char* opcode, const void* address, std::size_t bytes) {
  const auto number = reinterpret_cast<Address>(address);
  if (!isShared(address, bytes))
    dieInLine(line,
              concat("gives ", opcode, " ", bytes, " bytes outside shared memory, at ", current->describe(number)));
  if (number % bytes != 0)
    dieInLine(line, concat("gives ", opcode, " a misaligned address; modulo ", bytes, " it is ", number % bytes));
}

void requireInstruction(int line, const char* opcode, bool isKnown, unsigned architecture) {
  if (!isKnown)
    dieInLine(line, concat("uses ", opcode, ", which is not emulated with these operands"));
  if (current->architecture() < architecture)
    dieInLine(line, concat("uses ", opcode, ", which needs sm_", architecture, ", not sm_", current->architecture()));
}

unsigned char sharedPoison() { return current->poison(); }

} // namespace mdh::emulator
