// Recognises `x = x ⊛ term` in all its spellings.
#pragma once

#include "frontend/analysis/index_forms.h"
#include "ir/half.h"

namespace mdh::analysis {

struct UpdateForm {
  enum class Conversion : std::uint8_t {
    Exact,
    Rounds,    ///< Each step rounds, as `fmax` of a double does in a float. They can only run in order.
    Truncates, ///< Each step loses a fraction or high bits in a way that depends on the order.
  };
  Expr target; ///< A variable or a load.
  Combine op = Combine::Add;
  Expr term;                      ///< Of the target's type, or a float for the bits of a half.
  Expr guard = {};                ///< The `a` of `if (a && e < x) x = e`.
  bool writesOnlyChanges = false; ///< It is spelled with `if`.
  Conversion conversion = Conversion::Exact;
  /// In `if (e < x) { x = e; at = i; }`: the statements beside the assignment, which *follow* it.
  std::vector<const Stmt*> followers = {};
  /// The sites that followers subscript with plain counters, as in `label[j]`. Such an array runs beside the terms, so
  /// its extent does not depend on which of them win.
  std::unordered_set<Buffer> besides = {};
  bool lastTieWins = false;
  std::optional<ir::HalfFormat> half = {}; ///< If the target holds the bits of one, and the term is a float.

  /// With `Combine::User`. `target` and `term` are then the first members, and these the others.
  std::optional<Operator> user = {};
  std::vector<Expr> otherTargets = {}, otherTerms = {};
  bool isFlipped = false;
  std::vector<const Stmt*> operatorStatements = {}; ///< Where `user->block` stands in the program.

  std::vector<Expr> targets() const;
  std::string_view spelling() const; ///< As a slot names its operator.
};

/// By the address of the statement in the program's body.
using Updates = std::unordered_map<const Stmt*, UpdateForm>;
Updates findUpdates(const Program& program, const IndexForms& forms);
bool isUpdate(const Program& program, const Stmt& stmt);
/// The target and the value of an assignment.
std::optional<std::pair<Expr, Expr>> assignmentOf(const Stmt& stmt);
/// Whether the element is a sum of multiples of counters, plus the offset of a member.
bool hasPlainCounters(const Polynomial& element, const IndexForms& forms);
Block followersOf(const UpdateForm& update);

bool isSameTarget(const Program& program, const Expr& one, const Expr& other);
/// Whether both combine alike, into targets that lie alike, so that they may serve one accumulator or one set of bins.
bool areCompatible(const Program& program, const UpdateForm& one, const UpdateForm& other);
bool isScanTarget(const Program& program, const Expr& target); ///< Whether some slot says so.

/// What messages and slots know about a variable or a load that the nest assigns.
struct TargetFacts {
  std::string text;
  Location location;
  bool isBool = false;
  std::vector<const SlotEntry*> entries;
};
TargetFacts factsOf(const Program& program, const Expr& target);

} // namespace mdh::analysis
