// The C that calls a nest. It is plain text, for gcc as well as Clang.
#pragma once

#include "frontend/translate.h"

#include <cstddef>
#include <set>
#include <string>

namespace mdh::frontend {

/// Text to put before the user's loop. Together they are one statement, which runs the loop only if the runtime
/// hands the nest back. `number` is the nest's position in the unit with the given symbol prefix. The call starts with
/// `declarations`.
std::string callText(const Translation& translation, const std::set<std::string>& registerVariables,
                     const std::string& symbolPrefix, std::size_t number,
                     const std::vector<std::string>& declarations = {});

/// To append to the unit's host code: the function through which that call finds the nest's descriptor. The call names
/// no variable, which OpenMP's `default` clause would refuse or copy.
std::string descriptorAccessor(const std::string& descriptor, const std::string& symbolPrefix, std::size_t number);

} // namespace mdh::frontend
