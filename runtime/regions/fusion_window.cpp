// The compiler proposes fusions from guesses. Here a call that may start one waits for the other members, and each
// guess is checked on the real arguments. A fusion that omits stores waits on, until a later call overwrites those
// bytes or the host forgets them. Whatever fails or is disturbed, the next proposal is tried, and last the call itself.
#include "runtime/regions/fusion_window.h"

#include "runtime/floating_point.h"
#include "runtime/overlap.h"

#include <deque>

namespace mdh::runtime {
namespace {

enum class Answer : std::uint8_t { No, NotYet, Yes };

/// May wrongly say no.
bool covers(ByteSet outer, ByteSet inner) {
  outer.simplify();
  inner.simplify();
  const auto areEqual = [](const mdh_step& first, const mdh_step& second) {
    return first.count == second.count && first.stride == second.stride;
  };
  if (outer.steps().empty())
    return outer.span().holds(inner.span());
  return outer.base == inner.base && outer.width >= inner.width &&
         std::ranges::equal(outer.steps(), inner.steps(), areEqual);
}

template <class Test> bool anyAccess(const Call& call, const Test& test) {
  for (unsigned i = 0; i < call.accesses().size(); ++i)
    if (call.footprints()[i].active != 0 && test(byteSetOf(call, i), call.accesses()[i].use))
      return true;
  return false;
}

struct Held {
  explicit Held(Step given) : step(std::move(given)), spans(step.call->buffers().size()), isWritten(spans.size()) {
    findBufferSpans(*step.call, spans.data());
    for (const mdh_access& access : step.call->accesses())
      if (access.use != MDH_READ)
        isWritten[access.buffer] = true;
  }

  Step step;
  std::vector<Span> spans; ///< Of each buffer.
  std::vector<bool> isWritten;
};

class FusionWindow final : public Stage {
public:
  explicit FusionWindow(std::unique_ptr<Stage> last) : last_(std::move(last)) {}

  void submit(Step step) override {
    if (held_.empty() && step.nest->fusion_count == 0) {
      last_->submit(std::move(step));
      return;
    }
    held_.emplace_back(std::move(step));
    releaseWhile([&] { return held_.size() > mostHeldCalls; });
  }

  Span touch(Span bytes, unsigned use) override {
    releaseWhile([&] { return conflicts(bytes, use); });
    Span free = last_->touch(bytes, use);
    forEachSpanInTheWay(use, [&](const Span& span) { free.avoid(span, bytes.begin); });
    return free;
  }

  void forget(Span bytes) override {
    releaseWhile([&] { return conflicts(bytes, MDH_WRITE); }, bytes);
    last_->forget(bytes);
  }

  void wait() override {
    releaseWhile([] { return true; });
    last_->wait();
  }

  void finish() override {
    releaseWhile([] { return true; });
    last_->finish();
  }

  [[nodiscard]] bool isIdle() const override { return held_.empty() && last_->isIdle(); }
  bool wouldUseGpu(Call& call) override { return last_->wouldUseGpu(call); }

private:
  template <class Visit> void forEachSpanInTheWay(unsigned use, const Visit& visit) const {
    for (const Held& held : held_)
      for (size_t i = 0; i < held.spans.size(); ++i)
        if (!held.spans[i].empty() && (use != MDH_READ || held.isWritten[i]))
          visit(held.spans[i]);
  }

  [[nodiscard]] bool conflicts(Span bytes, unsigned use) const {
    bool found = false;
    forEachSpanInTheWay(use, [&](const Span& span) { found = found || span.meets(bytes); });
    return found;
  }

  /// Passes on the calls that have nothing to wait for, and while `mustGo` holds the others too. `doomed` is about to
  /// cease to exist.
  template <class Test> void releaseWhile(const Test& mustGo, Span doomed = Span::none()) {
    while (!held_.empty()) {
      const mdh_region_nest& first = *held_.front().step.nest;
      if (refused_ == first.fusion_count) {
        passOn(std::move(held_.front().step), 1);
        continue;
      }
      const mdh_fusion& fusion = *first.fusions[refused_];
      const Answer answer = judge(fusion, doomed);
      if (answer == Answer::Yes) {
        passOn(fusedStep(fusion), fusion.member_count);
      } else if (answer == Answer::No || mustGo()) {
        ++refused_;
        fused_.reset();
      } else {
        return;
      }
    }
  }

  void passOn(Step step, size_t calls) {
    held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(calls));
    refused_ = 0;
    last_->submit(std::move(step));
  }

  Step fusedStep(const mdh_fusion& fusion) {
    Step step{.nest = fusion.fused, .call = std::move(fused_), .locations = {}};
    for (unsigned i = 0; i < fusion.member_count; ++i)
      step.locations.push_back(held_[i].step.locations.front());
    return step;
  }

  [[nodiscard]] const Call& callOf(const mdh_place& place) const { return *held_[place.member].step.call; }

