#include "runtime/mpi/job.h"

#include "runtime/exit_guard.h"
#include "runtime/mpi/modules.h"
#include "runtime/mpi/order.h"
#include "runtime/mpi/server.h"
#include "runtime/threads.h"

#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace mdh::runtime::mpi {
namespace {

/// A program that rank 0 starts inherits the launcher's variables, but is no rank.
constexpr const char* joinedVariable = "MDH_MPI_JOINED";

Cluster* theCluster = nullptr;
const char* whyAlone = nullptr;

void printError(const std::string& message) { std::fprintf(stderr, "mdh: error: %s\n", message.c_str()); }

int64_t numberFromLauncher(const char* name) {
  const char* text = secure_getenv(name);
  return text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
}

/// A rank that runs some other program never joins, and MPI would wait for it for ever.
class Deadline : Pinned {
public:
  explicit Deadline(int64_t seconds) : seconds_(seconds), isWatched_(startThread<watch>(thread_, *this)) {}
  ~Deadline() {
    {
      const std::scoped_lock lock(mutex_);
      isMet_ = true;
    }
    changed_.notify_all();
    if (isWatched_)
      pthread_join(thread_, nullptr);
  }

private:
  static void watch(Deadline& self) {
    std::unique_lock lock(self.mutex_);
    if (self.changed_.wait_for(lock, std::chrono::seconds(self.seconds_), [&] { return self.isMet_; }))
      return;
    printError("not all ranks have joined after " + std::to_string(self.seconds_) +
               " s; start the same program with MDH_DEVICE=mpi on each, or raise MDH_MPI_SECONDS");
    _exit(1);
  }

  int64_t seconds_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool isMet_ = false;
  pthread_t thread_{};
  bool isWatched_;
};

void greet(Link& link) {
  const std::string own = "mdh " + std::to_string(fingerprintOfProgram());
  if (link.rank() != 0) {
    link.send(0, own);
    link.receive(0);
    return;
  }
  for (int rank = 1; rank < link.size(); ++rank)
    if (link.receive(rank) != own) {
      printError("rank " + std::to_string(rank) +
                 " runs another program or another libmdhrt than rank 0; copy the same builds to every machine");
      link.abort(1);
    }
  for (int rank = 1; rank < link.size(); ++rank)
    link.send(rank, own);
  link.complete();
}

std::unique_ptr<Cluster> meetOtherRanks(const Settings& settings) {
  constexpr int64_t usualSeconds = 20, ranksPerSecond = 4;
  const Deadline deadline(settings.mpiSeconds != 0 ? settings.mpiSeconds
                                                   : usualSeconds + (numberFromLauncher("PMI_SIZE") / ranksPerSecond));
  auto job = std::make_unique<Cluster>();
  greet(job->link);
  return job;
}

[[noreturn]] void serveUntilExit(Link& link, const Settings& settings) {
  try {
    const int status = serve(link, settings);
    link.leave();
    _exit(status); // The program's constructors have not run here, so its destructors must not either.
  } catch (const std::exception& error) {
    printError("rank " + std::to_string(link.rank()) + ": " + error.what());
    link.abort(1);
  }
}

void endJob(int status, void* /*unused*/) {
  Cluster& job = *theCluster;
  if (job.forks != forkCount() || job.hasEnded.load())
    return;
  std::fflush(nullptr); // A launcher may end this process as soon as another has failed.
  // A signal handler may exit on the very thread that holds the lock.
  const std::unique_lock lock(job.mutex, std::chrono::seconds(5));
  if (!lock)
    job.link.abort(status);
  if (job.hasEnded.exchange(true))
    return;
  Order last;
  last.exitStatus = status & 0xff;
  for (int rank = 1; rank < job.link.size(); ++rank)
    job.link.send(rank, textOf(last));
  job.link.complete();
  job.link.leave();
}

} // namespace

void leaveAtExit() {
  if (theCluster == nullptr)
    return;
  on_exit(endJob, nullptr);
  ExitGuard::watch();
}

void joinJob(const Settings& settings) {
  if (secure_getenv(joinedVariable) != nullptr) {
    whyAlone = "the ranks serve another process, or another copy of the runtime";
    return;
  }
  if (isLinkedByProgram()) {
    whyAlone = "the program uses MPI itself";
    if (settings.localRank == 0)
      warn("MDH_DEVICE=mpi: the program uses MPI itself, so every rank runs main, and its nests on its own device");
    return;
  }
  if (numberFromLauncher("OMPI_COMM_WORLD_SIZE") > 1)
    throw Error("MDH_DEVICE=mpi needs the launcher of MPICH, and this is Open MPI's; use mpiexec.mpich");
  // The other ranks would serve while they hold the loader's lock, for which a driver's threads would wait.
  if (isInsideDlopen())
    throw Error("MDH_DEVICE=mpi needs the runtime before main, and dlopen has loaded it; link the program with the "
                "library that it opens, or name libmdhrt.so in LD_PRELOAD");
  std::unique_ptr<Cluster> job = meetOtherRanks(settings);
  // MPICH has turned the buffer off, which would cost the program a system call for each printf.
  static std::array<char, BUFSIZ> outputBuffer;
  std::setvbuf(stdout, outputBuffer.data(), _IOLBF, outputBuffer.size());
  setenv(joinedVariable, "1", 1); // NOLINT(concurrency-mt-unsafe): the program has not started.
  if (job->link.rank() != 0)
    serveUntilExit(job->link, settings);
  theCluster = job.release();

  // A handler from before `main` would run only after the libraries' destructors. The exiting thread's thread_local
  // objects go before any handler, and that thread is nearly always this one.
  struct Watch : Pinned {
    ~Watch() { leaveAtExit(); }
  };
  static thread_local const Watch watch;
  leaveAtExit();
}

Cluster* currentCluster(const char*& reason) {
  if (theCluster == nullptr && whyAlone == nullptr)
    throw Error("MDH_DEVICE=mpi was not set when the program started; set it for mpiexec");
  reason = whyAlone;
  return theCluster;
}

} // namespace mdh::runtime::mpi
