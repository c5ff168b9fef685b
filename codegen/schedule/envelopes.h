// Which memory a slice of a hom accesses.
#pragma once

#include "codegen/schedule/form.h"

namespace mdh::codegen {

/// Where `holds`, the points with index i access no element of the buffer outside `slope * i + [first, last]`, counted
/// from its address. All are uniform, and those elements lie within 2^53 of the address.
struct Envelope {
  Buffer buffer;
  bool isStore = false;
  Expr slope, first, last, holds;
};

/// Together they cover the form's accesses to `Argument` buffers, along the dimension at position `along`. `extents`
/// has one for each dimension. `definitions` gains the variables that the envelopes use; it cannot trap.
std::vector<Envelope> envelopesOf(const Form& form, const std::vector<Expr>& extents, std::size_t along,
                                  Block& definitions);

} // namespace mdh::codegen
