#include "frontend/plugin/advice.h"

#include "frontend/translate.h"
#include "frontend/translate/ast_walk.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

namespace mdh::frontend {
namespace {

using llvm::dyn_cast;

/// How many changed directives may be translated for one error.
constexpr int maxTrials = 64;

/// The `for` loops directly within one, but for those that another pragma or a macro's expression holds.
std::vector<const clang::ForStmt*> innerLoopsOf(const clang::ForStmt& loop) {
  std::vector<const clang::ForStmt*> loops;
  walk(*loop.getBody(), [&](const clang::Stmt& stmt) {
    if (const auto* inner = dyn_cast<clang::ForStmt>(&stmt))
      loops.push_back(inner);
    return llvm::isa<clang::CompoundStmt, clang::IfStmt, clang::WhileStmt, clang::DoStmt>(stmt);
  });
  return loops;
}

const clang::VarDecl* variableNamed(const clang::Stmt* stmt, const std::string& name) {
  const auto* reference = llvm::dyn_cast_or_null<clang::DeclRefExpr>(stmt);
  const auto* variable = reference != nullptr ? dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
  return variable != nullptr && variable->getName() == name ? variable : nullptr;
}

bool isAboutSlots(Message message) {
  using enum Message;
  return llvm::is_contained({UpdateWithoutSlot, WrongOperator, TargetNotUpdated, TooManySlots}, message);
}

bool isAboutOneLoop(Message message) {
  using enum Message;
  return llvm::is_contained({Dependence, PossibleDependence, CarriedVariable, RunningValueRead, MixedOperators,
                             BreakOutOfSlot, UncountedLoop, ChangedCounter, ChangedBound, IrregularBounds},
                            message);
}

class Advisor {
public:
  Advisor(const RefusedNest& nest, Diagnostics& diagnostics)
      : nest_(nest), written_(nest.editor.asWritten(nest.directive)), diagnostics_(diagnostics),
        error_(diagnostics.front()) {}

  void run() {
    if (isAboutSlots(error_.message))
      mendSlots();
    if (!isAboutOneLoop(error_.message))
      return;
    noteRead();
    if (error_.message == Message::PossibleDependence && suggestIndependence())
      return;
    if (!suggestFewerSlots())
      suggestInnerLoops();
  }

private:
  /// None if the directive is accepted.
  std::optional<Diagnostic> errorWith(const clang::ForStmt& loop, const Directive& directive) {
    if (++trials_ > maxTrials)
      return Diagnostic{Message::TooLarge, {}};
    Diagnostics diagnostics;
    if (translate(nest_.context, nest_.facts, nest_.function, loop, directive, diagnostics))
      return std::nullopt;
    return diagnostics.front();
  }

  /// The entries that may name an update: by its own text, or else by an address that the loop passes to a function.
  std::vector<SlotEntry> entriesFor(const clang::ForStmt& loop, const Blame& update) const {
    std::vector<SlotEntry> entries(1);
    std::optional<std::string> spelling;
    walk(*loop.getBody(), [&](const clang::Stmt& stmt) {
      const auto* expr = dyn_cast<clang::Expr>(&stmt);
      if (expr != nullptr && expr->isLValue() && printed(*expr, nest_.context) == update.target) {
        entries[0].targets.push_back(expr);
        spelling = spelling ? spelling : nest_.editor.spellingOf(*expr);
      }
      if (const auto* unary = dyn_cast<clang::UnaryOperator>(&stmt); unary && unary->getOpcode() == clang::UO_AddrOf) {
        const clang::Expr* object = unary->getSubExpr();
        entries.push_back({update.op,
                           false,
                           {},
                           {},
                           nest_.editor.spellingOf(*object).value_or(printed(*object, nest_.context)),
                           {object}});
      }
      return true;
    });
    entries[0].op = update.op;
    entries[0].targetText = spelling.value_or(update.target);
    if (entries[0].targets.empty())
      entries.erase(entries.begin());
    return entries;
  }

