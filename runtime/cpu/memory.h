// Local and scratch memory for CPU kernels. It is kept between calls, since fresh pages cost a fault each.
#pragma once

#include "runtime/threads_own.h"

#include <array>
#include <cstddef>
#include <cstdlib>
#include <optional>

namespace mdh::runtime {

inline constexpr size_t kernelAlignment = 64;

inline size_t alignedSize(size_t bytes) { return (bytes + kernelAlignment - 1) & ~(kernelAlignment - 1); }

/// Aligned memory that only grows.
class Block {
public:
  /// Drops the contents. Returns false if there is not enough memory.
  bool reserve(size_t bytes);
  void release() {
    memory_.reset();
    size_ = 0;
  }
  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] size_t size() const { return size_; }

private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };
  std::unique_ptr<std::byte, Free> memory_;
  size_t size_ = 0;
};

/// Memory for one call: on the stack if it is small, and otherwise borrowed from the calling thread's block.
class CallMemory : Pinned {
public:
  explicit CallMemory(size_t bytes) : data_(bytes <= sizeof stack_ ? stack_.data() : borrow(bytes)) {}
  ~CallMemory() {
    if (borrowed_)
      giveBack();
  }
  /// Null if there is not enough memory.
  [[nodiscard]] std::byte* data() const { return data_; }

private:
  std::byte* borrow(size_t bytes);
  void giveBack();

  alignas(kernelAlignment) std::array<std::byte, 4096> stack_;
  std::optional<ThreadsOwn<Block>> borrowed_;
  std::byte* data_;
};

} // namespace mdh::runtime
