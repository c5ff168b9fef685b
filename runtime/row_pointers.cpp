#include "runtime/row_pointers.h"

namespace mdh::runtime {
namespace {

constexpr const char* noMemory = "there is no memory for a copy of the rows behind pointers";
constexpr const char* rowsOverlap = "rows behind pointers overlap or repeat, and one of them is written";
constexpr const char* rowMeetsBuffer = "a row behind a pointer overlaps other data, and one of them is written";
constexpr const char* tableIsWritten = "the nest may overwrite the pointers to its rows";

/// The claims ascend.
bool anyConflict(const std::vector<Claim>& claims) {
  int64_t touchedUpTo = std::numeric_limits<int64_t>::min();
  int64_t writtenUpTo = touchedUpTo;
  for (const auto& [span, written] : claims) {
    if (span.begin < (written ? touchedUpTo : writtenUpTo))
      return true;
    touchedUpTo = std::max(touchedUpTo, span.end);
    writtenUpTo = written ? span.end : writtenUpTo;
  }
  return false;
}

} // namespace

RowTable& RowPointers::tableAt(const void* pointers) {
  const auto known = std::ranges::find(tables_, pointers, &RowTable::pointers);
  return known != tables_.end() ? *known : tables_.emplace_back(pointers);
}

void RowPointers::touch(void* state, const void* table, long long row, long long first, long long bytes,
                        long long use) {
  RowPointers& self = *static_cast<RowPointers*>(state);
  try {
    if (!self.lacksMemory_)
      self.tableAt(table).touch(row, {.begin = first, .end = first + bytes}, use);
  } catch (const std::exception&) {
    self.lacksMemory_ = true;
  }
}

const char* RowPointers::survey() {
  for (const mdh_row_buffer& rows : call_.rowBuffers())
    tableAt(call_.pointerOf(call_.buffers()[rows.buffer])).addUnit(rows.unit);
  const char* reason = call_.nest().survey(call_.values(), touch, this);
  return lacksMemory_ ? noMemory : reason;
}

const char* RowPointers::layOut(bool mayUseCpu) {
  std::vector<RowTable*> scattered;
  for (RowTable& table : tables_)
    if (table.isUsed() && !table.placeWhereTheyLie(mayUseCpu))
      scattered.push_back(&table);
  if (scattered.empty())
    return nullptr;
  for (const RowTable& table : tables_)
    table.addClaims(claims_);
  std::ranges::sort(claims_, {}, [](const Claim& claim) { return claim.span.begin; });
  if (anyConflict(claims_))
    return rowsOverlap;
  for (RowTable* table : scattered)
    if (const char* reason = table->gather())
      return reason;
  return nullptr;
}

const char* RowPointers::place(bool mayUseCpu) {
  try {
    if (const char* reason = survey())
      return reason;
    if (const char* reason = layOut(mayUseCpu))
      return reason;
  } catch (const std::bad_alloc&) {
    return noMemory;
  }
  tellCall();
  return nullptr;
}

void RowPointers::tellCall() {
  for (const mdh_row_buffer& rows : call_.rowBuffers()) {
    const RowTable& table = tableAt(call_.pointerOf(call_.buffers()[rows.buffer]));
    tableOfBuffer_.emplace_back(rows.buffer, &table);
    call_.placeRows(rows, hostPointer(table.origin()), table.pitch());
  }
}

bool RowPointers::placeWithoutCopies(const std::function<void(Span)>& beforeReading) {
  if (survey() != nullptr)
    return false;
  for (RowTable& table : tables_) {
    if (!table.isUsed())
      continue;
    beforeReading(table.pointerBytes().span());
    if (!table.placeIfEvenlySpaced())
      return false;
  }
  tellCall();
  return true;
}

bool RowPointers::footprintsLieInRows() const {
  for (const auto& [position, table] : tableOfBuffer_) {
    const mdh_buffer& buffer = call_.buffers()[position];
    for (unsigned i = 0; i < call_.accesses().size(); ++i) {
      if (call_.accesses()[i].buffer != position || call_.footprints()[i].active == 0)
        continue;
      Outline outline{};
      if (!table->isUsed() ||
          !findOutline(call_.footprints()[i], call_.pointerOf(buffer), buffer.element_size, outline) ||
          !table->holds(outline))
        return false;
    }
  }
  return true;
}

bool RowPointers::meetsClaim(const ByteSet& set, bool written) const {
  const Span span = set.span();
  return std::ranges::any_of(claims_, [&](const Claim& claim) {
    if ((!written && !claim.written) || !span.meets(claim.span))
      return false;
    ByteSet row;
    row.base = claim.span.begin;
    row.width = claim.span.size();
    return mayIntersect(set, row);
  });
}

const char* RowPointers::checkFootprints() const {
  std::vector<Span> spans(call_.buffers().size());
  if (!findBufferSpans(call_, spans.data()))
    return extentTooLarge;
  std::vector<bool> isRows(spans.size());
  for (const mdh_row_buffer& rows : call_.rowBuffers())
    isRows[rows.buffer] = true;
  std::vector<ByteSet> pointers;
  for (const RowTable& table : tables_)
    if (table.isUsed())
      pointers.push_back(table.pointerBytes());
  if (std::ranges::any_of(pointers, [&](const ByteSet& table) { return meetsClaim(table, false); }))
    return tableIsWritten;
  for (unsigned i = 0; i < call_.accesses().size(); ++i) {
    if (call_.footprints()[i].active == 0)
      continue;
    const ByteSet set = byteSetOf(call_, i);
    const bool written = call_.accesses()[i].use != MDH_READ;
    if (written && std::ranges::any_of(pointers, [&](const ByteSet& table) { return mayIntersect(set, table); }))
      return tableIsWritten;
    if (!isRows[call_.accesses()[i].buffer] && meetsClaim(set, written))
      return rowMeetsBuffer;
  }
  return nullptr;
}

int64_t RowPointers::sourceOf(int64_t address) const {
  for (const RowTable& table : tables_)
    if (const std::optional<int64_t> source = table.sourceOf(address))
      return *source;
  return address;
}

int64_t RowPointers::firstColumnAt(int64_t origin) const {
  const auto table = std::ranges::find(tables_, origin, &RowTable::origin);
  return table != tables_.end() && table->isUsed() ? table->columns().begin : 0;
}

void RowPointers::writeBack() const {
  for (const RowTable& table : tables_)
    if (table.isGathered())
      table.scatter();
}

} // namespace mdh::runtime
