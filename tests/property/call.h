// One call of a drawn nest: its arguments, and memory in which every stray access shows.
#pragma once

#include "ir/interpreter.h"
#include "tests/property/problem.h"

#include <memory>
#include <optional>
#include <span>

namespace mdh::property {

/// Whole pages between two that cannot be touched.
class FencedMemory {
public:
  explicit FencedMemory(std::size_t leastBytes);
  std::span<unsigned char> bytes() const { return bytes_; }

private:
  std::shared_ptr<void> mapping_;
  std::span<unsigned char> bytes_;
};

/// The elements of the footprints hold data, and the bytes between and around them poison. One end of each buffer
/// touches a fence. Calls that are made from equal arguments are equal but for their addresses.
class Call {
public:
  Call(const Problem& problem, std::uint64_t seed, std::int64_t points);

  std::span<const ir::Argument> arguments() const { return arguments_; }
  const std::string& parameters() const { return parameters_; } ///< "n0 = 3, ld2 = -7".
  std::vector<std::span<unsigned char>> memory() const;
  std::int64_t dataBytes() const { return dataBytes_; } ///< From each array's first element to its last.
  /// Compares all bytes, the poison included.
  std::optional<std::string> differenceFrom(const Call& expected) const;

private:
  struct Array {
    ir::Buffer buffer;
    FencedMemory memory;
    std::int64_t firstPosition; ///< Of the memory's first element.
  };

  std::vector<ir::Argument> arguments_;
  std::vector<Array> arrays_;
  std::string parameters_;
  std::int64_t dataBytes_ = 0;
};

} // namespace mdh::property
