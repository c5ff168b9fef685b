#pragma once

#include "runtime/support.h"

#if !defined(__x86_64__)
#include <cfenv>
#endif

namespace mdh::runtime {

/// Rounds to nearest, keeps subnormals and masks traps while it lives. Otherwise a result would depend on whether the
/// caller or a worker computed it. Threads started meanwhile inherit these modes.
class DefaultFloatingPoint : Pinned {
public:
#if defined(__x86_64__)
  // Reading the register directly takes a few cycles and needs no libm.
  DefaultFloatingPoint() {
    if (differs())
      __builtin_ia32_ldmxcsr(defaultModes);
  }
  ~DefaultFloatingPoint() {
    if (differs())
      __builtin_ia32_ldmxcsr(saved_);
  }

private:
  static constexpr unsigned defaultModes = 0x1f80;
  static constexpr unsigned stickyFlags = 0x3f;
  [[nodiscard]] bool differs() const { return (saved_ & ~stickyFlags) != defaultModes; }
  unsigned saved_ = __builtin_ia32_stmxcsr();
#else
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

private:
  std::fenv_t saved_{};
#endif
};

} // namespace mdh::runtime
