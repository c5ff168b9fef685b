// A set is a row of bands, and a band repeats a pattern that is a set again: a grid's interior is one band of planes,
// whose pattern is one band of rows. Where two bands overlap, their result repeats with a common multiple of their
// periods, so it is worked out for one such stretch only.
#include "runtime/address_set.h"

#include <numeric>

namespace mdh::runtime {
namespace {

constexpr int64_t lowest = std::numeric_limits<int64_t>::min(), highest = std::numeric_limits<int64_t>::max();

Span widened(Span span) { return {.begin = span.begin - 1, .end = span.end + 1}; }

ByteSet repeated(ByteSet set, mdh_step step) {
  if (step.count > 1)
    set.addStep(step);
  return set;
}

} // namespace

int64_t AddressSet::Band::periodStartAt(int64_t address) const {
  const int64_t phase = (address - origin) % period;
  return address - phase - (phase < 0 ? period : 0);
}

AddressSet::Band AddressSet::Band::clipped(Span window) const {
  Band band = *this;
  band.span = span.within(window);
  return band;
}

AddressSet AddressSet::Band::unrolled(Span window) const {
  AddressSet set;
  for (int64_t start = periodStartAt(window.begin); start < window.end; start += period)
    set.append(pattern->within(Span{.begin = window.begin - start, .end = window.end - start}), start);
  return set;
}

bool AddressSet::Band::isContinuedBy(const Band& next) const {
  if (span.end != next.span.begin || !pattern != !next.pattern)
    return false;
  if (!pattern || period != next.period)
    return !pattern;
  if (pattern == next.pattern && (origin - next.origin) % period == 0)
    return true;
  const Span window{.begin = span.end, .end = span.end + period};
  const AddressSet own = unrolled(window);
  const AddressSet other = next.unrolled(window);
  return own.without(other).empty() && other.without(own).empty();
}

AddressSet::AddressSet(Span span) { append({.span = span}); }

AddressSet::AddressSet(ByteSet set) {
  set.simplify();
  AddressSet inner(Span{.begin = 0, .end = set.width});
  int64_t extent = set.width;
  for (const mdh_step& step : set.steps()) {
    const int64_t reach = (step.count - 1) * step.stride;
    if (step.stride >= extent) {
      const auto pattern = std::make_shared<const AddressSet>(std::exchange(inner, {}));
      inner.append({.span = {.begin = 0, .end = extent + reach}, .period = step.stride, .pattern = pattern});
    } else {
      // The repetitions interleave. Each round doubles their number.
      for (int64_t covered = 1; covered < step.count;) {
        const int64_t more = std::min<int64_t>(covered, step.count - covered);
        AddressSet shifted;
        shifted.append(inner, more * step.stride);
        inner.add(shifted);
        covered += more;
      }
    }
    extent += reach;
  }
  append(inner, set.base);
}

int64_t AddressSet::size() const {
  int64_t total = 0;
  for (const Band& band : bands_) {
    if (!band.pattern) {
      total += band.span.size();
      continue;
    }
    const Span rest{.begin = band.span.end - (band.span.size() % band.period), .end = band.span.end};
    total += (band.span.size() / band.period * band.pattern->size()) + band.unrolled(rest).size();
  }
  return total;
}

Span AddressSet::span() const { return {.begin = firstFrom(lowest), .end = endBefore(highest)}; }

AddressSet::Bands AddressSet::bandsMeeting(Span span) const {
  const auto first =
      std::ranges::partition_point(bands_, [&](const Band& band) { return band.span.end <= span.begin; });
  return {first,
          std::partition_point(first, bands_.end(), [&](const Band& band) { return band.span.begin < span.end; })};
}

int64_t AddressSet::firstFrom(int64_t address) const {
  for (const Band& band : bandsMeeting({.begin = address, .end = highest})) {
    const int64_t from = std::max(address, band.span.begin);
    if (!band.pattern)
      return from;
    const int64_t start = band.periodStartAt(from);
    const int64_t offset = band.pattern->firstFrom(from - start);
    const int64_t found = start + (offset != highest ? offset : band.period + band.pattern->firstFrom(0));
    if (found < band.span.end)
      return found;
  }
  return highest;
}

int64_t AddressSet::endBefore(int64_t address) const {
  for (Bands bands = bandsMeeting({.begin = lowest, .end = address}); !bands.empty();
       bands = bands.first(bands.size() - 1)) {
    const Band& band = bands.back();
    const int64_t limit = std::min(address, band.span.end);
    if (!band.pattern)
      return limit;
    const int64_t start = band.periodStartAt(limit);
    const int64_t offset = band.pattern->endBefore(limit - start);
    const int64_t found = start + (offset != lowest ? offset : band.pattern->endBefore(highest) - band.period);
    if (found > band.span.begin)
      return found;
  }
  return lowest;
}

void AddressSet::append(Band band) {
  if (band.span.empty() || (band.pattern && band.pattern->empty()))
    return;
  if (band.pattern) {
    if (const Band& first = band.pattern->bands_.front(); !first.pattern && first.span.size() == band.period) {
      band = {.span = band.span};
    } else if (band.span.size() / 2 < band.period) {
      append(band.unrolled(band.span));
      return;
    }
  }
  if (!bands_.empty() && bands_.back().isContinuedBy(band))
    bands_.back().span.end = band.span.end;
  else
    bands_.push_back(std::move(band));
}

void AddressSet::append(const AddressSet& set, int64_t shift) {
  for (Band band : set.bands_) {
    band.span = {.begin = band.span.begin + shift, .end = band.span.end + shift};
    band.origin += shift;
    append(std::move(band));
  }
}

/// The bands have the same span.
void AddressSet::appendCombined(const Band& first, const Band& second, Operation operation) {
  const Span span = first.span;
  if (!first.pattern || !second.pattern) {
    if (operation == Operation::Union) {
      append({.span = span});
    } else if (second.pattern) {
      const AddressSet gaps = AddressSet(Span{.begin = 0, .end = second.period}).without(*second.pattern);
      append({span, second.origin, second.period, std::make_shared<const AddressSet>(gaps)});
    }
    return;
  }
  const int64_t factor = first.period / std::gcd(first.period, second.period);
  const int64_t period = factor <= span.size() / second.period ? factor * second.period : span.size();
  const Span window{.begin = span.begin, .end = span.begin + period};
  const auto contents = [&](const Band& band) {
    if (band.period == std::max(first.period, second.period))
      return band.unrolled(window);
    AddressSet set;
    set.append(band.clipped(window));
    return set;
  };
  AddressSet pattern;
  pattern.append(combine(contents(first).bands_, contents(second).bands_, operation), -span.begin);
  append({span, span.begin, period, std::make_shared<const AddressSet>(std::move(pattern))});
}

AddressSet AddressSet::combine(Bands first, Bands second, Operation operation) {
  AddressSet result;
  const auto frontOf = [](Bands bands) { return bands.empty() ? Span{highest, highest} : bands.front().span; };
  for (int64_t position = lowest; !first.empty() || (operation == Operation::Union && !second.empty());) {
    const Span one = frontOf(first);
    const Span other = frontOf(second);
    const int64_t begin = std::max(position, std::min(one.begin, other.begin));
    const bool inFirst = one.begin <= begin;
    const bool inSecond = other.begin <= begin;
    position = std::min(inFirst ? one.end : one.begin, inSecond ? other.end : other.begin);
    const Span stretch{.begin = begin, .end = position};
    if (inFirst && inSecond)
      result.appendCombined(first.front().clipped(stretch), second.front().clipped(stretch), operation);
    else if (inFirst || operation == Operation::Union)
      result.append((inFirst ? first : second).front().clipped(stretch));
    first = first.subspan(one.end == position ? 1 : 0);
    second = second.subspan(other.end == position ? 1 : 0);
  }
  return result;
}

AddressSet AddressSet::within(Span span) const {
  AddressSet set;
  for (const Band& band : bandsMeeting(span))
    set.append(band.clipped(span));
  return set;
}

AddressSet AddressSet::without(const AddressSet& other) const {
  return combine(bands_, other.bandsMeeting(span()), Operation::Difference);
}

void AddressSet::replace(Bands old, AddressSet fresh) {
  const auto first = bands_.begin() + (old.data() - bands_.data());
  const auto position = bands_.erase(first, first + std::ssize(old));
  bands_.insert(position, std::make_move_iterator(fresh.bands_.begin()), std::make_move_iterator(fresh.bands_.end()));
}

void AddressSet::add(const AddressSet& other) {
  if (other.without(*this).empty())
    return;
  // What `other` covers takes on its shape, so the cuts of earlier removals heal.
  const Bands near = bandsMeeting(widened(other.span()));
  replace(near, combine(other.bands_, combine(near, other.bands_, Operation::Difference).bands_, Operation::Union));
}

void AddressSet::remove(const AddressSet& other) {
  if (!meets(other.span()))
    return;
  const Bands near = bandsMeeting(other.span());
  replace(near, combine(near, other.bands_, Operation::Difference));
}

void AddressSet::collectPieces(const ByteSet& repetitions, std::vector<ByteSet>& pieces) const {
  for (size_t i = 0; i < bands_.size();) {
    const Band& band = bands_[i];
    const Span span = band.span;
    if (band.pattern) {
      const int64_t count = span.size() / band.period;
      const int64_t cut = span.begin + (span.size() % band.period);
      band.unrolled({.begin = span.begin, .end = cut})
          .collectPieces(repeated(repetitions, {.count = count + 1, .stride = band.period}), pieces);
      band.unrolled({.begin = cut, .end = span.begin + band.period})
          .collectPieces(repeated(repetitions, {.count = count, .stride = band.period}), pieces);
      ++i;
      continue;
    }
    // Rows that were added one by one are still one piece.
    mdh_step rows{.count = 1, .stride = i + 1 < bands_.size() ? bands_[i + 1].span.begin - span.begin : 0};
    for (++i; i < bands_.size() && !bands_[i].pattern && bands_[i].span.size() == span.size() &&
              bands_[i].span.begin == span.begin + (rows.count * rows.stride);
         ++i)
      ++rows.count;
    ByteSet& piece = pieces.emplace_back(repeated(repetitions, rows));
    piece.base = span.begin;
    piece.width = span.size();
    piece.simplify();
  }
}

std::vector<ByteSet> AddressSet::pieces() const {
  std::vector<ByteSet> pieces;
  collectPieces({}, pieces);
  return pieces;
}

} // namespace mdh::runtime
