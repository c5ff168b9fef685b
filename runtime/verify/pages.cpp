#include "runtime/verify/pages.h"

#include <new>
#include <sys/mman.h>

namespace mdh::runtime {

Pages::Pages(int64_t bytes) : size_(static_cast<size_t>(std::max<int64_t>(bytes, 1))) {
  void* memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    throw std::bad_alloc();
  data_ = static_cast<std::byte*>(memory);
}

Pages::~Pages() { munmap(data_, size_); }

// A buffer's address may lie far outside its footprints, where pointer arithmetic is undefined.
std::byte* Copy::at(int64_t address) const {
  return static_cast<std::byte*>(hostPointer(reinterpret_cast<intptr_t>(pages_.data()) + (address - origin_)));
}

} // namespace mdh::runtime
