// Rank 0 knows which rank has which bytes, and tells each what to send, to receive and to run. Halos then go straight
// from rank to rank. All ranks see their orders in one sequence, so no wait can close a circle.
#include "runtime/mpi/ranks.h"

#include "runtime/drivers.h"
#include "runtime/exit_guard.h"
#include "runtime/mpi/holding.h"
#include "runtime/mpi/job.h"
#include "runtime/split/split_device.h"
#include "runtime/transfer_plan.h"

namespace mdh::runtime::mpi {
namespace {

/// What all ranks lack goes down a binomial tree from this size on.
constexpr int64_t smallestBroadcast = 64 << 10;
constexpr int lastWave = std::numeric_limits<int>::max();
/// Bounds the orders that pile up at a rank for which rank 0 never waits.
constexpr int mostUnconfirmed = 64;
constexpr const char* isExitingReason = "the process is exiting, and the other ranks have left";

class Ranks final : public Remotes {
public:
  Ranks(Cluster* job, const char* whyAlone)
      : job_(job), whyAlone_(whyAlone), ranks_(job != nullptr ? static_cast<size_t>(job->link.size()) : 1) {}

  const char* open() override {
    if (job_ == nullptr || ranks_.size() == 1)
      return job_ == nullptr ? whyAlone_ : "the job has only one rank";
    if (job_->forks != forkCount())
      return "the process was forked, and the ranks serve its parent";
    if (guard_)
      return nullptr;
    try {
      guard_.emplace();
    } catch (const DriverGone&) {
      return isExitingReason;
    }
    if (job_->hasEnded.load())
      guard_.reset();
    return guard_ ? nullptr : isExitingReason;
  }

  void start(const Round& round) override {
    std::vector<std::pair<size_t, AddressSet>> fromHost;
    for (const Assignment& task : round)
      if (isRemote(task))
        fromHost.emplace_back(task.member, assign(task));
    broadcast(fromHost);
    for (const auto& [rank, bytes] : fromHost)
      transfer(0, rank, bytes, lastWave);
    for (const Assignment& task : round)
      for (size_t rank = 1; rank < ranks_.size() && !isRemote(task); ++rank)
        fetch(rank, task.needed);
    tell();
    for (const Assignment& task : round)
      for (size_t rank = 1; rank < ranks_.size(); ++rank)
        if (rank == task.member) {
          ranks_[rank].valid.add(task.written);
          ranks_[rank].dirty.add(task.written);
        } else {
          outdate(rank, task.written);
        }
  }

  void report(Report& report) override { report.include(std::exchange(crossed_, {}), {}); }

  Span touch(Span bytes, unsigned use) override {
    const bool writes = use != MDH_READ;
    Span free = allAddresses;
    for (size_t rank = 1; rank < ranks_.size(); ++rank) {
      Holding& holding = ranks_[rank];
      const AddressSet& obstacles = writes ? holding.valid : holding.dirty;
      holding.forEachArray(bytes, [&](Holding::Array& array) {
        const Span inside = bytes.within(array.span);
        if (!obstacles.meets(inside))
          return;
        const AddressSet window = (writes ? array.writes : array.reads).windowFor(inside, array.span);
        if (use == MDH_OVERWRITE)
          holding.dirty.remove(AddressSet(inside));
        fetch(rank, window);
        if (writes)
          holding.valid.remove(window);
      });
      free = free.within(obstacles.gapAt(bytes.begin));
    }
    tell();
    return free;
  }

  void forget(Span bytes) override {
    for (size_t rank = 1; rank < ranks_.size(); ++rank) {
      outdate(rank, AddressSet(bytes));
      ranks_[rank].dropEmpty(bytes);
    }
  }

  void wait() override {
    for (Holding& holding : ranks_)
      holding.next.replies = std::exchange(holding.mayBeWorking, false);
    tell();
  }

  void finish() override {
    if (!guard_)
      return;
    for (size_t rank = 1; rank < ranks_.size(); ++rank) {
      fetch(rank, AddressSet(allAddresses));
      ranks_[rank].next.endsSpace = ranks_[rank].hasSpace;
    }
    tell();
    std::ranges::fill(ranks_, Holding());
    guard_.reset();
  }

  [[nodiscard]] bool isIdle() const override { return !guard_; }

private:
  static bool isRemote(const Assignment& task) { return task.member != 0 && task.member != Assignment::onHost; }

  /// Returns what the rank needs from the host. What other ranks have written comes from them.
  AddressSet assign(const Assignment& task) {
    Holding& holding = ranks_[task.member];
    const PieceCall own(task.piece);
    for (const Allocation& allocation : planLayout(*own.call).value_or(Layout()).allocations)
      holding.cover(allocation.span);
    holding.next.hasPiece = holding.mayBeWorking = true;
    holding.next.piece = task.piece;
    nest_ = task.piece.nest;
    state_ = &own.call->state();
    AddressSet missing = task.needed.without(holding.valid);
    holding.valid.add(missing);
    for (size_t owner = 1; owner < ranks_.size() && !missing.empty(); ++owner) {
      if (!ranks_[owner].dirty.meets(missing.span()))
        continue;
      const AddressSet part = missing.within(ranks_[owner].dirty);
      transfer(owner, task.member, part, lastWave);
      missing.remove(part);
    }
    return missing;
  }

