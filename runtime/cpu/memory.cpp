#include "runtime/cpu/memory.h"

#include <sys/mman.h>

namespace mdh::runtime {

bool Block::reserve(size_t bytes) {
  if (bytes <= size_)
    return true;
  release();
  // Whole pages: kernels' panels then meet the same cache sets in every run, and threads share no line.
  // On small pages a panel of half the second-level cache would crowd some of its sets, which costs a product 4%.
  constexpr size_t smallPage = 4096, hugePage = size_t{2} << 20;
  const size_t page = bytes >= hugePage / 16 ? hugePage : smallPage;
  const size_t rounded = (bytes + page - 1) & ~(page - 1);
  memory_.reset(static_cast<std::byte*>(std::aligned_alloc(page, rounded)));
  if (memory_ && page == hugePage)
    madvise(memory_.get(), rounded, MADV_HUGEPAGE); // Only a hint.
  size_ = memory_ ? rounded : 0;
  return memory_ != nullptr;
}

std::byte* CallMemory::borrow(size_t bytes) {
  const ThreadsOwn<Block>& block = borrowed_.emplace();
  return block->reserve(bytes) ? block->data() : nullptr;
}

void CallMemory::giveBack() {
  constexpr size_t mostBytesKept = size_t{256} << 20;
  if ((*borrowed_)->size() > mostBytesKept)
    (*borrowed_)->release();
  borrowed_.reset();
}

} // namespace mdh::runtime
