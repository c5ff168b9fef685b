// From a directive and its loop to a nest, and to the C that passes the nest its arguments.
#pragma once

#include "frontend/diagnostics.h"
#include "frontend/directive.h"
#include "frontend/translate/function_facts.h"
#include "ir/nest.h"
#include "ir/shape.h"

#include <optional>
#include <string>
#include <vector>

namespace clang {
class ASTContext;
class ForStmt;
class FunctionDecl;
} // namespace clang

namespace mdh::frontend {

/// C text that is valid directly before the user's loop. It holds no macros, and evaluating it is always harmless.
struct HostInterface {
  /// A variable of the user's that the nest assigns. The nest works on a copy, so that the variable may be `register`
  /// and its address does not escape. The copy is made before the call, and copied back if the nest ran.
  struct Copy {
    std::string variable;
  };
  struct Argument {
    std::string expression = {}; ///< A parameter's value or a buffer's address; empty for the address of a copy.
    std::optional<Copy> copy = {};
  };
  /// Memory that the arguments' expressions read, and that another nest could have written.
  struct Read {
    std::string address, bytes;
  };
  std::vector<Argument> arguments; ///< The nest's parameters, then its `Argument` buffers.
  ir::Shapes shapes;
  std::vector<Read> reads; ///< Each comes after those that its address needs.
};

struct Translation {
  ir::Nest nest; ///< The caller sets `name` and `location`.
  HostInterface host;
};

/// Needs the whole translation unit parsed, and the directive's lvalues resolved. Without a result, `diagnostics` has
/// gained an error.
std::optional<Translation> translate(clang::ASTContext& context, FactsByFunction& facts,
                                     const clang::FunctionDecl& function, const clang::ForStmt& loop,
                                     const Directive& directive, Diagnostics& diagnostics);

} // namespace mdh::frontend
