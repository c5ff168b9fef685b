// A bundle is a folder that builds one source file and its kernels with CMake and a C compiler (docs/bundles.md).
#pragma once

#include "codegen/codegen.h"
#include "ir/support.h"

#include <filesystem>
#include <map>
#include <optional>

namespace mdh::bundle {

/// Texts by their paths within the bundle.
using Files = std::map<std::string, std::string>;

constexpr int formatVersion = 1;
constexpr std::string_view buildFile = "CMakeLists.txt";
constexpr std::string_view ownFolder = "mdh";                 ///< Holds everything else that is not the user's.
constexpr std::string_view settingsHeader = "mdh/settings.h"; ///< Is read before the source.
constexpr std::string_view includeFolder = "include";         ///< Stands in for all of the user's -I folders.

struct Recipe {
  std::string sourceName;
  std::vector<std::string> sourceFlags = {};
  std::vector<std::string> linkFlags = {};
  Files host = {};                ///< The source and all that it includes.
  codegen::Unit unit = {};        ///< Generated with a `sourceFolder` of `kernelFolder`.
  std::string runtimeFolder = {}; ///< Seen from the bundle. If empty, the bundle gets a copy of the runtime.
};
constexpr std::string_view kernelFolder = "mdh/kernels";

/// Whether CMake and the build tools behind it take this path as it is.
bool isPlainPath(std::string_view path);

Files assemble(const Recipe& recipe);

/// Replaces the bundle in `folder`, or creates it. Files that no bundle wrote stay, and so do the `inputs`.
std::optional<Error> writeFolder(const Files& files, const std::filesystem::path& folder,
                                 const std::vector<std::filesystem::path>& inputs);

} // namespace mdh::bundle
