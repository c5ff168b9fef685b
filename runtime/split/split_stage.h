// Runs calls on several members. Each keeps what its pieces have read and written, and gets from the others only what
// it lacks. Outside a region a call is a region of its own.
#pragma once

#include "runtime/split/helpers.h"
#include "runtime/split/member.h"
#include "runtime/split/split_device.h"

#include <set>

namespace mdh::runtime {

class SplitStage final : public Stage {
public:
  SplitStage(const Crew& crew, CpuDevice& cpu, const Trace* trace);

  /// As Device::run, on an idle stage. The report's names last as long as the stage.
  const char* run(Call& call, Report& report);

  void submit(Step step) override;
  Span touch(Span bytes, unsigned use) override;
  void forget(Span bytes) override;
  void wait() override;
  void finish() override;
  [[nodiscard]] bool isIdle() const override;
  bool wouldUseGpu(Call& call) override;
  bool hasRoomFor(Call& call) override;

private:
  /// The members that may take part in one call.
  struct Lineup {
    std::vector<int64_t> weights;
    size_t first = Assignment::onHost; ///< It takes what cannot be split.
    const char* whyUnsplit = nullptr;
    const char* whyUnfit = nullptr; ///< If no member can run it.
  };

  void renewMembers();
  void runJobs(std::span<const std::function<void()>> jobs);
  [[nodiscard]] bool isRemote(const Assignment& task) const {
    return task.member != Assignment::onHost && task.member >= members_.size();
  }
  Lineup lineupFor(Call& call);
  void start(Call& call, const Lineup& lineup, Report& report);
  bool accepts(size_t member, const Piece& piece);
  void runRound(const Round& round);
  void outdateCopies(const Round& round);
  void finishMembers();
  /// Adds what has been launched and copied since the last time. `names` gains the devices of this process that did so.
  void collect(Report& report, std::vector<std::string_view>& names);
  std::string_view nameOf(std::span<const std::string_view> names);
  template <class Action> void tracingCopies(Action action);

  const Crew& crew_;
  CpuDevice& cpu_;
  const Trace* trace_;
  Helpers helpers_; ///< They outlive the members, whose guards they have made.
  std::deque<Member> members_;
  Member host_;
  std::unique_ptr<Remotes> remotes_;
  std::set<std::string, std::less<>> names_;
};

} // namespace mdh::runtime
