// Descriptors written by hand, in place of generated code.
#pragma once

#include "runtime/call.h"

#include <deque>
#include <functional>
#include <string>
#include <vector>

namespace mdh::runtime {

using Launches = std::vector<mdh_launch>;

class TestNest : Pinned {
public:
  const char* location = "test.c:7";
  const char* source = "";
  const char* cudaSource = nullptr;
  const char* failedGuard = nullptr;
  unsigned needs = 0;
  double work = 1;
  bool fits = true;
  unsigned growth = 0;              ///< Bytes that a newer compiler has added to each struct.
  std::vector<unsigned char> roles; ///< Of the arguments, if calls are repeatable.
  std::vector<unsigned char> hostUses;
  std::function<Launches(const mdh_device_facts&)> choose = [](const mdh_device_facts&) { return Launches(); };
  std::function<void()> epilogue = [] {};
  std::function<void(const mdh_value*, bool isEpilogue)> readValues = [](const mdh_value*, bool) {};

  TestNest();
  ~TestNest();

  /// These return a position: in the values, the buffers or the kernels.
  unsigned addValue(long long value);
  unsigned addBuffer(const char* name, const void* address, unsigned elementSize);
  unsigned addScratch(long long bytes);
  unsigned addKernel(const char* name, mdh_cpu_kernel* cpu, std::vector<unsigned> buffers = {},
                     const std::vector<unsigned>& values = {}, bool takesLocal = false);

  void touch(unsigned buffer, unsigned use, long long first, const std::vector<mdh_step>& steps);
  void touchNothing(unsigned buffer, unsigned use);
  void clearAccesses();
  void checkOverlap(unsigned first, unsigned second, bool waived = false);
  mdh_value& argument(unsigned index) { return values_[index]; }
  mdh_kernel& kernel(unsigned index) { return kernels_[index]; }

  /// Valid until the nest changes.
  mdh_nest& descriptor();
  [[nodiscard]] const mdh_value* arguments() const { return values_.data(); }
  std::unique_ptr<Call> preparedCall();

private:
  template <class T> const T* grown(const std::vector<T>& records);
  static const char* prepareCall(mdh_value* values, mdh_footprint* footprints, double* work);
  static int chooseLaunches(mdh_value* values, const mdh_device_facts* facts, mdh_launch* launches);

  std::vector<mdh_value> values_;
  std::vector<mdh_buffer> buffers_;
  std::vector<mdh_access> accesses_;
  std::vector<mdh_footprint> footprints_;
  std::vector<mdh_overlap_check> checks_;
  std::vector<mdh_kernel> kernels_;
  std::deque<std::vector<unsigned>> kernelBuffers_;
  std::deque<std::vector<mdh_kernel_value>> kernelValues_;
  std::deque<std::vector<std::byte>> grown_;
  mdh_nest descriptor_{};
  void* state_ = nullptr;
};

/// Rows of ints. Distances count elements.
struct Slice {
  const int* first;
  long long pitch;
  long long stride = 1;
};

/// out[i][j] = in[i][j] + 1, with one group for each row, for each kind of device.
class IncrementNest : public TestNest {
public:
  IncrementNest(Slice out, Slice in, long long rows, long long columns, bool waived = false);
  /// For the next call.
  void aim(Slice out, Slice in, long long rows, long long columns);
};

/// Sets `*out` to 42 through local memory, a scratch buffer and two launches.
class RelayNest : public TestNest {
public:
  explicit RelayNest(int* out, long long scratchBytes = 100'000);
};

} // namespace mdh::runtime
