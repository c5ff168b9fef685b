#include "tests/emulator/memory.h"

#include "tests/emulator/support.h"

#include <sys/mman.h>

#include <cstring>

namespace mdh::emulator {
namespace {

constexpr std::size_t alignment = 256;
/// Unused addresses on both sides, so that an overrun does not land in the next allocation.
constexpr std::size_t gap = 16 << 20;
/// A NaN in any floating-point type.
constexpr int poison = 0xff;

void protect(std::span<unsigned char> bytes, int rights) {
  if (mprotect(bytes.data() - alignment, bytes.size() + alignment, rights) != 0)
    die(concat("cannot protect device memory: ", std::strerror(errno)));
}

} // namespace

std::unique_ptr<Allocation> Allocation::create(std::size_t bytes, MemoryKind kind) {
  void* mapping = mmap(nullptr, bytes + 2 * gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    return nullptr;
  std::unique_ptr<Allocation> fresh(
      new Allocation({static_cast<unsigned char*>(mapping) + gap + alignment, bytes}, kind));
  fresh->open();
  if (kind != MemoryKind::Pinned)
    std::memset(fresh->bytes_.data(), poison, bytes);
  fresh->close();
  return fresh;
}

Allocation::~Allocation() { munmap(bytes_.data() - alignment - gap, bytes_.size() + 2 * gap); }

void Allocation::open() const { protect(bytes_, PROT_READ | PROT_WRITE); }
void Allocation::close() const {
  if (kind_ == MemoryKind::Device)
    protect(bytes_, PROT_NONE);
}

Address Memory::allocate(std::size_t bytes, MemoryKind kind) {
  const std::size_t counted = kind == MemoryKind::Device ? bytes : 0;
  std::unique_ptr<Allocation> fresh = counted <= freeBytes() ? Allocation::create(bytes, kind) : nullptr;
  if (fresh == nullptr)
    return 0;
  usedBytes_ += counted;
  const Address address = fresh->begin();
  allocations_[address] = std::move(fresh);
  return address;
}

bool Memory::free(Address address) {
  const auto node = allocations_.extract(address);
  if (!node.empty() && node.mapped()->kind() == MemoryKind::Device)
    usedBytes_ -= node.mapped()->bytes().size();
  return !node.empty();
}

std::size_t Memory::freeBytes() const { return settings().memory - usedBytes_; }

const Allocation* Memory::find(Address address, std::size_t count) const {
  const auto after = allocations_.upper_bound(address);
  const Allocation* candidate = after != allocations_.begin() ? std::prev(after)->second.get() : nullptr;
  return candidate != nullptr && candidate->holds(address, count) ? candidate : nullptr;
}

std::string Memory::describe(Address address) const {
  for (const auto& [begin, allocation] : allocations_)
    if (const std::size_t size = allocation->bytes().size(); address - (begin - gap) < size + 2 * gap)
      return concat("offset ", static_cast<std::intptr_t>(address - begin), " of an allocation of ", size, " bytes");
  return "an address that is near no allocation of this device";
}

} // namespace mdh::emulator
