// The emulator's "cubin": a header that no real driver accepts, and then a shared library for the host.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mdh::emulator {

struct Image {
  unsigned architecture = 0; ///< 90 for sm_90.
  bool isPtx = false;
  std::string library;
};

/// As PTX, it is text without a null byte.
std::string encode(const Image& image);
/// Returns nothing for what this version of the emulator did not encode, and for a damaged image.
std::optional<Image> decode(const void* bytes);

struct SharedArray {
  std::string kernel;
  std::size_t offset = 0, bytes = 0; ///< The offset is from where the library is loaded.
};

/// The `__shared__` variables that survived optimisation, from the library's symbol table.
std::vector<SharedArray> sharedArraysOf(std::string_view library);

} // namespace mdh::emulator
