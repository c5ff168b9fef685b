// Whole-function vectorisation of structured code, as in ISPC (Pharr and Mark 2012): values that are the same in all
// lanes stay scalar, and code that no lane reaches is skipped, which also makes its scalar loads safe. A scope that
// lanes leave one by one has a mask of those still inside, and ends when that is empty.
#include "codegen/lower/vectorize.h"

#include "codegen/lower/struct_accesses.h"
#include "codegen/lower/uneven_loops.h"
#include "codegen/lower/vector_builder.h"
#include "codegen/schedule/profile.h"
#include "ir/support.h"

#include <algorithm>
#include <span>

namespace mdh::codegen {
namespace {

using namespace ir;
using Statements = std::span<const Stmt>;

/// Its lane loops make it look too large to a compiler, which then cannot hoist what an enclosing loop repeats.
bool isShort(const For& loop) {
  const std::int64_t trips = asInteger(loop.begin) ? asInteger(loop.end - loop.begin).value_or(0) : 0;
  return trips > 0 && trips <= 16 && trips * operationsIn(loop.body) <= 128 &&
         !anyStmt(loop.body, [](const Stmt& stmt) { return stmt.as<For>() != nullptr; });
}

class Vectorizer : VectorBuilder {
public:
  Vectorizer(const Block& block, Lanes lanes) : VectorBuilder(block, std::move(lanes)) {}

  Block run(const Block& block) {
    if (!variance_.indexesArraysAlike()) {
      const Var lane = indexVar("lane");
      return {countTo(lane, realLanes(), inLane(block, lane), false)};
    }
    return nested({}, [&] {
      if (lanes_.count && !lanes_.protectedArrays.empty())
        realMask_ = realMask();
      mask_ = lanes_.masksRest ? realMask_ : Expr();
      statements(block);
    });
  }

private:
  struct Region {
    Label label;
    Var inside;
    Expr entry; ///< The mask from outside, which serves until the first lane leaves.
  };

  /// A masked store reads the old lanes, and gcc may drop the new ones with those that were never set.
  void allocate(const Buffer& array) {
    const Buffer& wide = lanes_.wide[array] = widen(array);
    std::vector<Expr> subscripts(wide->shape.size());
    std::ranges::generate(subscripts, [] { return Expr(indexVar("element")); });
    Stmt clear = Store{wide, subscripts, splat(zeroOf(wide->element.scalar))};
    for (std::size_t axis = subscripts.size(); axis-- > 0;)
      clear = countTo(*subscripts[axis].as<Var>(), wide->shape[axis], {clear}, false);
    emit(Allocate{wide});
    emit(clear);
  }

  bool isCheap(Statements block) const {
    return block.size() <= 8 && std::ranges::all_of(block, [&](const Stmt& stmt) {
             const auto* store = stmt.as<Store>();
             return (stmt.as<Let>() || stmt.as<Assign>() || stmt.as<Exit>() ||
                     (store && isAccumulator(store->buffer) && !lanes_.seldomChanged.contains(store->buffer))) &&
                    std::ranges::all_of(expressionsOf(stmt), [&](const Expr& expr) {
                      return isHarmless(expr) && !anyNode(expr, [](const Expr& node) { return node.as<Call>(); });
                    });
           });
  }

  void choice(const If& stmt) {
    if (!variance_.varies(stmt.condition)) {
      emit(If{stmt.condition, nested(mask_, [&] { statements(stmt.then); }),
              nested(mask_, [&] { statements(stmt.otherwise); })});
      return;
    }
    if (isPlainBreak(stmt)) {
      const Var& inside = regions_.back().inside;
      emit(Assign{inside, both(inside, vector(negation(stmt.condition)))});
      return;
    }
    // A copy, since the first side may assign what the condition reads.
    const Var condition = makeVar("taken", {Scalar::Bool, true});
    emit(Let{condition, vector(stmt.condition)});
    const auto bothSides = [&] {
      masked(condition, !isCheap(stmt.then), [&] { statements(stmt.then); });
      if (!stmt.otherwise.empty())
        masked(negation(condition), !isCheap(stmt.otherwise), [&] { statements(stmt.otherwise); });
    };
    if (soonHoldsEverywhere(stmt))
      emit(If{allLanes(condition), nested(mask_, [&] { statements(stmt.then); }), nested(mask_, bothSides)});
    else
      bothSides();
  }

  /// The test whether an accumulator holds a value yet.
  bool soonHoldsEverywhere(const If& stmt) const {
    return !stmt.otherwise.empty() && stmt.condition.is(Op::Ne) && stmt.condition.operand(0).as<Load>() &&
           isAccumulator(stmt.condition.operand(0).as<Load>()->buffer);
  }

  template <class Definition> void define(const Definition& stmt) {
    if (!variance_.varies(stmt.var)) {
      emit(stmt);
      return;
    }
    const Var wide = makeVar(stmt.var->name, vectorOf(stmt.var->type));
    emit(Definition{wide, vector(stmt.value)});
    vectors_[stmt.var] = wide;
  }

  void change(const Assign& stmt) {
    if (!variance_.varies(stmt.var))
      emit(stmt);
    else if (variance_.mustKeepOldValue(stmt))
      assign(vectors_.at(stmt.var), stmt.value);
    else
      emit(Assign{vectors_.at(stmt.var), vector(stmt.value)});
  }

  // Lanes that leave early.

  bool losesLanes(const Stmt& stmt) const {
    return anyStmt({stmt}, [&](const Stmt& inner) {
      return inner.as<Exit>() && std::ranges::count(regions_, inner.as<Exit>()->label, &Region::label) > 0;
    });
  }

