#include "runtime/cpu/memory.h"

#include <pthread.h>
#include <sys/mman.h>

namespace mdh::runtime {
namespace {

constexpr size_t mostBytesKept = size_t{256} << 20;

/// Each thread's block. A thread_local would already be destroyed when an exit handler runs a nest.
class ThreadBlocks : Pinned {
public:
  ThreadBlocks() : valid_(pthread_key_create(&key_, [](void* block) { delete static_cast<Block*>(block); }) == 0) {}
  ~ThreadBlocks() {
    if (valid_)
      pthread_key_delete(key_);
  }

  /// The thread holds no block until it is put back, so a call that interrupts another gets its own.
  [[nodiscard]] std::unique_ptr<Block> take() const {
    std::unique_ptr<Block> block(valid_ ? static_cast<Block*>(pthread_getspecific(key_)) : nullptr);
    if (!block)
      return std::make_unique<Block>();
    pthread_setspecific(key_, nullptr);
    return block;
  }

  void put(std::unique_ptr<Block> block) const {
    if (valid_ && pthread_getspecific(key_) == nullptr && pthread_setspecific(key_, block.get()) == 0) {
      [[maybe_unused]] const Block* nowTheThreads = block.release();
    }
  }

private:
  pthread_key_t key_{};
  bool valid_;
};

const ThreadBlocks& threadBlocks() {
  static std::atomic<ThreadBlocks*> blocks{nullptr};
  return makeOnce(blocks, [] { return std::make_unique<ThreadBlocks>(); });
}

} // namespace

bool Block::reserve(size_t bytes) {
  if (bytes <= size_)
    return true;
  memory_.reset();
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
  borrowed_ = threadBlocks().take();
  return borrowed_->reserve(bytes) ? borrowed_->data() : nullptr;
}

void CallMemory::giveBack() {
  if (borrowed_->size() <= mostBytesKept)
    threadBlocks().put(std::move(borrowed_));
}

} // namespace mdh::runtime
