#include "runtime/row_table.h"

#include "runtime/transfer_plan.h"

#include <cstring>
#include <numeric>

namespace mdh::runtime {
namespace {

constexpr int64_t pointerSize = sizeof(void*);

/// A copy may be this much larger than the rows that it holds, since each is as long there as the longest.
constexpr double mostPaddingFactor = 64;
constexpr double freePaddingBytes = 256 << 20;

std::byte* bytesAt(int64_t address) { return static_cast<std::byte*>(hostPointer(address)); }

} // namespace

template <class Visit> void RowTable::forEachRow(Visit visit) const {
  int64_t index = firstIndex_;
  for (const Row& row : rows_) {
    if (!row.touched.empty())
      visit(index, row);
    ++index;
  }
}

int64_t rowAddressIn(const void* table, int64_t index) {
  intptr_t address = 0;
  std::memcpy(&address, static_cast<const std::byte*>(table) + (index * pointerSize), sizeof address);
  return address;
}

void RowTable::addUnit(int64_t unit) { unit_ = std::lcm(unit_, unit); }

void RowTable::touch(int64_t index, Span columns, int64_t use) {
  if (rows_.empty())
    firstIndex_ = index;
  for (; index < firstIndex_; --firstIndex_)
    rows_.emplace_front();
  const auto position = static_cast<size_t>(index - firstIndex_);
  if (position >= rows_.size())
    rows_.resize(position + 1);
  Row& row = rows_[position];
  row.touched.include(columns);
  if (use == MDH_READ)
    return;
  const bool continues = row.written.empty() || (columns.begin <= row.written.end && row.written.begin <= columns.end);
  row.isWrittenWhole = row.isWrittenWhole && continues && use == MDH_OVERWRITE;
  row.written.include(columns);
}

bool RowTable::findSpacing() {
  const int64_t first = addressOf(firstIndex_);
  const int64_t steps = std::ssize(rows_) - 1;
  pitch_ = steps > 0 ? (addressOf(firstIndex_ + steps) - first) / steps
                     : (rows_.front().touched.size() + unit_ - 1) / unit_ * unit_;
  bool isArray = pitch_ % unit_ == 0;
  forEachRow([&](int64_t index, const Row&) {
    isArray = isArray && addressOf(index) - first == (index - firstIndex_) * pitch_;
  });
  int64_t skipped = 0;
  if (!isArray || __builtin_mul_overflow(firstIndex_, pitch_, &skipped) || std::abs(skipped) > first)
    return false;
  origin_ = first - skipped;
  return true;
}

bool RowTable::placeWhereTheyLie(bool allowsGaps) {
  if (!findSpacing())
    return false;
  const Span columns = rows_.front().touched;
  const bool areApart = std::abs(pitch_) >= columns.size();
  bool areAlike = true;
  int64_t count = 0;
  forEachRow([&](int64_t, const Row& row) {
    areAlike = areAlike && row.touched.begin == columns.begin && row.touched.end == columns.end &&
               (areApart || row.written.empty());
    ++count;
  });
  const bool hasGaps = rows_.size() > 1 && (count < std::ssize(rows_) || std::abs(pitch_) > columns.size());
  if (!areAlike || (hasGaps && !allowsGaps))
    return false;
  hasGaps_ = hasGaps;
  return true;
}

bool RowTable::placeIfEvenlySpaced() { return findSpacing() && std::abs(pitch_) >= columns().size(); }

bool RowTable::holds(const Outline& footprint) const {
  const int64_t firstColumn = columns().begin;
  const auto isInRow = [&](int64_t address, int64_t bytes) {
    const int64_t distance = address - origin_ - firstColumn;
    const int64_t column = (((distance % pitch_) + std::abs(pitch_)) % pitch_) + firstColumn;
    const int64_t position = ((address - origin_ - column) / pitch_) - firstIndex_;
    return position >= 0 && position < std::ssize(rows_) &&
           rows_[static_cast<size_t>(position)].touched.holds({.begin = column, .end = column + bytes});
  };
  if (footprint.pitch < std::abs(pitch_))
    return isInRow(footprint.span.begin, footprint.span.size());
  for (int64_t address = footprint.span.begin; address < footprint.span.end; address += footprint.pitch)
    if (!isInRow(address, footprint.width))
      return false;
  return footprint.pitch > longestFilledStride || footprint.width == footprint.pitch;
}

Span RowTable::columns() const {
  Span all = Span::none();
  forEachRow([&](int64_t, const Row& row) { all.include(row.touched); });
  return all;
}

const char* RowTable::gather() {
  Span columns = this->columns();
  double touched = 0;
  forEachRow([&](int64_t, const Row& row) { touched += static_cast<double>(row.touched.size()); });
  columns.begin -= ((columns.begin % unit_) + unit_) % unit_;
  pitch_ = (columns.size() + unit_ - 1) / unit_ * unit_;
  if (static_cast<double>(pitch_) * static_cast<double>(rows_.size()) >
      freePaddingBytes + (mostPaddingFactor * touched))
    return "rows behind pointers differ too much in length to be copied into one array";
  // Unlike `new`, calloc leaves the pages of the padding untouched.
  copy_.reset(std::calloc(rows_.size(), static_cast<size_t>(pitch_))); // NOLINT(cppcoreguidelines-no-malloc)
  if (!copy_)
    throw std::bad_alloc();
  origin_ = reinterpret_cast<intptr_t>(copy_.get()) - (firstIndex_ * pitch_) - columns.begin;
  forEachRow([&](int64_t index, const Row& row) {
    const int64_t start = origin_ + (index * pitch_);
    std::memcpy(bytesAt(start + row.touched.begin), bytesAt(addressOf(index) + row.touched.begin),
                static_cast<size_t>(row.touched.size()));
    if (!row.isWrittenWhole)
      oldValues_.insert(oldValues_.end(), bytesAt(start + row.written.begin), bytesAt(start + row.written.end));
  });
  return nullptr;
}

void RowTable::scatter() const {
  const std::byte* old = oldValues_.data();
  forEachRow([&](int64_t index, const Row& row) {
    if (row.written.empty())
      return;
    const std::byte* from = bytesAt(origin_ + (index * pitch_) + row.written.begin);
    std::byte* to = bytesAt(addressOf(index) + row.written.begin);
    if (row.isWrittenWhole) {
      std::memcpy(to, from, static_cast<size_t>(row.written.size()));
      return;
    }
    // Another thread may own the bytes between the stores.
    for (int64_t at = 0; at < row.written.size(); ++at, ++old)
      if (from[at] != *old)
        to[at] = from[at];
  });
}

std::optional<int64_t> RowTable::sourceOf(int64_t address) const {
  const int64_t offset = address - reinterpret_cast<intptr_t>(copy_.get());
  if (!copy_ || offset < 0 || offset / pitch_ >= std::ssize(rows_))
    return std::nullopt;
  const int64_t index = firstIndex_ + (offset / pitch_);
  const int64_t column = address - (origin_ + (index * pitch_));
  if (!rows_[static_cast<size_t>(offset / pitch_)].touched.meets({.begin = column, .end = column + 1}))
    return std::nullopt;
  return addressOf(index) + column;
}

void RowTable::addClaims(std::vector<Claim>& claims) const {
  forEachRow([&](int64_t index, const Row& row) {
    const int64_t start = addressOf(index);
    const auto claim = [&](int64_t begin, int64_t end, bool written) {
      if (begin < end)
        claims.push_back({.span = {.begin = start + begin, .end = start + end}, .written = written});
    };
    const Span written = row.written.empty() ? Span{.begin = row.touched.end, .end = row.touched.end} : row.written;
    claim(row.touched.begin, written.begin, false);
    claim(written.begin, written.end, true);
    claim(written.end, row.touched.end, false);
  });
}

ByteSet RowTable::pointerBytes() const {
  int64_t step = 0;
  forEachRow([&](int64_t index, const Row&) { step = std::gcd(step, index - firstIndex_); });
  ByteSet set;
  set.base = reinterpret_cast<intptr_t>(pointers_) + (firstIndex_ * pointerSize);
  set.width = pointerSize;
  if (step != 0)
    set.addStep({.count = ((std::ssize(rows_) - 1) / step) + 1, .stride = step * pointerSize});
  return set;
}

} // namespace mdh::runtime
