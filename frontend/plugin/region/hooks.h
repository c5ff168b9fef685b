// Edits host code so that it tells the runtime of each access to memory that a nest could use.
#pragma once

#include "frontend/plugin/region/unhooked.h"

namespace mdh::frontend {

/// How a region's code calls a function with a body.
struct Callee {
  enum class Kind : std::uint8_t {
    Harmless, ///< As it is: it touches only its own variables.
    Copied,   ///< Through a copy with hooks.
    Opaque,   ///< As it is, once the host has all data.
  };
  Kind kind = Kind::Harmless;
  bool mayStartNests = false;
  std::string obstacle = {}; ///< Why it is opaque; it completes "'f' ...".
};

struct HookContext {
  const Tokens& tokens;
  const NestsByLoop& nests;
  const SharedVariables& shared;
  std::function<Callee(const clang::FunctionDecl& definition)> calleeOf;
};

struct Hooked {
  Edits edits = {};
  bool hasHooks = false;
  std::set<std::size_t> nests = {};                  ///< Those that it hands to the region.
  std::set<const clang::FunctionDecl*> callees = {}; ///< Those whose copies it calls.
  bool mayStartNests = false;
  Diagnostics remarks = {};                    ///< One for each place that finishes the region's work.
  std::set<const clang::Stmt*> finishing = {}; ///< Those places.
};

Hooked addHooks(const clang::Stmt& top, const HookContext& context);

} // namespace mdh::frontend
