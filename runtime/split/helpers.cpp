#include "runtime/split/helpers.h"

#include "runtime/floating_point.h"
#include "runtime/threads.h"

#include <condition_variable>
#include <mutex>
#include <utility>

namespace mdh::runtime {
namespace {

std::exception_ptr attempt(const std::function<void()>& job) {
  try {
    job();
    return nullptr;
  } catch (const std::exception&) {
    return std::current_exception();
  }
}

} // namespace

struct Helpers::Helper {
  std::mutex mutex;
  std::condition_variable changed;
  const std::function<void()>* job = nullptr;
  std::exception_ptr failure;
  bool isDismissed = false;
  pthread_t thread{};

  template <class Change> void tell(Change change) {
    const std::scoped_lock lock(mutex);
    change();
    changed.notify_all();
  }
};

Helpers::Helpers() : forks_(forkCount()) {}

Helpers::~Helpers() {
  dropAfterFork();
  for (const std::unique_ptr<Helper>& helper : helpers_) {
    helper->tell([&] { helper->isDismissed = true; });
    pthread_join(helper->thread, nullptr);
  }
}

/// A child has none of the threads, and their locks may be held.
void Helpers::dropAfterFork() {
  if (std::exchange(forks_, forkCount()) == forkCount())
    return;
  for (std::unique_ptr<Helper>& helper : std::exchange(helpers_, {})) [[maybe_unused]]
    const Helper* leaked = helper.release();
}

void Helpers::serve(Helper& helper) {
  settleThread("mdh-device");
  const DefaultFloatingPoint modes;
  std::unique_lock lock(helper.mutex);
  while (true) {
    helper.changed.wait(lock, [&] { return helper.job != nullptr || helper.isDismissed; });
    if (helper.isDismissed)
      return;
    helper.failure = attempt(*helper.job);
    helper.job = nullptr;
    helper.changed.notify_all();
  }
}

void Helpers::run(std::span<const std::function<void()>> jobs) {
  if (jobs.empty())
    return;
  const CancellationDeferred deferred;
  dropAfterFork();
  while (helpers_.size() + 1 < jobs.size()) {
    auto helper = std::make_unique<Helper>();
    if (!startThread<serve>(helper->thread, *helper))
      break;
    helpers_.push_back(std::move(helper));
  }
  const size_t helped = std::min(helpers_.size(), jobs.size() - 1), own = jobs.size() - helped;
  for (size_t at = 0; at < helped; ++at)
    helpers_[at]->tell([&] { helpers_[at]->job = &jobs[own + at]; });
  std::exception_ptr failure;
  for (const std::function<void()>& job : jobs.first(own))
    failure = failure ? failure : attempt(job);
  for (const std::unique_ptr<Helper>& helper : std::span(helpers_).first(helped)) {
    std::unique_lock lock(helper->mutex);
    helper->changed.wait(lock, [&] { return helper->job == nullptr; });
    failure = failure ? failure : helper->failure;
  }
  if (failure)
    std::rethrow_exception(failure);
}

} // namespace mdh::runtime