  /// No branch within the innermost region has switched off further lanes.
  bool hasWholeRegion() const { return mask_ == regions_.back().entry || mask_ == Expr(regions_.back().inside); }

  bool isPlainBreak(const If& stmt) const {
    const Exit* exit = stmt.then.size() == 1 && stmt.otherwise.empty() ? stmt.then.front().as<Exit>() : nullptr;
    return exit && exit->label == regions_.back().label && hasWholeRegion();
  }

  void region(const Label& label, const std::function<void()>& fill) {
    regions_.push_back({label, makeVar("inside", vectorOf(Scalar::Bool)), mask_});
    emit(Scope{label, nested(mask_, [&] {
                 emit(Declare{regions_.back().inside, mask_ ? mask_ : splat(boolConstant(true))});
                 fill();
               })});
    regions_.pop_back();
  }

  void scope(const Scope& stmt) {
    if (variance_.isRegion(stmt.label))
      region(stmt.label, [&] { statements(stmt.body); });
    else
      emit(Scope{stmt.label, nested(mask_, [&] { statements(stmt.body); })});
  }

  void leave(const Exit& stmt) {
    if (!variance_.isRegion(stmt.label)) {
      emit(stmt);
      return;
    }
    const Expr staying = named(out_, "staying", mask_ ? negation(mask_) : splat(boolConstant(false)));
    for (const Region& left : std::span(std::ranges::find(regions_, stmt.label, &Region::label), regions_.end()))
      emit(Assign{left.inside, both(left.inside, staying)});
  }

  /// Where lanes leave a loop, its next trip needs a mask that has seen them go.
  void loop(const Stmt& stmt) {
    const bool thins = losesLanes(stmt);
    if (thins && !hasWholeRegion()) {
      region(makeLabel("loop"), [&] { loop(stmt); });
      return;
    }
    Block body = nested(thins ? regions_.back().inside : mask_, [&] { statements(*blocksOf(stmt).front()); });
    if (const auto* counted = stmt.as<For>())
      emit(For{counted->var, counted->begin, counted->end, counted->step, std::move(body),
               counted->unrolled || isShort(*counted)});
    else
      emit(Loop{std::move(body)});
  }

  // Blocks.

  void statement(const Stmt& stmt) {
    std::visit(Overloaded{
                   [&](const Let& let) { define(let); },
                   [&](const Declare& declare) {
                     assigned_.insert(declare.var);
                     define(declare);
                   },
                   [&](const Assign& assign) { change(assign); },
                   [&](const Allocate& array) { allocate(array.buffer); },
                   [&](const Store& write) { storeOrKeep(write); },
                   [&](const If& test) { choice(test); },
                   [&](const For&) { loop(stmt); },
                   [&](const Loop&) { loop(stmt); },
                   [&](const Scope& labelled) { scope(labelled); },
                   [&](const Exit& exit) { leave(exit); },
                   [&](const Comment& comment) { emit(comment); },
                   [](const auto&) { MDH_FAIL("this statement has no vector form"); },
               },
               stmt.kind);
  }

  void storeOrKeep(const Store& stmt) {
    const auto whole =
        std::ranges::find_if(structs_, [&](const StructStore& each) { return contains(each.members, &stmt); });
    if (whole == structs_.end() || !hasAllLanes()) {
      store(stmt);
      return;
    }
    const Var& value = kept_[&stmt] = makeVar(stmt.buffer->name + "_new", vectorOf(stmt.value.type()));
    emit(Let{value, vector(stmt.value)});
    if (whole->last != &stmt)
      return;
    std::vector<Expr> members;
    for (const Store* member : whole->members)
      members.emplace_back(kept_.at(member));
    storeStruct(load(stmt.buffer, whole->members.front()->subscripts), members);
  }

  void statements(const Block& block) {
    if (hasAllLanes()) {
      certainLoads_ = joined(certainLoads_, certainLoadsIn(block));
      structs_ = joined(structs_, structStoresIn(block, variance_, lanes_.aliases));
    }
    sequence(block);
  }

  void sequence(Statements rest) {
    while (!rest.empty()) {
      const Stmt& stmt = rest.front();
      rest = rest.subspan(1);
      statement(stmt);
      if (stmt.as<Loop>()) // It ends only by an exit, or in a scope of its own with all lanes gone.
        return;
      if (!losesLanes(stmt))
        continue;
      if (!hasWholeRegion()) {
        if (!rest.empty())
          masked(regions_.back().inside, !isCheap(rest), [&] { sequence(rest); });
        return;
      }
      mask_ = regions_.back().inside;
      emit(If{negation(anyLane(mask_)), {Exit{regions_.back().label}}});
    }
  }

  std::vector<Region> regions_;
  std::vector<StructStore> structs_;
  std::unordered_map<const Store*, Var> kept_; ///< The values of members that wait for the last one.
};

} // namespace

std::unordered_set<Buffer> Lanes::arrays() const {
  std::unordered_set<Buffer> keys;
  for (const auto& entry : wide)
    keys.insert(entry.first);
  return keys;
}

Buffer widen(const Buffer& buffer) {
  BufferNode wide = *buffer;
  wide.element.isVector = true;
  return makeBuffer(std::move(wide));
}

Block vectorize(const Block& block, const Lanes& lanes) {
  const Block evened = evenOutLoops(block, Variance(block, lanes.consecutive, lanes.arrays()));
  return Vectorizer(evened, lanes).run(evened);
}

bool canVectorize(const Block& block, const VarSet& varying) {
  const Variance variance(block, varying, {});
  return variance.indexesArraysAlike() && !hasLoopThatLoses(block, variance);
}

} // namespace mdh::codegen
