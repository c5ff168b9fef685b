// Checks the slots against the program's dependences, or infers them.
//
// A loop may have a slot if no two of its iterations touch one element, unless both only read it or both update it with
// one operator. *Levels* count the loops of the chain from zero.
#pragma once

#include "frontend/analysis/conflicts.h"

#include <list>
#include <set>

namespace mdh::analysis {

/// Thrown where a legal nest cannot be expressed with some number of dimensions. Fewer may do.
struct Obstacle : Refusal {
  Obstacle(Message message, Location location, std::vector<std::string> arguments = {})
      : Refusal({{message, location, std::move(arguments)}}) {}
};

/// The updates that a loop carries, of one target or of several that may be the same element.
struct Reduction {
  std::vector<const UpdateForm*> kinds; ///< One update of each target.
  std::set<std::size_t> levels = {};    ///< Those that carry it.
  std::set<std::size_t> scanned = {};   ///< Those that also read its running value.
  std::vector<const Stmt*> statements = {};
  bool isScatter = false; ///< The loops that carry it move its target.

  const Expr& target() const { return kinds.front()->target; }
  bool isScan() const { return scanned.contains(*levels.begin()); }
};

/// Which moving targets may become scatters.
enum class Scatters : std::uint8_t {
  None,
  ButInnerLoops, ///< Not `y[j]` with an inner `j`, for which distributing that loop is better.
  All,
};

/// All accesses to one root, in one layout.
struct RootAccesses {
  const Root* root = nullptr;
  std::vector<const Access*> accesses;
  Layout layout;
  std::vector<std::int64_t> widths;
  /// Accesses at different run-time offsets count as different buffers, whose overlap is checked at run time.
  bool isSplit = false;
  Layout rows = {};              ///< Taken apart by constant rows too.
  bool reliesOnRows = false;     ///< A run-time range must stay within such a row.
  std::size_t privateLevels = 0; ///< How many loops give each of their iterations a copy.
};

class Legality {
public:
  Legality(const Program& program, const frontend::Directive& directive, const Updates& updates, const Setup& setup,
           IndexForms& forms);

  /// How many loops of the chain may run in parallel: all that have slots, or for a bare directive at least one.
  std::size_t check();
  /// The reductions if only the outermost `depth` loops become dimensions.
  std::vector<Reduction> reductionsAt(std::size_t depth, Scatters scatters);

  const std::list<RootAccesses>& writtenRoots() const { return roots_; }
  const Accesses& accesses() const { return accesses_; }
  bool isSplit(const Root* root) const;
  bool isReducedInto(const Root* root) const;

private:
  void groupAccesses();
  std::size_t findPrivateLevels(RootAccesses& root) const;
  void checkLevel(std::size_t level);
  void checkOperators(std::size_t level) const;
  void checkVariable(const Var& variable, const For& loop, std::size_t level);
  void checkPair(RootAccesses& root, std::size_t first, std::size_t second, std::size_t level);
  void checkTypes(RootAccesses& root);
  std::optional<Conflict> findConflict(RootAccesses& root, std::size_t first, std::size_t second,
                                       const Relation& relation, bool triesRows = true);
  Reduction& carry(const UpdateForm& update, std::size_t level);
  void carryTogether(const UpdateForm& one, const UpdateForm& other, std::size_t level);
  bool carryScan(const Access& one, const Access& other, std::size_t level);
  const SlotEntry* entryFor(const UpdateForm& update, std::size_t level) const;
  bool isScanned(const UpdateForm& update, std::size_t level) const;
  std::vector<std::string> runningValueArguments(const UpdateForm& update, const Expr& read, std::size_t level) const;
  bool covers(const Reduction& reduction, const UpdateForm& update) const;
  bool isMoved(const Reduction& reduction, std::size_t depth, Scatters scatters);
  void collectStatements(Reduction& reduction) const;
  bool isNamed(const UpdateForm& update, std::size_t level) const;
  bool areSeparated(const RootAccesses& root, const Access& first, const Access& second) const;
  bool isAvoidable(const Access& first, const Access& second) const;
  frontend::Blame blame(std::size_t level, std::string target, std::string_view op = {}) const;
  [[noreturn]] void reportDependence(const Access& first, const Access& second, const Conflict& conflict,
                                     std::size_t level) const;
  bool followCarriedUpdate(const Access& one, const Access& other, std::size_t level);
  bool canReplay(const Reduction& reduction, std::size_t depth) const;
  void checkFollowers(const Reduction& reduction, std::size_t depth);
  void checkTarget(const Reduction& reduction, const Expr& element, std::size_t depth);
  enum class Sharing : std::uint8_t { None, WithOtherAccess, BetweenResults };
  Sharing findSharing(RootAccesses& root, const Reduction& reduction, std::size_t depth,
                      const std::function<bool(const Access&)>& isMember,
                      const std::function<bool(const Access&)>& isAllowed = {});
  VarSet loopsAbove(std::size_t level) const;

  const Program& program_;
  const frontend::Directive& directive_;
  const Updates& updates_;
  const Setup& setup_;
  IndexForms& forms_;
  Accesses accesses_;
  ConflictFinder conflicts_;
  std::list<RootAccesses> roots_;
  std::vector<Reduction> reductions_;
};

/// The `For` statement with this variable, at any depth; null if it had no effect and is gone.
const For* findLoop(const Block& block, const Var& variable);

} // namespace mdh::analysis