  void broadcast(std::vector<std::pair<size_t, AddressSet>>& fromHost) {
    if (fromHost.size() < 3)
      return;
    AddressSet common = fromHost.front().second;
    for (const auto& [rank, bytes] : fromHost)
      common = common.within(bytes);
    if (common.size() < smallestBroadcast)
      return;
    std::vector<size_t> tree{0};
    for (auto& [rank, bytes] : fromHost) {
      tree.push_back(rank);
      bytes.remove(common);
    }
    int wave = 0;
    for (size_t reached = 1; reached < tree.size(); reached *= 2, ++wave)
      for (size_t at = 0; at < reached && at + reached < tree.size(); ++at)
        transfer(tree[at], tree[at + reached], common, wave);
  }

  /// Visits the parts of the bytes that lie in one of the rank's arrays each. Rank 0 has but one.
  template <class Visit> void forEachPart(size_t rank, const AddressSet& bytes, Visit visit) {
    if (rank == 0)
      visit(bytes);
    else
      ranks_[rank].forEachArray(bytes.span(), [&](const Holding::Array& array) { visit(bytes.within(array.span)); });
  }

  void transfer(size_t from, size_t to, const AddressSet& bytes, int wave) {
    (from == 0 ? crossed_.bytesToDevice
     : to == 0 ? crossed_.bytesFromDevice
               : crossed_.bytesBetweenRanks) += bytes.size();
    forEachPart(from, bytes, [&](const AddressSet& ofSender) {
      forEachPart(to, ofSender, [&](const AddressSet& ofBoth) {
        for (const ByteSet& set : ofBoth.pieces()) {
          ranks_[from].next.transfers.push_back(
              {.peer = static_cast<int>(to), .wave = wave, .isSend = true, .bytes = set});
          ranks_[to].next.transfers.push_back(
              {.peer = static_cast<int>(from), .wave = wave, .isSend = false, .bytes = set});
        }
      });
    });
  }

  void fetch(size_t rank, const AddressSet& bytes) {
    AddressSet& dirty = ranks_[rank].dirty;
    if (!dirty.meets(bytes.span()))
      return;
    const AddressSet wanted = dirty.within(bytes.span()).within(bytes);
    transfer(rank, 0, wanted, lastWave);
    dirty.remove(wanted);
  }

  void outdate(size_t rank, const AddressSet& bytes) {
    ranks_[rank].valid.remove(bytes);
    ranks_[rank].dirty.remove(bytes);
  }

  static bool isUrgent(const Holding& holding) {
    const Order& order = holding.next;
    return order.hasPiece || !order.transfers.empty() || order.replies || order.endsSpace;
  }

  /// Sends the orders, and does rank 0's own part of them.
  void tell() {
    if (std::ranges::none_of(ranks_, isUrgent))
      return;
    const CancellationDeferred deferred;
    const std::scoped_lock lock(job_->mutex);
    if (job_->hasEnded.load())
      throw LostResults(isExitingReason);
    std::vector<int> repliers;
    for (int rank = 0; Holding & holding : ranks_) {
      // Keeps the order within a wave, which pairs the messages.
      std::vector<Transfer>& transfers = holding.next.transfers;
      std::multimap<int, Transfer> byWave;
      for (const Transfer& transfer : transfers)
        byWave.emplace(transfer.wave, transfer);
      std::ranges::transform(byWave, transfers.begin(), [](const auto& entry) { return entry.second; });
      if (holding.next.replies)
        repliers.push_back(rank);
      if (rank != 0 && isUrgent(holding))
        send(rank, holding);
      ++rank;
    }
    runTransfers(job_->link, std::exchange(ranks_.front().next, {}).transfers);
    for (const int rank : repliers)
      job_->link.receive(rank);
  }

  void send(int rank, Holding& holding) {
    Order order = std::exchange(holding.next, {});
    order.space = reinterpret_cast<uintptr_t>(this);
    if (order.hasPiece) {
      const auto known = job_->names.find(state_);
      order.nest = known != job_->names.end() ? known->second : job_->names[state_] = nameOf(*nest_);
    }
    holding.hasSpace = true;
    holding.unconfirmed = (holding.unconfirmed + 1) % mostUnconfirmed;
    job_->link.send(rank, textOf(order), holding.unconfirmed == 0);
  }

  Cluster* job_;
  const char* whyAlone_;
  std::vector<Holding> ranks_; ///< Of the first, only the transfers count.
  std::optional<ExitGuard> guard_;
  const mdh_nest* nest_ = nullptr; ///< Of the pieces in the next orders.
  const NestState* state_ = nullptr;
  Report crossed_;
};

} // namespace

std::unique_ptr<Device> makeDevice(const Settings& settings, CpuDevice& cpu) {
  const char* whyAlone = nullptr;
  Cluster* const job = currentCluster(whyAlone);
  leaveAtExit();
  Crew crew{.devices = {},
            .weights = job != nullptr ? weightsFor(settings, static_cast<size_t>(job->link.size()), "ranks")
                                      : std::vector<int64_t>{1},
            .makeRemotes = [job, whyAlone] { return std::make_unique<Ranks>(job, whyAlone); }};
  crew.devices.push_back(findFastestGpu(settings));
  return makeSplitDevice(std::move(crew), cpu);
}

} // namespace mdh::runtime::mpi
