// How a region's code calls the runtime (runtime/include/mdh/abi.h): through macros, so that a bundle stays readable.
// They are C for gcc as well as Clang, in names that are not the user's to take.
#pragma once

#include "frontend/plugin/inject.h"

#include <cstdint>

namespace mdh::frontend::hook {

enum class Use : std::uint8_t { Read, Write, Overwrite };
std::string nameOf(Use use);

/// `linkage` keeps the copy of `__function` to its own file.
std::vector<Macro> macros(const std::string& linkage);

/// A statement.
std::string touch(const std::string& address, const std::string& bytes, Use use);
/// A declaration, to follow the variable's. `number` is unique in its function.
std::string lifetimeGuard(const std::string& variable, std::size_t number);

/// Declares one of the runtime's functions under a reserved name.
std::string declareFunction(const std::string& signature, const std::string& symbol);

} // namespace mdh::frontend::hook
