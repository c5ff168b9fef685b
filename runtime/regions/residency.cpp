#include "runtime/regions/residency.h"

#include "runtime/lone_call.h"
#include "runtime/regions/stage.h"

namespace mdh::runtime {
namespace {

constexpr size_t mostPlans = 256;

AddressSet unionOf(const std::vector<ByteSet>& sets) {
  AddressSet all;
  for (const ByteSet& set : sets)
    all.add(AddressSet(set));
  return all;
}

} // namespace

Residency::Residency(std::shared_ptr<Workplace> place, std::function<void(int64_t, int64_t)> onWriteBack)
    : place_(std::move(place)), engine_(*place_->engine), timeline_(place_->timeline),
      onWriteBack_(std::move(onWriteBack)), mirrors_(*place_) {
  place_->pool.addTenant(*this);
}

Residency::~Residency() { place_->pool.removeTenant(*this); }

/// Null if a footprint leaves the address space.
Residency::Plan* Residency::planFor(const Call& call) {
  key_.assign(1, reinterpret_cast<intptr_t>(&call.state()));
  for (const mdh_buffer& buffer : call.buffers())
    key_.push_back(buffer.is_scratch != 0 ? 0 : reinterpret_cast<intptr_t>(call.pointerOf(buffer)));
  for (const mdh_overlap_check& check : call.overlapChecks())
    key_.push_back(call.isWaived(check) ? 1 : 0);
  for (const mdh_access& access : call.accesses()) // The pieces of a nest differ in theirs.
    key_.push_back((int64_t{access.buffer} * 4) + access.use);
  for (const mdh_footprint& footprint : call.footprints()) {
    key_.push_back(footprint.active != 0 ? footprint.step_count : -1);
    if (footprint.active == 0)
      continue;
    key_.push_back(footprint.first);
    for (const mdh_step& step : stepsOf(footprint))
      key_.insert(key_.end(), {step.count, step.stride});
  }
  if (const auto known = plans_.find(key_); known != plans_.end())
    return &known->second;

  std::optional<Layout> layout = planLayout(call);
  if (!layout)
    return nullptr;
  Plan plan{.placement = {engine_, std::move(*layout)}, .parts = {}};
  for (const Allocation& allocation : plan.placement.copied) {
    const Transfers transfers = planTransfers(call, allocation);
    const AddressSet written = unionOf(transfers.fromDevice);
    plan.parts.push_back({.needed = unionOf(transfers.toDevice), .written = written, .writtenSpan = written.span()});
  }
  if (plans_.size() == mostPlans)
    plans_.clear();
  return &plans_.emplace(key_, std::move(plan)).first->second;
}

Traffic Residency::trafficOf(const Call& call) {
  Traffic traffic;
  const Plan* plan = planFor(call);
  for (size_t i = 0; plan != nullptr && i < plan->parts.size(); ++i) {
    const Part& part = plan->parts[i];
    traffic.onDevice += part.needed.without(valid_).size() + part.written.without(dirty_).size();
    // The host touches whole spans.
    traffic.onHost += dirty_.within(plan->placement.copied[i].span).size() + valid_.within(part.writtenSpan).size();
  }
  return traffic;
}

bool Residency::hasRoomFor(Call& call) {
  const Plan* plan = engine_.choose(call) ? planFor(call) : nullptr;
  return plan == nullptr || Demand(call, plan->placement.copied).fits(engine_.traits());
}

bool Residency::tryToCover(const Plan& plan, uint64_t round, bool isTight) {
  const std::vector<Allocation>& copied = plan.placement.copied;
  for (const Allocation& allocation : copied)
    if (Mirror* mirror = mirrors_.firstIn(allocation.span))
      mirror->lastUse = round;
  // Two that have come to share a mirror may disagree on its alignment.
  return std::ranges::all_of(copied, [&](const Allocation& one) { return mirrors_.cover(one, round, isTight); }) &&
         std::ranges::all_of(copied,
                             [&](const Allocation& one) { return mirrors_.firstIn(one.span)->hasRoomFor(one); });
}

const char* Residency::start(Call& call, Report& report) {
  if (!engine_.choose(call))
    return noScheduleFits;
  if (call.launches().size() == 0)
    return nullptr;
  Plan* plan = planFor(call);
  if (plan == nullptr)
    return extentTooLarge;
  const std::vector<Allocation>& copied = plan->placement.copied;
  if (!Demand(call, copied).fits(engine_.traits())) {
    touchFootprints(*this, call);
    if (!plan->placement.borrowed.empty())
      wait();
    return runAlone(*place_, call, report);
  }
  MemoryPool& pool = place_->pool;
  const uint64_t round = pool.admit(call, copied);
  std::vector<DeviceAddress> buffers = plan->placement.addresses(call);
  std::vector<DeviceBlock> scratch;
  Lane lane = 0;
  pool.placeOrClear([&, isTight = false]() mutable {
    if (!tryToCover(*plan, round, std::exchange(isTight, true)))
      return false;
    lane = timeline_.pickLane(predecessorsOf(*plan));
    const bool fits = pool.takeScratch(call, lane, scratch, buffers);
    if (!fits)
      pool.giveBack(scratch);
    return fits;
  });

  for (size_t i = 0; i < copied.size(); ++i) {
    Mirror& mirror = *mirrors_.firstIn(copied[i].span);
    bindBuffers(call, copied[i], mirror.zero(), buffers);
    if (mirror.epoch == 0)
      mirror.epoch = ++epochs_;
    if (plan->parts[i].epoch != mirror.epoch)
      report.bytesToDevice += upload(mirror, plan->parts[i].needed);
  }
  try {
    launch(call, *plan, lane, buffers, scratch);
  } catch (const Error& error) {
    throw LostResults(error.what());
  }
  pool.giveBack(scratch);
  return nullptr;
}

int64_t Residency::upload(Mirror& mirror, const AddressSet& bytes) {
  const AddressSet missing = bytes.without(valid_);
  if (missing.empty())
    return 0;
  const Span span = missing.span();
  Frontier predecessors;
  mirror.block.findHazards(mirror.offsetsOf(span), true, predecessors);
  timeline_.order(uploadLane, predecessors);
  const Copied copied = copySets(engine_, uploadLane, Direction::ToDevice, mirror.zero(), missing.pieces());
  const Ticket ticket = timeline_.mark(uploadLane);
  mirror.block.note(mirror.offsetsOf(span), true, ticket, timeline_);
  if (!copied.isDoneWithHost)
    usesOfHost_.note(span, false, ticket, timeline_);
  valid_.add(bytes);
  return copied.bytes;
}

Frontier Residency::predecessorsOf(const Plan& plan) {
  Frontier predecessors;
  for (size_t i = 0; i < plan.parts.size(); ++i) {
    const Span span = plan.placement.copied[i].span;
    const Mirror& mirror = *mirrors_.firstIn(span);
    mirror.block.findHazards(mirror.offsetsOf(span), false, predecessors);
    if (const Span written = plan.parts[i].writtenSpan; !written.empty())
      mirror.block.findHazards(mirror.offsetsOf(written), true, predecessors);
  }
  if (!plan.placement.borrowed.empty())
    predecessors.include(lastBorrower_);
  return predecessors;
}

void Residency::launch(const Call& call, Plan& plan, Lane lane, std::span<const DeviceAddress> buffers,
                       std::vector<DeviceBlock>& scratch) {
  const Placement& placement = plan.placement;
  Frontier predecessors = predecessorsOf(plan);
  for (const DeviceBlock& block : scratch)
    block.findHazards(block.whole(), true, predecessors);
  timeline_.order(lane, predecessors);
  const bool borrows = !placement.borrowed.empty();
  if (borrows)
    engine_.followProgram(lane);
  engine_.launch(lane, call, buffers);
  const bool isLeftToProgram = borrows && engine_.leadProgram(lane) && placement.isHiddenFromHost();
  const Ticket ticket = timeline_.mark(lane);

  if (!isLeftToProgram) {
    started_.include(ticket);
    hasWork_ = true;
  }
  for (DeviceBlock& block : scratch)
    block.note(block.whole(), true, ticket, timeline_);
  for (const Placement::Borrowed& borrowed : placement.borrowed) {
    lastBorrower_ = ticket;
    if (borrowed.isHostVisible)
      usesOfHost_.note(borrowed.allocation.span, borrowed.allocation.written, ticket, timeline_);
  }
  for (size_t i = 0; i < plan.parts.size(); ++i) {
    Part& part = plan.parts[i];
    Mirror& mirror = *mirrors_.firstIn(placement.copied[i].span);
    mirror.block.note(mirror.offsetsOf(placement.copied[i].span), false, ticket, timeline_);
    mirror.reads = mirror.writes = {};
    if (!part.writtenSpan.empty())
      mirror.block.note(mirror.offsetsOf(part.writtenSpan), true, ticket, timeline_);
    if (std::exchange(part.epoch, mirror.epoch) != mirror.epoch) {
      valid_.add(part.written);
      dirty_.add(part.written);
    }
  }
}

void Residency::writeBack(Mirror& mirror, const AddressSet& window) {
  const AddressSet wanted = window.within(dirty_);
  if (wanted.empty())
    return;
  const int64_t start = nowInNanoseconds();
  // Nothing is copied from a kernel that has failed.
  Frontier producers;
  mirror.block.findHazards(mirror.offsetsOf(wanted.span()), false, producers);
  timeline_.await(producers);
  const Copied copied = copySets(engine_, downloadLane, Direction::FromDevice, mirror.zero(), wanted.pieces());
  timeline_.finish(downloadLane);
  dirty_.remove(window);
  mirror.epoch = 0;
  onWriteBack_(copied.bytes, start);
}

void Residency::invalidate(Mirror& mirror, const AddressSet& window) {
  dirty_.remove(window);
  valid_.remove(window);
  mirror.epoch = 0;
}

void Residency::awaitUsersOfHost(Span bytes, bool writes) {
  Frontier users;
  usesOfHost_.findHazards(bytes, writes, users);
  timeline_.await(users);
}

std::optional<Span> Residency::freeAround(Span bytes, unsigned use) const {
  const bool writes = use != MDH_READ;
  const AddressSet& obstacles = writes ? valid_ : dirty_;
  Span free = allAddresses.within(obstacles.gapAt(bytes.begin));
  usesOfHost_.narrow(free, bytes.begin, writes, timeline_);
  return free.holds(bytes) ? std::optional(free) : std::nullopt;
}

Span Residency::touch(Span bytes, unsigned use) {
  if (bytes.empty())
    return bytes;
  const bool writes = use != MDH_READ;
  const AddressSet& obstacles = writes ? valid_ : dirty_;
  while (obstacles.meets(bytes)) {
    Mirror& mirror = *mirrors_.firstIn({.begin = obstacles.firstFrom(bytes.begin), .end = bytes.end});
    const Span inside = bytes.within(mirror.span);
    const AddressSet window = (writes ? mirror.writes : mirror.reads).windowFor(inside, mirror.span);
    if (use == MDH_OVERWRITE)
      dirty_.remove(AddressSet(inside));
    writeBack(mirror, window);
    if (writes)
      invalidate(mirror, window);
  }
  awaitUsersOfHost(bytes, writes);
  return freeAround(bytes, use).value_or(bytes);
}

void Residency::share(const AddressSet& bytes) {
  const Span span = bytes.span();
  for (Span rest = span; Mirror* mirror = mirrors_.firstIn(rest); rest.begin = mirror->span.end)
    writeBack(*mirror, bytes.within(mirror->span));
  awaitUsersOfHost(span, false);
}

void Residency::discard(const AddressSet& bytes) {
  const Span span = bytes.span();
  for (Span rest = span; Mirror* mirror = mirrors_.firstIn(rest); rest.begin = mirror->span.end)
    if (const AddressSet outdated = bytes.within(mirror->span).within(valid_); !outdated.empty())
      invalidate(*mirror, outdated);
  awaitUsersOfHost(span, true);
}

void Residency::forget(Span bytes) {
  awaitUsersOfHost(bytes, true);
  while (Mirror* mirror = mirrors_.firstIn(bytes)) {
    invalidate(*mirror, AddressSet(bytes.within(mirror->span)));
    bytes.begin = mirror->span.end;
    if (!valid_.meets(mirror->span))
      mirrors_.drop(*mirror);
  }
}

void Residency::wait() {
  timeline_.await(started_);
  hasWork_ = false;
}

void Residency::finish() {
  // Early results then cross while later kernels run.
  for (Mirror* mirror : mirrors_.byLastUse())
    writeBack(*mirror, AddressSet(mirror->span));
  wait();
  for (Mirror* mirror : mirrors_.byLastUse())
    evict(*mirror);
}

uint64_t Residency::oldestUse() const {
  const Mirror* mirror = mirrors_.oldest();
  return mirror != nullptr ? mirror->lastUse : std::numeric_limits<uint64_t>::max();
}

void Residency::evictOldest() { evict(*mirrors_.firstIn(mirrors_.oldest()->span)); }

void Residency::evict(Mirror& mirror) {
  const AddressSet all(mirror.span);
  writeBack(mirror, all);
  awaitUsersOfHost(mirror.span, true);
  invalidate(mirror, all);
  mirrors_.drop(mirror);
}

} // namespace mdh::runtime
