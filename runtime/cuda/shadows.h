// A descriptor's `prepare` and `epilogue` run on the host, and may read arrays: a factor, the ends of a sparse row, a
// condition. Where those lie in the program's device memory, they read a shadow instead.
#pragma once

#include "runtime/address_set.h"
#include "runtime/cuda/program_state.h"

#include <list>

namespace mdh::runtime {

/// Learns of the program's bytes before they are accessed, with MDH_READ or the like.
using Announce = std::function<void(Span, unsigned)>;

/// While it lives, `values` hold the shadows' addresses.
class DeviceShadows : Pinned {
public:
  DeviceShadows(const cu::Driver& driver, Records<const mdh_buffer> buffers, mdh_value* values)
      : driver_(driver), buffers_(buffers), values_(values) {}
  ~DeviceShadows();

  /// Moves all buffers in the same allocation alike, since guards compare their addresses.
  void add(const PointerFacts& facts);
  /// Copies what `inspect` reports, and more the more it reports. Without that function, it copies all.
  void fill(mdh_inspect* inspect, const Announce& announce);

private:
  struct Shadow {
    PointerFacts facts;
    Span mapping;
    int64_t shift; ///< From the device's address to the shadow's.
    AddressSet copied;
    int64_t reach;
  };

  void fetch(Shadow& shadow, Span bytes, const Announce& announce) const;

  const cu::Driver& driver_;
  Records<const mdh_buffer> buffers_;
  mdh_value* values_;
  std::list<Shadow> shadows_;
  std::vector<std::pair<unsigned, void*>> moved_; ///< Positions in the values, and what was there.
};

} // namespace mdh::runtime
