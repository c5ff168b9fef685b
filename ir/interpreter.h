// The reference semantics of a nest: it runs one call in order, on real memory.
#pragma once

#include "ir/nest.h"

#include <cstdint>
#include <cstring>
#include <span>
#include <string>

namespace mdh::ir {

/// One argument, laid out like the ABI's `mdh_value`: a value lies in the first bytes, in its own type.
struct Argument {
  alignas(8) unsigned char bytes[8] = {};

  template <class T> static Argument of(T value) {
    static_assert(sizeof(T) <= sizeof bytes);
    Argument argument;
    std::memcpy(argument.bytes, static_cast<const void*>(&value), sizeof(T));
    return argument;
  }
};

struct Outcome {
  enum class Kind : std::uint8_t {
    Done,
    Declined, ///< A guard or overlap check failed, and nothing was written.
    Fault,    ///< The call has no meaning: it divides by zero, leaves a footprint, reads what was never set, ...
  };
  Kind kind = Kind::Done;
  std::string reason = {};
};

struct InterpreterOptions {
  /// Faults where a hom's access lies in no footprint that allows it, or an `Overwrite` leaves an element unwritten.
  bool checkFootprints = false;
  /// Faults where one point of a hom touches an element that another writes.
  bool checkIndependence = false;
};

/// Needs a nest that `verify` accepts. `arguments` holds the parameters, then the address of each `Argument` buffer.
/// An operation that may give any value gives zero. Overlap and footprint checks list each element of the footprints,
/// so they fault on one with more than `maxListedElements`.
Outcome interpret(const Nest& nest, std::span<const Argument> arguments, const InterpreterOptions& options = {});

constexpr std::size_t maxListedElements = std::size_t{1} << 24;

} // namespace mdh::ir
