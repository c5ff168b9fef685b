// A nest as a sequential program: what translation from C hands to the analysis.
//
// Each access to the user's memory goes through a *site*: a buffer of rank one whose subscript counts elements from
// the start of a *root*. Sites exist for the sake of messages; the analysis compares roots, and replaces the sites by
// views at the end.
#pragma once

#include "frontend/diagnostics.h"
#include "frontend/directive.h"
#include "frontend/translate.h"
#include "ir/nest.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace mdh::analysis {

using namespace ir; // NOLINT(google-build-using-namespace): the analysis is written in the IR's vocabulary.
using frontend::Diagnostic;
using frontend::Message;
using frontend::SlotEntry;
using Location = clang::SourceLocation;

/// Thrown for a nest that cannot be compiled, and caught in `translate`.
struct Refusal : std::exception {
  frontend::Diagnostics diagnostics;
  explicit Refusal(frontend::Diagnostics all) : diagnostics(std::move(all)) {}
};

[[noreturn]] inline void refuse(Message message, Location location, std::vector<std::string> arguments = {}) {
  throw Refusal({{message, location, std::move(arguments)}});
}

[[noreturn]] inline void refuseAsTooLarge(Location location, std::int64_t limit, std::string what) {
  refuse(Message::TooLarge, location, {std::to_string(limit), std::move(what)});
}

/// The limits that docs/directive.md states.
namespace limits {
constexpr std::size_t loopDepth = maxFootprintSteps;
constexpr int nesting = 400;
constexpr int inlinedNodes = 100'000;
constexpr std::int64_t localScalars = 4096;
constexpr std::size_t operatorMembers = 256;
constexpr std::size_t accesses = 4000;
/// Most pairs differ plainly. Only those that need the solver count as `dependenceTests`.
constexpr int accessPairs = 250'000;
constexpr int dependenceTests = 20'000;
} // namespace limits

/// Memory that the nest reaches from one address.
struct Root {
  enum class Kind : std::uint8_t {
    Pointee, ///< What a pointer points at.
    Object,  ///< A variable. It overlaps no other variable.
    Sealed,  ///< A variable whose address the program never takes. It overlaps nothing.
    Private, ///< An array that the nest declares.
  };
  Kind kind = Kind::Pointee;
  std::string name;
  frontend::HostInterface::Argument address = {};
  Expr bytes = {};                         ///< A variable's size, if that is known.
  std::vector<std::int64_t> rowBytes = {}; ///< The constant sizes of the rows and structs that its type has.
  std::vector<Expr> rowSizes = {};         ///< The parameters that size its variable-length rows, outermost first.
  Expr isNonNull = {};                     ///< Absent for a variable.
  /// Where the pointer is stored, if the nest might overwrite it there.
  const Root* holder = nullptr;
  std::int64_t offsetInHolder = 0;
  /// Present for the rows behind a table of pointers, whose address is the table's. See `ir::RowBuffer`.
  Var pitch = {};
  std::int64_t pitchUnit = 1;
  Shape shape = {}; ///< It has no name where it is unknown.
};

struct Site {
  const Root* root = nullptr;
  std::string text = {};
  Location location = {};
  Location storeLocation = {};
  const void* member = nullptr; ///< Sites with different members never overlap. Null if there is none, or unknown.
  bool isBool = false;
  bool isInBound = false;                     ///< A loop's bound reads it, and is evaluated only once.
  std::vector<const SlotEntry*> entries = {}; ///< Those that name it as their target.
};

inline bool mayAlias(const Site& one, const Site& other) {
  return one.root == other.root && (one.member == nullptr || other.member == nullptr || one.member == other.member);
}

struct AssignedVariable {
  Location location = {};
  bool isBool = false;
  std::vector<const SlotEntry*> entries = {};
};

/// A scalar declared outside the nest. The program's first statements declare `var` with the value `initial`.
struct OuterVariable {
  Var var;
  Var initial;
  const Root* root = nullptr;
  Buffer home; ///< The user's variable, as a buffer of rank zero.
  bool isAssigned = false;
  bool isReadAfterwards = false;
};

/// A loop that could have a slot.
struct ChainLoop {
  Location location = {};
  std::string counter = {};
  Var var = {};                           ///< Of its `For`.
  std::optional<Diagnostic> problem = {}; ///< Why it cannot have one.
};

struct Parameter {
  Var var;
  std::string expression;
};

/// The section of a clause, in bytes.
struct Bounds {
  const Root* root = nullptr;
  Expr first = {}, size = {};
  Location location = {};
};

/// `x = f(x, e)` as a `Scope` that copies `x` and `e` into variables, runs `f` on them, and assigns each member of `x`.
struct MarkedUpdate {
  std::string op;
  bool isFlipped = false; ///< It is `x = f(e, x)`.
  std::vector<Var> left = {}, right = {};
};

struct Program {
  Block body;
  std::vector<ChainLoop> chain;
  std::vector<Parameter> parameters;
  std::vector<frontend::HostInterface::Read> hostReads;
  std::vector<OuterVariable> outerVariables;
  std::vector<Bounds> bounds, privates;
  std::deque<Root> roots;
  std::unordered_map<Buffer, Site> sites;
  std::unordered_map<Var, AssignedVariable> assigned;
  std::unordered_map<Label, MarkedUpdate> markedUpdates;
  VarSet operands; ///< Those of the marked updates. No pass may see through them.
  /// For a `Let` variable that holds a counter: the same number as an `Index`.
  Substitution counterValues;
  Site byteAddress; ///< For messages: an access whose offset is computed in bytes.
  bool signedOverflowWraps = false;

  const Site& siteOf(const Buffer& buffer) const { return sites.at(buffer); }
  const Bounds* privateSectionOf(const Root* root) const {
    const auto found = std::ranges::find(privates, root, &Bounds::root);
    return found == privates.end() ? nullptr : &*found;
  }
};

/// Throws a `Refusal` if the directive does not fit the program.
frontend::Translation analyze(Program program, const frontend::Directive& directive);

} // namespace mdh::analysis
