// `--tuning=FILE`: the file's tunings for the nests of one source file.
#pragma once

#include "codegen/tuning/tuning.h"
#include "frontend/diagnostics.h"

#include <span>

namespace clang {
class CompilerInstance;
} // namespace clang

namespace mdh::frontend {

class Tunings {
public:
  /// Reads and checks the file. With an empty path there are no tunings.
  Tunings(std::string path, std::span<const ir::Nest> nests);

  std::span<const codegen::Tuning> valid() const { return valid_; }
  bool cover(const ir::Nest& nest) const;
  /// Reports a faulty file, and entries that are invalid or stale, at their places in the file. That adds a buffer to
  /// the compiler's sources, so the parse must be over. `directives` has the place of each nest.
  void report(clang::CompilerInstance& compiler, std::span<const clang::SourceLocation> directives) const;

private:
  struct Finding {
    Message message;
    std::vector<std::string> arguments;
    std::optional<std::size_t> offset = {}, nest = {};
  };

  std::string path_, text_;
  std::vector<codegen::Tuning> valid_;
  std::vector<Finding> findings_;
};

} // namespace mdh::frontend
