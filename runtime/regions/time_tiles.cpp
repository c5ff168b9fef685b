// Steps that are bound by memory wait in chains. No two chains conflict, so they may run in any order.
#include "runtime/regions/time_tiles.h"

#include "runtime/cpu/machine.h"
#include "runtime/regions/chain.h"

namespace mdh::runtime {
namespace {

constexpr size_t mostChains = 4;
/// With more operations for each byte, a step does not wait for memory.
constexpr double mostIntensity = 8;
/// Each thread keeps as many tiles in its caches from one ordinary launch to the next.
constexpr int64_t cachedTiles = 4;

int64_t bytesOf(const Call& call) {
  SmallArray<Span, 64> spans(call.buffers().size());
  findBufferSpans(call, spans.data());
  int64_t total = 0;
  for (const Span& span : std::span(spans.data(), call.buffers().size()))
    total += span.size();
  return total;
}

bool conflicts(const Chain& chain, const Call& call) {
  for (unsigned i = 0; i < call.accesses().size(); ++i)
    if (call.footprints()[i].active != 0 && chain.obstaclesTo(call.accesses()[i].use).meets(byteSetOf(call, i).span()))
      return true;
  return false;
}

class TimeTiles final : public Stage {
public:
  TimeTiles(CpuDevice& cpu, const Trace* trace) : cpu_(cpu), trace_(trace) {}

  void submit(Step step) override {
    const std::optional<size_t> needed = keepLongestConflict(*step.call);
    const int64_t bytes = needed || step.nest->slices != nullptr ? bytesOf(*step.call) : 0;
    const bool isLarge =
        bytes > cachedTiles * cpu_.tileBytes() && bytes > cachedTiles * cpu_.tileBytes() * cpu_.threads();
    const bool isLight = step.call->work() <= mostIntensity * static_cast<double>(std::max(bytes, cpu_.tileBytes()));
    const std::optional<std::vector<Pass>> passes =
        isLight && (needed || isLarge) ? passesOf(step, cpu_) : std::nullopt;
    if (needed && passes && chains_[*needed].tryAppend(step, *passes))
      return;
    if (needed)
      run(*needed);
    if (!passes || !isLarge || !startChain(step, *passes))
      runAtOnce(step, cpu_, cpu_, trace_);
  }

  Span touch(Span bytes, unsigned use) override {
    Span free = allAddresses;
    for (size_t at = 0; at < chains_.size();)
      if (const AddressSet& obstacles = chains_[at].obstaclesTo(use); obstacles.meets(bytes)) {
        run(at);
      } else {
        free = free.within(obstacles.gapAt(bytes.begin));
        ++at;
      }
    return free;
  }

  void forget(Span bytes) override { touch(bytes, MDH_WRITE); }
  void wait() override { finish(); }
  void finish() override {
    while (!chains_.empty())
      run(0);
  }
  [[nodiscard]] bool isIdle() const override { return chains_.empty(); }

private:
  void run(size_t position) {
    Chain chain = std::move(chains_[position]);
    chains_.erase(chains_.begin() + static_cast<ptrdiff_t>(position));
    chain.run(trace_);
  }

  /// Runs the other chains that the call must follow.
  std::optional<size_t> keepLongestConflict(const Call& call) {
    std::optional<size_t> longest;
    for (size_t at = 0; at < chains_.size(); ++at) {
      if (!conflicts(chains_[at], call))
        continue;
      if (longest) {
        run(chains_[*longest].stepCount() < chains_[at].stepCount() ? *longest : at);
        return keepLongestConflict(call);
      }
      longest = at;
    }
    return longest;
  }

  bool startChain(Step& step, const std::vector<Pass>& passes) {
    if (waveBytes_ == 0) // Other data and other processes want some of the shared cache too.
      waveBytes_ = cpu_.facts().cache_bytes + (readSharedCacheBytes("") / 2);
    Chain chain(cpu_, waveBytes_);
    if (passes.empty() || passes.front().slices == 1 || !chain.tryAppend(step, passes))
      return false;
    chains_.push_back(std::move(chain));
    if (chains_.size() > mostChains)
      run(static_cast<size_t>(std::ranges::min_element(chains_, {}, &Chain::stepCount) - chains_.begin()));
    return true;
  }

  CpuDevice& cpu_;
  const Trace* trace_;
  int64_t waveBytes_ = 0;
  std::vector<Chain> chains_;
};

} // namespace

std::unique_ptr<Stage> makeCpuStage(CpuDevice& cpu, const Trace* trace) {
  return std::make_unique<TimeTiles>(cpu, trace);
}

} // namespace mdh::runtime