  bool addEntry(const clang::ForStmt& loop, const Blame& update, Directive& directive, std::vector<SlotEntry>& slot) {
    for (const SlotEntry& entry : entriesFor(loop, update)) {
      slot.push_back(entry);
      const std::optional<Diagnostic> next = errorWith(loop, directive);
      if (!next || (next->blame && (next->blame->level != update.level || next->blame->target != update.target))) {
        firstAdded_ = firstAdded_ ? firstAdded_ : entry;
        return true;
      }
      slot.pop_back();
    }
    return false;
  }

  /// Makes the one change that the error asks for.
  bool mend(const clang::ForStmt& loop, const Diagnostic& error, Directive& directive) {
    if (!directive.slots || !isAboutSlots(error.message))
      return false;
    std::vector<Slot>& slots = *directive.slots;
    if (error.message == Message::TooManySlots) {
      slots.erase(std::ranges::find(slots, error.location, &Slot::location), slots.end());
      return true;
    }
    if (error.message == Message::TargetNotUpdated) {
      for (Slot& slot : slots)
        std::erase_if(slot.entries, [&](const SlotEntry& entry) { return entry.targetLocation == error.location; });
      return true;
    }
    if (!error.blame)
      return false;
    std::vector<SlotEntry>& slot = slots[error.blame->level].entries;
    if (error.message == Message::UpdateWithoutSlot)
      return addEntry(loop, *error.blame, directive, slot);
    for (SlotEntry& entry : slot)
      if (entry.opLocation == error.location)
        entry.op = error.blame->op;
    return true;
  }

  /// The directive with slots that agree with the loop's body, if that is enough to have it accepted.
  std::optional<Directive> mended(const clang::ForStmt& loop, Directive directive) {
    while (const std::optional<Diagnostic> error = errorWith(loop, directive))
      if (!mend(loop, *error, directive))
        return std::nullopt;
    return directive;
  }

  void mendSlots() {
    const std::optional<Directive> directive = mended(nest_.loop, written_);
    Diagnostic& error = diagnostics_.front();
    if (directive)
      error.fixIts = nest_.editor.changeSlots(written_, *directive);
    if (error.message == Message::UpdateWithoutSlot && firstAdded_)
      error.arguments = {error.arguments[0], firstAdded_->targetText, firstAdded_->op + ":" + firstAdded_->targetText};
  }

  bool suggestIndependence() {
    Directive trusting = written_;
    trusting.independent = true;
    if (written_.independent || errorWith(nest_.loop, trusting))
      return false;
    diagnostics_.push_back({Message::AssertIndependence, written_.location, {}, nest_.editor.addClause("independent")});
    return true;
  }

  bool suggestFewerSlots() {
    if (!written_.slots)
      return false;
    Directive fewer = written_;
    for (std::vector<Slot>& slots = *fewer.slots; slots.size() > 1;) {
      const clang::SourceLocation removed = slots.back().location;
      slots.pop_back();
      if (const std::optional<Directive> directive = mended(nest_.loop, fewer)) {
        diagnostics_.push_back(
            {Message::OuterLoopsAreParallel, removed, {}, nest_.editor.changeSlots(written_, *directive)});
        return true;
      }
    }
    return false;
  }

  /// The outermost loops below `outer` that accept what remains of the directive, each with that directive.
  using Moves = std::vector<std::pair<const clang::ForStmt*, Directive>>;
  void findMoves(const clang::ForStmt& outer, Directive directive, Moves& moves) {
    if (directive.slots && directive.slots->size() > 1)
      directive.slots->erase(directive.slots->begin());
    else
      directive.slots.reset();
    if (directive.independent && !directive.slots)
      return; // The user has not vouched for these loops.
    for (const clang::ForStmt* inner : innerLoopsOf(outer)) {
      if (std::optional<Directive> moved = mended(*inner, directive))
        moves.emplace_back(inner, std::move(*moved));
      else
        findMoves(*inner, directive, moves);
    }
  }

