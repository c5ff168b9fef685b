// Finds the arrays of a call that the program has got from CUDA.
#pragma once

#include "runtime/cuda/shadows.h"

namespace mdh::runtime {

/// The functions throw an Error that names the nest, the array and the cure.
class ProgramArrays {
public:
  /// None.
  ProgramArrays() = default;
  /// Before the call's guards have run.
  ProgramArrays(const cu::Driver& driver, const mdh_nest& nest, const mdh_value* arguments);
  /// For a call that has passed them. It is empty if the process has not loaded CUDA.
  explicit ProgramArrays(const Call& call);

  /// The CUDA device that holds one, if any is in device or managed memory.
  [[nodiscard]] std::optional<unsigned> device() const;
  /// Throws unless that device can reach them all.
  void requireDevice(unsigned device) const;
  /// Throws unless the host can reach them all; and waits for the program's stream. `obstacle` says why the host has
  /// to, and `cure` how else to avoid that.
  void requireHost(std::string_view obstacle, std::string_view cure) const;
  /// The same, before the original loop runs for this reason.
  void requireHostForLoop(const std::string& reason) const;

  /// Whether a function of the descriptor, MDH_PREPARE_READS or MDH_EPILOGUE_READS, may read device memory.
  [[nodiscard]] bool needShadows(unsigned reader) const { return (deviceReaders_ & reader) != 0; }
  /// Runs that function, in `action`, on copies: of what `inspect` reports, or else of whole allocations.
  void withShadows(
      unsigned reader, mdh_value* values, const std::function<void()>& action, mdh_inspect* inspect = nullptr,
      const Announce& announce = [](Span, unsigned) {}) const;

private:
  struct Array {
    const char* name;
    PointerFacts facts;
    unsigned hostUses;
  };

  void add(const char* name, const void* address, unsigned hostUses = 0);
  void addFootprints(const Call& call);
  void addRows(const Call& call);
  [[nodiscard]] const Array* firstOf(MemoryKind kind) const;
  void awaitStream(const Array& array) const;
  [[noreturn]] void refuse(const Array& array, const std::string& rest) const;

  const cu::Driver* driver_ = nullptr;
  const mdh_nest* nest_ = nullptr;
  unsigned deviceReaders_ = 0;
  std::vector<Array> arrays_;
};

} // namespace mdh::runtime
