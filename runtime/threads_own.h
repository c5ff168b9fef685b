#pragma once

#include "runtime/support.h"

#include <pthread.h>
#include <utility>

namespace mdh::runtime {

/// Borrows the calling thread's own T, which lasts until the thread ends. The thread has none meanwhile, so a call
/// from a signal handler gets another. A plain `thread_local T` would already be gone when an exit handler runs a nest.
template <class T> class ThreadsOwn : Pinned {
public:
  ThreadsOwn() : object_(std::exchange(slot(), nullptr)) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (object_ == nullptr) [[unlikely]]
      object_ = make();
  }
  ~ThreadsOwn() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (T* other = std::exchange(slot(), object_)) [[unlikely]]
      destroy(other);
  }
  T* operator->() const { return object_; }

  /// The thread's T, for a type that is never borrowed.
  static T& shared() {
    if (slot() == nullptr) [[unlikely]]
      slot() = make();
    return *slot();
  }

private:
  class Key : Pinned {
  public:
    Key() : isValid_(pthread_key_create(&key_, [](void*) { destroy(std::exchange(slot(), nullptr)); }) == 0) {}
    ~Key() {
      if (isValid_)
        pthread_key_delete(key_);
    }
    void cleanUpAtThreadExit() const {
      if (isValid_)
        pthread_setspecific(key_, this);
    }

  private:
    pthread_key_t key_{};
    bool isValid_;
  };

  static T*& slot() {
    static thread_local T* object = nullptr;
    return object;
  }
  [[gnu::noinline]] static T* make() {
    static std::atomic<Key*> key{nullptr};
    makeOnce(key, [] { return std::make_unique<Key>(); }).cleanUpAtThreadExit();
    return new T;
  }
  [[gnu::noinline]] static void destroy(T* object) { delete object; }

  T* object_;
};

} // namespace mdh::runtime
