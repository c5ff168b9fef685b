// Device memory: host pages that can be touched only while a copy or a kernel has opened them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace mdh::emulator {

using Address = std::uintptr_t;

/// The host can touch the last two at any time.
enum class MemoryKind : std::uint8_t { Device, Managed, Pinned };

/// It starts as poison, and is aligned to 256 bytes and no more, which is all that CUDA promises.
class Allocation {
public:
  static std::unique_ptr<Allocation> create(std::size_t bytes, MemoryKind kind); ///< Null if the host has no room.
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  std::span<unsigned char> bytes() const { return bytes_; }
  MemoryKind kind() const { return kind_; }
  Address begin() const { return reinterpret_cast<Address>(bytes_.data()); }
  bool holds(Address address, std::size_t count) const {
    return count <= bytes_.size() && address - begin() <= bytes_.size() - count;
  }

  void open() const;
  void close() const;

private:
  Allocation(std::span<unsigned char> bytes, MemoryKind kind) : bytes_(bytes), kind_(kind) {}

  std::span<unsigned char> bytes_;
  MemoryKind kind_;
};

/// The allocations of one device.
class Memory {
public:
  Address allocate(std::size_t bytes, MemoryKind kind); ///< Zero if there is no room.
  bool free(Address address);
  std::size_t freeBytes() const;

  /// The allocation that holds all of these bytes, or null.
  const Allocation* find(Address address, std::size_t count) const;
  /// "offset 400 of an allocation of 400 bytes", by the nearest one.
  std::string describe(Address address) const;

private:
  std::map<Address, std::unique_ptr<Allocation>> allocations_;
  std::size_t usedBytes_ = 0;
};

} // namespace mdh::emulator