  void suggestInnerLoops() {
    // Sections are evaluated at the directive and speak of its loops, so they cannot move.
    if (!written_.bounds.empty() || !written_.privates.empty())
      return;
    Moves moves;
    findMoves(nest_.loop, written_, moves);
    const std::size_t first = diagnostics_.size();
    bool isEditable = moves.size() == 1 || written_.name.empty();
    for (const auto& [loop, directive] : moves) {
      diagnostics_.push_back(
          {Message::InnerLoopIsParallel, loop->getBeginLoc(), {}, nest_.editor.copyTo(*loop, directive)});
      isEditable = isEditable && !diagnostics_.back().fixIts.empty();
    }
    for (std::size_t note = first; note < diagnostics_.size(); ++note) {
      std::vector<FixIt>& fixIts = diagnostics_[note].fixIts;
      if (!isEditable)
        fixIts.clear();
      else if (note == first)
        fixIts.insert(fixIts.begin(), nest_.editor.remove().front());
    }
  }

  /// The analysis knows where a scalar is assigned, but not where it is read.
  void noteRead() {
    if (!error_.blame || (error_.message != Message::CarriedVariable && error_.message != Message::RunningValueRead))
      return;
    const Blame& blame = *error_.blame;
    const clang::ForStmt* loop = nullptr;
    const clang::VarDecl* variable = nullptr;
    walk(nest_.loop, [&](const clang::Stmt& stmt) {
      if (llvm::isa<clang::ForStmt>(stmt) && stmt.getBeginLoc() == blame.loop)
        loop = llvm::cast<clang::ForStmt>(&stmt);
      const clang::Expr* assigned = assignedBy(stmt);
      if (assigned != nullptr && (variable == nullptr || assigned->getBeginLoc() == error_.location))
        variable = variableNamed(assigned, blame.target);
      return true;
    });
    if (loop == nullptr || variable == nullptr)
      return;
    const clang::DeclRefExpr* read = error_.message == Message::RunningValueRead
                                         ? readBesideUpdates(*loop, *variable)
                                         : factsAbout(nest_.function, nest_.facts).readOnEntry(*loop, *variable);
    if (read != nullptr)
      diagnostics_.push_back({Message::ConflictingRead, read->getLocation(), {blame.target}});
  }

  /// The first use outside the statements that update the variable, `if (e < x) x = e;` among them.
  static const clang::DeclRefExpr* readBesideUpdates(const clang::ForStmt& loop, const clang::VarDecl& variable) {
    const auto isVariable = [&](const clang::Stmt* stmt) {
      return variableNamed(stmt, variable.getNameAsString()) == &variable;
    };
    const auto isAssignedIn = [&](const clang::Stmt& top) {
      bool found = false;
      walk(top, [&](const clang::Stmt& stmt) { return !(found = found || isVariable(assignedBy(stmt))); });
      return found;
    };
    const clang::DeclRefExpr* read = nullptr;
    std::vector<const clang::Stmt*> comparisons;
    walk(*loop.getBody(), [&](const clang::Stmt& stmt) {
      if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt); branch != nullptr && isAssignedIn(*branch->getThen()))
        comparisons.push_back(branch->getCond());
      if (read == nullptr && isVariable(&stmt))
        read = llvm::cast<clang::DeclRefExpr>(&stmt);
      return read == nullptr && !isVariable(assignedBy(stmt)) && !llvm::is_contained(comparisons, &stmt);
    });
    return read;
  }

  const RefusedNest& nest_;
  Directive written_;
  Diagnostics& diagnostics_;
  Diagnostic error_;
  std::optional<SlotEntry> firstAdded_;
  int trials_ = 0;
};

} // namespace

void advise(const RefusedNest& nest, Diagnostics& diagnostics) { Advisor(nest, diagnostics).run(); }

} // namespace mdh::frontend
