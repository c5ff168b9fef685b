#include "runtime/split/split_stage.h"

#include "runtime/cpu/cpu_device.h"
#include "runtime/cuda/program_arrays.h"
#include "runtime/exit_guard.h"

namespace mdh::runtime {

SplitStage::SplitStage(const Crew& crew, CpuDevice& cpu, const Trace* trace)
    : crew_(crew), cpu_(cpu), trace_(trace), host_(cpu, cpu),
      remotes_(crew.makeRemotes ? crew.makeRemotes() : nullptr) {
  renewMembers();
}

void SplitStage::renewMembers() {
  members_.clear();
  for (const std::unique_ptr<Device>& device : crew_.devices)
    members_.emplace_back(device ? *device : cpu_, cpu_, remotes_ ? Member::Origin::Found : Member::Origin::Named);
}

void SplitStage::runJobs(std::span<const std::function<void()>> jobs) {
  try {
    helpers_.run(jobs);
  } catch (const Error&) {
    renewMembers(); // The exit that follows would wait for the results that they hold.
    throw;
  }
}

const char* SplitStage::run(Call& call, Report& report) {
  call.makeExact();
  if (SmallArray<Span, 64> spans(call.buffers().size()); !findBufferSpans(call, spans.data()))
    return extentTooLarge;
  const Lineup lineup = lineupFor(call);
  if (lineup.whyUnfit != nullptr)
    return lineup.whyUnfit;
  start(call, lineup, report);
  finishMembers();
  std::vector<std::string_view> names;
  collect(report, names);
  return nullptr;
}

void SplitStage::submit(Step step) {
  const int64_t begin = trace_ != nullptr ? nowInNanoseconds() : 0;
  if (ExitGuard::isAwaited())
    finish();
  Report report;
  start(*step.call, lineupFor(*step.call), report);
  if (trace_ != nullptr)
    trace_->append({.nests = step.locations,
                    .fallback = std::nullopt,
                    .seconds = secondsSince(begin),
                    .report = report,
                    .kernels = report.kernels});
}

SplitStage::Lineup SplitStage::lineupFor(Call& call) {
  Lineup lineup{.weights = crew_.weights};
  const std::optional<unsigned> owner = ProgramArrays(call).device();
  const char* refusal = nullptr;
  for (size_t at = members_.size(); at-- > 0;) {
    // A rank's `cpu` stands in for its GPU.
    const char* reason = remotes_ ? nullptr : members_[at].device().whyUnfit(call);
    refusal = reason != nullptr ? reason : refusal;
    if (reason != nullptr)
      lineup.weights[at] = 0;
    else if (owner ? members_[at].device().reaches(*owner)
                   : lineup.weights[at] > 0 || lineup.first == Assignment::onHost || lineup.weights[lineup.first] == 0)
      lineup.first = at;
  }
  if (lineup.first == Assignment::onHost)
    lineup.whyUnfit = refusal;
  if (owner)
    lineup.whyUnsplit = "its arrays lie in the program's CUDA memory";
  else if (homsOf(call.nest()).size() == 0)
    lineup.whyUnsplit = call.work() == 0 ? "it has nothing to compute" : "an older mdhcc has compiled it";
  else if (remotes_ && lineup.whyUnfit == nullptr)
    lineup.whyUnsplit = remotes_->open();
  const auto isPositive = [](int64_t weight) { return weight > 0; };
  if (lineup.whyUnsplit == nullptr && std::ranges::count_if(lineup.weights, isPositive) < 2) {
    lineup.whyUnsplit = refusal != nullptr ? refusal : "only one device has a share";
    if (const auto only = std::ranges::find_if(lineup.weights, isPositive); only != lineup.weights.end())
      lineup.first = static_cast<size_t>(only - lineup.weights.begin());
  }
  return lineup;
}

void SplitStage::start(Call& call, const Lineup& lineup, Report& report) {
  const Piece whole = wholeOf(call);
  HostArrays memory;
  std::vector<Round> rounds;
  report.whyUnsplit = lineup.whyUnsplit;
  if (lineup.whyUnsplit == nullptr) {
    Piece withTemporaries = whole;
    call.choose(cpu_.facts());
    provideTemporaries(withTemporaries, call, memory);
    bool isSplit = false;
    for (unsigned hom = 0; hom < homsOf(call.nest()).size(); ++hom) {
      const Cutter cutter(withTemporaries, hom);
      if (cutter.work() == 0)
        continue;
      Sharing sharing = shareOut(
          cutter, lineup.weights, [this](size_t member, const Piece& piece) { return accepts(member, piece); }, memory);
      if (sharing.whyUnsplit != nullptr)
        sharing.rounds.emplace_back().emplace_back(lineup.first, cutter.cut(cutter.box(), {}));
      isSplit = isSplit || sharing.whyUnsplit == nullptr;
      report.whyUnsplit = sharing.whyUnsplit;
      std::ranges::move(sharing.rounds, std::back_inserter(rounds));
    }
    report.whyUnsplit = isSplit ? nullptr : rounds.empty() ? "it has nothing to compute" : report.whyUnsplit;
  }
  if (report.whyUnsplit != nullptr) {
    rounds.clear();
    rounds.emplace_back().emplace_back(lineup.first, whole);
  }

  bool hasRemotePiece = false;
  for (const Round& round : rounds) {
    runRound(round);
    hasRemotePiece = hasRemotePiece || std::ranges::any_of(round, [&](const auto& task) { return isRemote(task); });
  }
  for (const Span& bytes : memory.spans())
    forget(bytes);
  std::vector<std::string_view> names;
  const std::string_view hostName = host_.report(report);
  collect(report, names);
  if (!hasRemotePiece)
    report.device = names.empty() ? hostName : nameOf(names);
  else
    report.device = *names_.insert(report.whyUnsplit == nullptr ? "mpi" : "rank:" + std::to_string(lineup.first)).first;
}

bool SplitStage::accepts(size_t member, const Piece& piece) {
  const PieceCall own(piece);
  if (remotes_ || members_[member].stage() == nullptr)
    return own.call->choose(cpu_.facts());
  return members_[member].device().whyUnfit(*own.call) == nullptr;
}

void SplitStage::runRound(const Round& round) {
  for (size_t at = 0; at < members_.size(); ++at)
    for (const Assignment& task : round)
      if (task.member != at && !members_[at].isIdle())
        members_[at].stage()->share(task.needed);
  outdateCopies(round);
  if (remotes_ && !remotes_->isIdle())
    remotes_->start(round);

  std::vector<std::function<void()>> jobs;
  for (const Assignment& task : round) {
    if (isRemote(task))
      continue;
    Member& member = task.member == Assignment::onHost ? host_ : members_[task.member];
    // The threads of `cpu` take their caller as one of them.
    jobs.insert(member.stage() == nullptr ? jobs.begin() : jobs.end(), [&] { member.start(task.piece); });
  }
  runJobs(jobs);
  // A piece's footprints may hold bytes that it does not read, and that another piece has written meanwhile.
  if (round.size() > 1)
    outdateCopies(round);
}

void SplitStage::outdateCopies(const Round& round) {
  for (size_t at = 0; at < members_.size(); ++at)
    for (const Assignment& task : round)
      if (task.member != at && !members_[at].isIdle())
        members_[at].stage()->discard(task.written);
}

void SplitStage::collect(Report& report, std::vector<std::string_view>& names) {
  for (Member& member : members_)
    if (const std::string_view name = member.report(report); !name.empty() && std::ranges::count(names, name) == 0)
      names.push_back(name);
  if (remotes_)
    remotes_->report(report);
}

std::string_view SplitStage::nameOf(std::span<const std::string_view> names) {
  std::string list;
  for (const std::string_view name : names)
    list.append(list.empty() ? "" : ",").append(name);
  return *names_.insert(std::move(list)).first;
}

template <class Action> void SplitStage::tracingCopies(Action action) {
  const int64_t begin = trace_ != nullptr ? nowInNanoseconds() : 0;
  action();
  if (trace_ == nullptr)
    return;
  TraceLine line;
  if (remotes_)
    remotes_->report(line.report);
  const bool isFromRanks = line.report.bytesFromDevice != 0;
  std::vector<std::string_view> names;
  collect(line.report, names);
  if (line.report.bytesFromDevice == 0)
    return;
  line.report.device = isFromRanks ? "mpi" : nameOf(names);
  line.seconds = secondsSince(begin);
  trace_->append(line);
}

Span SplitStage::touch(Span bytes, unsigned use) {
  Span free = allAddresses;
  tracingCopies([&] {
    for (const Member& member : members_)
      if (!member.isIdle())
        free = free.within(member.stage()->touch(bytes, use));
    if (remotes_)
      free = free.within(remotes_->touch(bytes, use));
  });
  return free;
}

void SplitStage::forget(Span bytes) {
  for (const Member& member : members_)
    if (!member.isIdle())
      member.stage()->forget(bytes);
  if (remotes_)
    remotes_->forget(bytes);
}

void SplitStage::wait() {
  for (const Member& member : members_)
    if (!member.isIdle())
      member.stage()->wait();
  if (remotes_)
    remotes_->wait();
}

void SplitStage::finish() {
  tracingCopies([&] { finishMembers(); });
}

void SplitStage::finishMembers() {
  if (remotes_)
    remotes_->finish();
  std::vector<std::function<void()>> jobs;
  for (const Member& member : members_)
    if (!member.isIdle())
      jobs.emplace_back([&] { member.stage()->finish(); });
  runJobs(jobs);
}

bool SplitStage::isIdle() const {
  return std::ranges::all_of(members_, &Member::isIdle) && (!remotes_ || remotes_->isIdle());
}

bool SplitStage::wouldUseGpu(Call& call) {
  return std::ranges::any_of(members_,
                             [&](const Member& one) { return one.stage() && one.stage()->wouldUseGpu(call); });
}

bool SplitStage::hasRoomFor(Call& call) {
  return std::ranges::all_of(members_,
                             [&](const Member& one) { return !one.stage() || one.stage()->hasRoomFor(call); });
}

} // namespace mdh::runtime