  Answer judge(const mdh_fusion& fusion, Span doomed) {
    if (!fused_) {
      for (size_t i = 0; i < std::min<size_t>(fusion.member_count, held_.size()); ++i)
        if (held_[i].step.nest->nest != fusion.members[i])
          return Answer::No;
      if (held_.size() < fusion.member_count)
        return Answer::NotYet;
      fused_ = checkedCall(fusion);
      if (!fused_)
        return Answer::No;
    }
    Answer answer = Answer::Yes;
    for (const auto& [bytes, array] : omittedBy(fusion))
      answer = std::min(answer, isDead(bytes, fusion.member_count, doomed));
    return answer;
  }

  /// Null if a guess was wrong.
  std::unique_ptr<Call> checkedCall(const mdh_fusion& fusion) {
    if (!std::ranges::all_of(std::span(fusion.ties, fusion.tie_count), [&](const mdh_tie& tie) { return holds(tie); }))
      return nullptr;
    SmallArray<mdh_value, 128> arguments(fusion.argument_count);
    for (unsigned i = 0; i < fusion.argument_count; ++i)
      arguments.data()[i] = callOf(fusion.arguments[i]).values()[fusion.arguments[i].position];
    const DefaultFloatingPoint modes;
    auto call = std::make_unique<Call>(*fusion.fused->nest, arguments.data());
    if (call->prepare() != nullptr || checkOverlaps(*call) || !omissionsLieApart(fusion, *call))
      return nullptr;
    return suitsDevice(fusion) && last_->hasRoomFor(*call) ? std::move(call) : nullptr;
  }

  /// The busiest member decides, since the work of a fused nest with loops in its function is a rough estimate.
  bool suitsDevice(const mdh_fusion& fusion) {
    if (fusion.suits_cpu != 0 && fusion.suits_gpu != 0)
      return true;
    const auto busiest = std::ranges::max_element(held_.begin(), held_.begin() + fusion.member_count, {},
                                                  [](const Held& held) { return held.step.call->work(); });
    return (last_->wouldUseGpu(*busiest->step.call) ? fusion.suits_gpu : fusion.suits_cpu) != 0;
  }

  /// With a gap between the two, the fused buffer would span bytes that `touch` has given to the host.
  [[nodiscard]] bool holds(const mdh_tie& tie) const {
    const auto addressOf = [&](const mdh_place& place) {
      return callOf(place).pointerOf(callOf(place).buffers()[place.position]);
    };
    const auto spanOf = [&](const mdh_place& place) { return held_[place.member].spans[place.position]; };
    return addressOf(tie.first) == addressOf(tie.second) && spanOf(tie.first).meets(spanOf(tie.second));
  }

  [[nodiscard]] std::vector<std::pair<ByteSet, unsigned>> omittedBy(const mdh_fusion& fusion) const {
    std::vector<std::pair<ByteSet, unsigned>> omitted;
    for (const auto& [access, array] : std::span(fusion.omissions, fusion.omission_count))
      if (callOf(access).footprints()[access.position].active != 0)
        omitted.emplace_back(byteSetOf(callOf(access), access.position), array);
    return omitted;
  }

  [[nodiscard]] bool omissionsLieApart(const mdh_fusion& fusion, const Call& fused) const {
    const auto omitted = omittedBy(fusion);
    return std::ranges::none_of(omitted, [&](const auto& one) {
      const auto meets = [&](const ByteSet& bytes, unsigned /*use*/) { return mayIntersect(one.first, bytes); };
      return anyAccess(fused, meets) || std::ranges::any_of(omitted, [&](const auto& other) {
               return other.second < one.second && mayIntersect(one.first, other.first);
             });
    });
  }

  /// Whether nothing can read what the bytes hold before the call at `next`.
  [[nodiscard]] Answer isDead(const ByteSet& bytes, size_t next, Span doomed) const {
    const auto reads = [&](const ByteSet& set, unsigned use) {
      return use != MDH_OVERWRITE && mayIntersect(set, bytes);
    };
    const auto overwrites = [&](const ByteSet& set, unsigned use) {
      return use == MDH_OVERWRITE && covers(set, bytes);
    };
    for (; next < held_.size(); ++next) {
      if (anyAccess(*held_[next].step.call, reads))
        return Answer::No;
      if (anyAccess(*held_[next].step.call, overwrites))
        return Answer::Yes;
    }
    return doomed.holds(bytes.span()) ? Answer::Yes : Answer::NotYet;
  }

  std::unique_ptr<Stage> last_;
  std::deque<Held> held_;
  unsigned refused_ = 0;        ///< How many of the first call's fusions are out of the question.
  std::unique_ptr<Call> fused_; ///< The call of the next one, once it has passed its checks.
};

} // namespace

std::unique_ptr<Stage> makeFusionWindow(std::unique_ptr<Stage> last) {
  return std::make_unique<FusionWindow>(std::move(last));
}

} // namespace mdh::runtime
