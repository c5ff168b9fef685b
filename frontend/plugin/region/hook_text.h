// How a region's code calls the runtime (runtime/include/mdh/abi.h). It is C for gcc as well as Clang, in names that
// are not the user's to take.
#pragma once

#include <cstdint>
#include <string>

namespace mdh::frontend::hook {

enum class Use : std::uint8_t { Read, Write, Overwrite };

/// Comes first in a block whose code has hooks.
std::string prologue();
/// A declaration that finishes the region's work when its block is left.
std::string regionGuard();
/// A declaration, to follow the variable's. `number` is unique in its function.
std::string lifetimeGuard(const std::string& variable, std::size_t number);

/// These are statements.
std::string touch(const std::string& address, const std::string& bytes, Use use);
std::string touchString(const std::string& address);
std::string release(const std::string& block, bool keepsContents);
std::string wait();
std::string finish();

constexpr const char* region = "__mdh_region";
constexpr const char* isBusy = "__builtin_expect(*(const int *)__mdh_region, 0)";

/// Declares one of the runtime's functions under a reserved name.
std::string declareFunction(const std::string& signature, const std::string& symbol);

} // namespace mdh::frontend::hook
