#include "runtime/verify/verification.h"

#include <cstdio>
#include <cstring>
#include <numeric>

namespace mdh::runtime {
namespace {

std::string roughly(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.3g", value);
  return text.data();
}

} // namespace

bool Verification::isPossible(const mdh_nest& nest) {
  return nest.size >= offsetof(mdh_nest, replay) + sizeof(void*) && nest.replay != nullptr &&
         nest.replay->version >= 1 && nest.replay->version <= MDH_REPLAY_VERSION;
}

Verification::Verification(const mdh_nest& nest, const mdh_value* arguments)
    : call_(nest, arguments), buffers_(nest.buffer_count) {
  if (call_.rowBuffers().size() != 0)
    rows_.emplace(call_);
}

void Verification::findByteSets() {
  const auto add = [](Buffer& buffer, ByteSet set, bool isWritten) {
    set.simplify();
    buffer.span.include(set.span());
    buffer.touched.push_back(set);
    if (isWritten)
      buffer.written.push_back(set);
  };
  for (unsigned i = 0; i < call_.accesses().size(); ++i) {
    const mdh_access& access = call_.accesses()[i];
    if (call_.footprints()[i].active != 0 && call_.buffers()[access.buffer].is_scratch == 0)
      add(buffers_[access.buffer], byteSetOf(call_, i), access.use != MDH_READ);
  }
  for (unsigned i = 0; i < buffers_.size(); ++i) {
    if (call_.buffers()[i].is_scratch != 0)
      continue;
    buffers_[i].address = reinterpret_cast<intptr_t>(call_.pointerOf(call_.buffers()[i]));
    if (shapeOf(i).is_set_by_epilogue != 0) {
      ByteSet variable;
      variable.base = buffers_[i].address;
      variable.width = call_.buffers()[i].element_size;
      add(buffers_[i], variable, true);
    }
  }
}

void Verification::makeArea(std::span<Buffer* const> members, Span span) {
  if (std::ranges::all_of(members, [](const Buffer* member) { return member->written.empty(); }))
    return;
  int64_t granule = 0;
  for (const Buffer* member : members) {
    const int64_t size = call_.buffers()[static_cast<size_t>(member - buffers_.data())].element_size;
    granule = std::gcd(granule, std::gcd(size, member->span.begin - span.begin));
  }
  Area& area = areas_.emplace_back(span, granule);
  for (Buffer* member : members) {
    member->area = &area;
    for (const ByteSet& set : member->touched)
      forEachRun(set.steps(), set.base, [&](int64_t address) {
        // The program's bytes are read once: another thread may own those that the nest leaves alone.
        std::memcpy(area.computed.at(address), hostPointer(address), static_cast<size_t>(set.width));
        std::memcpy(area.replayed.at(address), area.computed.at(address), static_cast<size_t>(set.width));
      });
  }
}

void Verification::makeAreas() {
  std::vector<Buffer*> used;
  for (Buffer& buffer : buffers_)
    if (!buffer.span.empty())
      used.push_back(&buffer);
  std::ranges::sort(used, {}, [](const Buffer* buffer) { return buffer->span.begin; });
  for (auto first = used.begin(); first != used.end();) {
    Span span = (*first)->span;
    auto last = first + 1;
    for (; last != used.end() && span.meets((*last)->span); ++last)
      span.include((*last)->span);
    makeArea({first, last}, span);
    first = last;
  }
}

const char* Verification::moveToCopies() {
  if (std::vector<Span> spans(buffers_.size()); !findBufferSpans(call_, spans.data()))
    return extentTooLarge;
  try {
    findByteSets();
    makeAreas();
    std::vector<ReplayArray> arrays;
    for (const Buffer& buffer : buffers_)
      arrays.push_back({buffer.address, buffer.span, buffer.area != nullptr ? &buffer.area->replayed : nullptr});
    violation_ = replay(call_, std::move(arrays));
  } catch (const std::bad_alloc&) {
    stop("there is not enough memory for the copies; check a smaller problem");
  }
  if (violation_ && violation_->kind == Violation::Kind::OutOfBounds)
    stop("the nest touches " + elementAt(violation_->buffer, violation_->address) +
         ", which lies outside the array or its 'bounds' clause");
  for (unsigned i = 0; i < buffers_.size(); ++i)
    if (const Buffer& buffer = buffers_[i]; buffer.area != nullptr)
      call_.moveBuffer(call_.buffers()[i], buffer.area->computed.at(buffer.address));
  return nullptr;
}

void Verification::runEpilogue(std::string_view device) {
  device_ = device;
  // It may read an input beyond the footprints, which are all that was copied.
  for (unsigned i = 0; i < buffers_.size(); ++i)
    if (buffers_[i].area != nullptr && buffers_[i].written.empty())
      call_.moveBuffer(call_.buffers()[i], hostPointer(buffers_[i].address));
  call_.runEpilogue();
}

void* Verification::inProgram(int64_t address) const { return hostPointer(rows_ ? rows_->sourceOf(address) : address); }

Spelling Verification::spellingAt(unsigned buffer, int64_t address) const {
  const int64_t origin = buffers_[buffer].address;
  return spellElement(call_, buffer, address - origin, rows_ ? rows_->firstColumnAt(origin) : 0);
}

std::string Verification::elementAt(unsigned buffer, int64_t address) const { return spellingAt(buffer, address).text; }

unsigned Verification::typeAt(unsigned buffer, int64_t address) const {
  const unsigned type = shapeOf(buffer).type;
  return type == MDH_U16 ? spellingAt(buffer, address).halfType.value_or(type) : type;
}

std::string Verification::valuesAt(unsigned buffer, int64_t address) const {
  const unsigned type = typeAt(buffer, address);
  return describe(type, decode(type, buffers_[buffer].area->computed.at(address))) + " on " + device_ + " and " +
         describe(type, decode(type, inProgram(address))) + " after the original loop";
}

void Verification::stop(const std::string& message) const {
  throw Error(std::string(call_.nest().location) + ": MDH_VERIFY: " + message);
}

void Verification::compareElement(unsigned buffer, int64_t address, bool adopts) const {
  const Area& area = *buffers_[buffer].area;
  const unsigned type = shapeOf(buffer).type;
  const auto size = static_cast<size_t>(scalarTypes[type].size);
  const std::byte* computed = area.computed.at(address);
  // What neither the replay nor the kernels wrote may belong to another thread.
  const Shadow::State state = area.replayed.stateOf(address, type);
  if (state == Shadow::State::OtherElement ||
      (state == Shadow::State::Untouched && std::memcmp(computed, area.replayed.at(address), size) == 0))
    return;
  void* original = inProgram(address);
  if (std::memcmp(computed, original, size) == 0)
    return;
  const unsigned shown = typeAt(buffer, address);
  const Number replayed = settled(type, area.replayed.load(address, type));
  const double bound = 2 * (shown == type ? replayed : reinterpret(type, shown, replayed)).slack.radius;
  if (distance(shown, decode(shown, computed), decode(shown, original)) > bound)
    stop(elementAt(buffer, address) + " is " + valuesAt(buffer, address) +
         (bound != 0 ? "; rounding explains a difference of " + roughly(bound) + " at most" : "") +
         "\nCheck the directive's 'independent', 'private' and 'bounds' clauses. If they hold, the fault is mdhcc's.");
  if (adopts)
    std::memcpy(original, computed, size);
}

void Verification::compare() const {
  if (violation_) {
    const auto [kind, buffer, address] = *violation_;
    stop("two iterations touch " + elementAt(buffer, address) + ", and one of them writes it; this time it is " +
         valuesAt(buffer, address) + "\nThe iterations are not independent. Remove that clause, or change the data.");
  }
  // Where rounding decides which elements are written, the loop's stores cannot be undone. All its results then stay.
  const bool adopts = std::ranges::none_of(areas_, [](const Area& area) { return area.replayed.doubtsAll(); });
  for (unsigned i = 0; i < buffers_.size(); ++i)
    for (const ByteSet& set : buffers_[i].written)
      forEachRun(set.steps(), set.base, [&](int64_t address) {
        for (int64_t offset = 0; offset < set.width; offset += call_.buffers()[i].element_size)
          compareElement(i, address + offset, adopts);
      });
}

} // namespace mdh::runtime
