// Where a call's buffers lie on a device, and which bytes cross if the device has its own memory.
#pragma once

#include "runtime/byte_set.h"

#include <functional>
#include <optional>
#include <vector>

namespace mdh::runtime {

/// An aligned array has the same address on the device as on the host, modulo this.
inline constexpr int64_t keptAlignment = 64;

/// Up to this stride, copying a row whole is far quicker than a pitched copy of its single elements. A gap is then
/// shorter than a page, so it is mapped like its neighbours.
inline constexpr int64_t longestFilledStride = 64;

/// A range of the host's addresses that the device holds in one piece, with the host's layout.
struct Allocation {
  Span span = Span::none(); ///< From the first to the last byte touched.
  int64_t origin = 0;       ///< The host address that the device's first byte stands for. It keeps data aligned.
  bool written = false;
  std::vector<unsigned> buffers;
};

struct Layout {
  std::vector<Allocation> allocations;
  /// For each buffer. Scratch buffers, and those that the call never touches, have none.
  std::vector<std::optional<size_t>> allocationOf;
};

/// Buffers share an allocation if their spans overlap or a waived check ties them together.
/// Gives nothing if a footprint leaves the address space.
std::optional<Layout> planLayout(const Call& call);

/// Closes the gaps of a row with a short stride, and returns whether there were any. A footprint that has a step from
/// one element to the next has its rows there, however short they are in this call, and its gaps lie between rows.
bool fillStridedRow(ByteSet& set);

struct Transfers {
  std::vector<ByteSet> toDevice, fromDevice;
};

/// The sets hold the footprints and nothing else, except for the gaps in rows of a short stride. Those gaps are
/// copied back only if they were copied in. Footprints with the same pitches, such as a stencil's, cross only once.
Transfers planTransfers(const Call& call, const Allocation& allocation);

/// One copy of OpenCL or CUDA. `slices.stride` is a multiple of `rows.stride`, and nothing in it overlaps.
struct PitchedCopy {
  int64_t address = 0;
  int64_t width = 0;
  mdh_step rows{}, slices{};

  [[nodiscard]] int64_t bytes() const { return width * rows.count * slices.count; }
};

/// Covers a set of planTransfers with as few copies as its steps allow.
void forEachCopy(const ByteSet& set, const std::function<void(const PitchedCopy&)>& copy);

} // namespace mdh::runtime
