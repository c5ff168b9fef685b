#include "runtime/verify/spelling.h"

#include "runtime/addresses.h"

namespace mdh::runtime {
namespace {

/// Takes whole elements of `size` bytes out of the offset.
std::string subscript(int64_t& offset, int64_t size) {
  const int64_t index = size == 0 ? 0 : divideDown(offset, size);
  offset -= index * size;
  return '[' + std::to_string(index) + ']';
}

/// A row's touched columns need not start at zero, and the rows' pitch holds just those.
int64_t rowOf(const Call& call, const mdh_row_buffer& rows, int64_t firstColumn, int64_t& offset) {
  const int64_t pitch = call.values()[rows.pitch].i64 * rows.unit;
  offset -= firstColumn;
  int64_t row = pitch == 0 ? 0 : offset / pitch;
  if (offset - (row * pitch) < 0)
    row += pitch < 0 ? 1 : -1;
  offset += firstColumn - (row * pitch);
  return row;
}

std::optional<unsigned> halfTypeNamed(std::string_view name) {
  if (name == "_Float16")
    return MDH_F16;
  return name == "__bf16" ? std::optional<unsigned>(MDH_BF16) : std::nullopt;
}

} // namespace

Spelling spellElement(const Call& call, unsigned buffer, int64_t offset, int64_t firstColumn) {
  const mdh_shape& shape = call.nest().replay->shapes[buffer];
  std::string text = shape.name;
  std::span parts(shape.parts, shape.part_count);
  for (const mdh_row_buffer& rows : call.rowBuffers()) {
    if (rows.buffer != buffer)
      continue;
    int64_t inTable = rowOf(call, rows, firstColumn, offset) * int64_t{sizeof(void*)};
    if (shape.row_member == nullptr) {
      text += subscript(inTable, sizeof(void*));
      continue;
    }
    text += subscript(inTable, parts.front().size) + '.' + shape.row_member;
    parts = parts.subspan(1);
  }
  unsigned depth = 0;
  std::optional<unsigned> halfType;
  for (const mdh_part& part : parts) {
    if (part.depth < depth)
      break;
    if (part.depth > depth || (part.member != nullptr && (offset < part.offset || offset - part.offset >= part.size)))
      continue;
    ++depth;
    if (part.member == nullptr) {
      text += subscript(offset, part.size * (part.size_factor < 0 ? 1 : call.values()[part.size_factor].i64));
      continue;
    }
    offset -= part.offset;
    const std::string_view member = part.member;
    if (const std::optional<unsigned> named = halfTypeNamed(member)) {
      halfType = offset == 0 ? named : halfType;
    } else if (member == "__real__" || member == "__imag__") {
      text.insert(0, std::string(member) + ' ');
    } else if (!member.empty()) {
      text.append(".").append(member);
    }
  }
  return {offset == 0 ? text : "byte " + std::to_string(offset) + " of " + text, halfType};
}

} // namespace mdh::runtime
