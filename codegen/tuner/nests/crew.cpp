#include "codegen/tuner/nests/crew.h"

#include "codegen/tuner/report/text.h"

#include <algorithm>

namespace mdh::tuner {
namespace {

void close(Crew::Member& member, Outcome outcome, const std::string& problem) {
  member.isBusy = false;
  member.stepSeconds = now() - member.since;
  Trial& trial = member.trial;
  trial.outcome = outcome;
  trial.problem = problem;
  (member.step == Step::Build  ? trial.buildSeconds
   : member.step == Step::Time ? trial.measureSeconds
                               : trial.checkSeconds) += member.stepSeconds;
}

} // namespace

void Crew::remove(const Member& member) {
  members_.remove_if([&](const Member& each) { return &each == &member; });
}

void Crew::ask(Member& member, Step step) {
  member.step = step;
  member.isBusy = true;
  member.since = now();
  member.candidate.send(step);
}

Crew::Member* Crew::await(const Limit& limit, double deadline, int patience, const Member* only) {
  std::vector<Member*> busy;
  std::vector<int> channels;
  for (Member& member : members_)
    if (member.isBusy && (!only || only == &member)) {
      busy.push_back(&member);
      channels.push_back(member.candidate.process().channel());
    }
  if (busy.empty())
    return nullptr;
  const auto dueOf = [&](const Member* member) { return member->since + limit(member->step); };
  Member* const late = *std::ranges::min_element(busy, {}, dueOf);
  if (const std::optional<std::size_t> ready = waitForAny(channels, std::min(deadline, dueOf(late)), patience)) {
    Member& member = *busy[*ready];
    member.reply = member.candidate.receive();
    close(member, member.reply.outcome, member.reply.problem.data());
    return &member;
  }
  if (now() < dueOf(late))
    return nullptr;
  late->candidate.process().pause(); // It may wait a while for its removal, and must not disturb a measurement.
  close(*late, Outcome::TimedOut,
        (late->step == Step::Build ? "was still being built after " : "hung or was far too slow: cut off after ") +
            formatCost(limit(late->step), true));
  return late;
}

void Crew::leaveAlone(const Member& member, const std::function<void()>& action) {
  std::vector<Member*> others;
  for (Member& other : members_)
    if (other.isBusy && &other != &member)
      others.emplace_back(&other)->candidate.process().pause();
  const double start = now();
  action();
  for (Member* other : others) {
    other->since += now() - start;
    other->candidate.process().resume();
  }
}

} // namespace mdh::tuner
