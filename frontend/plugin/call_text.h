// The C that calls a nest. It is plain text, for gcc as well as Clang.
#pragma once

#include "codegen/codegen.h"
#include "frontend/plugin/region/code.h"
#include "frontend/translate.h"

#include <set>
#include <string>

namespace mdh::frontend {

/// Text to put before the user's loop. Together they are one statement, which runs the loop only if the runtime
/// hands the nest back. The nest lies in the unit with the given symbol prefix. The call starts with
/// `declarations`.
std::string callText(const Translation& translation, const std::set<std::string>& registerVariables,
                     const std::string& symbolPrefix, NestCall call, const std::vector<std::string>& declarations = {});

/// To append to the unit's host code: the functions through which the calls find their descriptors. A call names
/// no variable, which OpenMP's `default` clause would refuse or copy.
std::string descriptorAccessors(const codegen::Unit& unit, const std::string& symbolPrefix);

} // namespace mdh::frontend
