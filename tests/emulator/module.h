// A loaded image, and its kernels.
#pragma once

#include "tests/emulator/link.h"

#include <span>
#include <string>
#include <vector>

namespace mdh::emulator {

struct Kernel {
  std::string name;
  void (*run)(void** parameters);
  const unsigned long* parameterSizes;
  unsigned maxThreads;
  std::vector<std::span<unsigned char>> shared;
  Link* link;
  unsigned architecture;
  std::size_t mostDynamicSharedBytes = 0;

  std::size_t sharedBytes() const;
};

class Module {
public:
  Module(std::string_view library, unsigned architecture);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  std::span<const Kernel> kernels() const { return kernels_; }

private:
  void* handle_;
  std::vector<Kernel> kernels_;
};

} // namespace mdh::emulator
