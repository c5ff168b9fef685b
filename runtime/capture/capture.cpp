#include "runtime/capture/capture.h"

#include "runtime/capture/snapshot.h"

#include <bit>
#include <fcntl.h>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

namespace mdh::runtime {
namespace {

/// A simulation starts from zeros, which say little about results or speed. So a snapshot is taken again whenever the
/// calls have grown by this factor.
constexpr int64_t retakingFactor = 16;

/// Calls are in one class if the counts of their footprints lie between the same powers of two.
std::string classOf(const Call& call) {
  std::string key;
  for (const mdh_footprint& footprint : call.footprints()) {
    for (int step = 0; footprint.active != 0 && step < footprint.step_count; ++step)
      key += static_cast<char>(std::bit_width(static_cast<uint64_t>(footprint.steps[step].count)));
    key += static_cast<char>(footprint.active != 0 ? -1 : -2);
  }
  return key + static_cast<char>(std::bit_width(static_cast<uint64_t>(std::min(call.work(), 1e18))) / 2);
}

/// It stays mapped, since another thread may be about to count in it.
Tally* makeTally(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  void* memory = file && writeAll(file.get(), std::string(sizeof(Tally), '\0'))
                     ? mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED)
    throw Error("cannot write '" + path + "': " + describeErrno(errno));
  return static_cast<Tally*>(memory);
}

} // namespace

/// A forked child starts its own, since another thread may have held the lock.
class Capture::Process {
public:
  Tally* notice(const Call& call, const std::string& folder) {
    Classes& classes = nests_[&call.state()];
    SizeClass& own = classes[classOf(call)];
    own.work += call.work();
    if (own.hasFailed || (own.tally == nullptr && !makeRoom(classes, own.work)))
      return nullptr;
    try {
      if (own.tally == nullptr) {
        own.stem = folder + '/' + std::to_string(getpid()) + '-' + std::to_string(nowInNanoseconds());
        own.tally = makeTally(own.stem + std::string(tallyEnding));
        own.tally->work = own.work - call.work();
        own.nextSnapshot = 1;
      }
      if (++own.calls >= own.nextSnapshot) {
        own.nextSnapshot = own.calls * retakingFactor;
        writeSnapshot(call, own.stem + std::string(snapshotEnding));
      }
    } catch (const Error& error) {
      own.hasFailed = true;
      warn(std::string(call.nest().location) + ": cannot keep a call for mdh-tune: " + error.what());
    }
    return own.tally;
  }

  const unsigned forks = forkCount();
  std::mutex mutex;

private:
  struct SizeClass {
    double work = 0;
    int64_t calls = 0, nextSnapshot = 0;
    Tally* tally = nullptr; ///< Null while the class is not kept.
    std::string stem;
    bool hasFailed = false;
  };
  using Classes = std::map<std::string, SizeClass>;

  /// Only twice the work displaces a class, so two cannot take turns.
  static bool makeRoom(Classes& classes, double work) {
    size_t kept = 0;
    SizeClass* least = nullptr;
    for (auto& [key, each] : classes)
      if (each.tally != nullptr) {
        ++kept;
        least = least == nullptr || each.work < least->work ? &each : least;
      }
    if (kept < mostCapturedClasses)
      return true;
    if (work <= 2 * least->work)
      return false;
    least->tally = nullptr;
    for (const std::string_view ending : {snapshotEnding, tallyEnding})
      unlink((least->stem + std::string(ending)).c_str());
    return true;
  }

  std::map<const NestState*, Classes> nests_;
};

Capture::~Capture() { delete process_.load(); }

Capture::Process& Capture::process() {
  if (Process* inherited = process_.load(); inherited != nullptr && inherited->forks != forkCount())
    process_.compare_exchange_strong(inherited, nullptr);
  return makeOnce(process_, [] { return std::make_unique<Process>(); });
}

Tally* Capture::notice(const Call& call) {
  const CancellationDeferred deferred;
  Process& own = process();
  const std::scoped_lock lock(own.mutex);
  return own.notice(call, folder_);
}

void Capture::count(Tally& tally, const Call& call, std::string_view device) {
  const std::scoped_lock lock(process().mutex);
  ++tally.calls;
  tally.work += call.work();
  tally.device[device.copy(tally.device.data(), tally.device.size() - 1)] = '\0';
}

} // namespace mdh::runtime
