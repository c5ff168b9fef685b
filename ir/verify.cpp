#include "ir/verify.h"

#include "ir/arithmetic.h"
#include "ir/polynomial.h"
#include "ir/slice.h"
#include "ir/typing.h"
#include "ir/views.h"

#include <algorithm>
#include <sstream>

namespace mdh::ir {
namespace {

enum class Part : std::uint8_t { Head, Survey, Setup, Operator, Init, Body, Finish, Epilogue };

bool combines(Combine op, Scalar scalar) {
  if (op == Combine::All || op == Combine::Any || op == Combine::User)
    return true;
  return op == Combine::And || op == Combine::Or || op == Combine::Xor ? !isFloat(scalar) : scalar != Scalar::Bool;
}

bool assigns(const Block& block, const std::function<bool(const Var&)>& test) {
  return anyStmt(block, [&](const Stmt& stmt) { return stmt.as<Assign>() != nullptr && test(stmt.as<Assign>()->var); });
}

bool isAt(const Element& element, const Buffer& buffer, const std::vector<Expr>& subscripts) {
  return element.buffer == buffer && element.subscripts == subscripts;
}

bool loads(const Block& block, const Element& element) {
  return anyNode(block, [&](const Expr& node) {
    return node.as<Load>() != nullptr && isAt(element, node.as<Load>()->buffer, node.operands());
  });
}

bool stores(const Block& block, const Element& element) {
  return anyStmt(block, [&](const Stmt& stmt) {
    const auto* store = stmt.as<Store>();
    return store != nullptr && isAt(element, store->buffer, store->subscripts);
  });
}

/// Throws an `Error` at the first broken rule.
class Verifier {
public:
  void check(const Nest& nest) {
    enter(Part::Head, "the parameters");
    for (const Var& parameter : nest.parameters)
      declare(parameter);
    for (const Buffer& buffer : nest.buffers) {
      declare(buffer);
      expect(buffer->memory == Memory::Argument || buffer->memory == Memory::Temporary, "'", buffer->name,
             "' must be an argument or a temporary");
    }
    if (nest.allowsRoughness)
      check(nest.allowsRoughness, Scalar::I32);
    checkSurvey(nest);
    enter(Part::Setup, "the setup");
    checkOpen(nest.setup);
    assignable_.clear();
    for (const Stmt& stmt : nest.setup)
      if (const auto* allocate = stmt.as<Allocate>())
        visible_.erase(allocate->buffer.get());

    enter(Part::Head, "the buffers");
    for (const Buffer& buffer : nest.buffers)
      checkLayout(buffer);
    enter(Part::Head, "the footprints");
    for (const Footprint& footprint : nest.footprints)
      check(footprint);
    for (const OverlapCheck& overlap : nest.overlapChecks) {
      checkArgument(overlap.first);
      checkArgument(overlap.second);
    }
    for (std::size_t position = 0; position < nest.homs.size(); ++position)
      check(nest.homs[position], "hom " + std::to_string(position + 1));
    enter(Part::Epilogue, "the epilogue");
    checkOpen(nest.epilogue);
  }

private:
  template <class... Parts> void expect(bool holds, const Parts&... parts) const {
    if (holds)
      return;
    std::ostringstream message;
    ((message << "in " << place_ << ": ") << ... << parts);
    throw Error{message.str()};
  }

  void enter(Part part, std::string place) {
    part_ = part;
    place_ = std::move(place);
  }

  template <class Node> void declareOnce(const std::shared_ptr<const Node>& node) {
    expect(node != nullptr, "a declaration is empty");
    expect(declared_.insert(node.get()).second, "'", node->name, "' is declared twice");
    if constexpr (std::is_same_v<Node, VarNode>)
      expect(!node->type.isVector, "'", node->name, "' is a vector");
  }

  void show(const void* node) {
    if (visible_.insert(node).second)
      shown_.push_back(node);
  }

  template <class Node> void declare(const std::shared_ptr<const Node>& node) {
    declareOnce(node);
    show(node.get());
  }

  void hideFrom(std::size_t scope) {
    for (; shown_.size() > scope; shown_.pop_back())
      visible_.erase(shown_.back());
  }

  template <class Node> void checkVisible(const std::shared_ptr<const Node>& node) const {
    expect(node != nullptr, "a name is missing");
    expect(visible_.contains(node.get()), "'", node->name, "' is not visible here");
  }

  void checkArgument(const Buffer& buffer) const {
    checkVisible(buffer);
    expect(buffer->memory == Memory::Argument, "'", buffer->name, "' is not an argument");
  }

  void checkNode(const Expr& node) {
    const auto checkType = [&](const Result<Type>& type) {
      expect(bool(type), type ? "" : type.error().message);
      expect(*type == node.type(), node, " has type ", node.type(), ", not ", *type);
    };
    expect(!node.type().isVector && node.as<Primitive>() == nullptr, node, " belongs in a lowered kernel");
    if (const auto* constant = node.as<Constant>()) {
      const Scalar scalar = node.type().scalar;
      expect(isFloat(scalar) || constant->integer == wrapTo(scalar, constant->integer), "a constant does not fit ",
             node.type());
    } else if (const auto* variable = node.as<Var>()) {
      checkVisible(*variable);
      checkType((*variable)->type);
    } else if (const auto* access = node.as<Load>()) {
      checkAccess(access->buffer);
      checkType(typeOf(access->buffer, node.operands()));
    } else if (const auto* called = node.as<Call>()) {
      checkType(typeOf(*called->function, node.operands()));
    } else {
      checkType(typeOf(*node.as<Op>(), node.operands(), node.type().scalar));
    }
  }

  void checkAccess(const Buffer& buffer) {
    checkVisible(buffer);
    const bool onHost = part_ == Part::Survey || part_ == Part::Setup || part_ == Part::Epilogue;
    expect(!onHost || buffer->memory != Memory::Temporary, "the host cannot reach the temporary '", buffer->name, "'");
    if (part_ == Part::Setup && buffer->memory == Memory::Argument)
      checkLayout(buffer); // Its strides must be known by now.
  }

  void check(const Expr& expr, Type type) {
    expect(bool(expr), "an expression is missing");
    forEachNode(expr, [&](const Expr& node) { checkNode(node); });
    expect(expr.type() == type, expr, " has type ", expr.type(), ", not ", type);
  }

  /// Only where nothing but uniform variables is visible.
  void checkUniform(const Expr& expr, Type type) {
    expect(!readsMemory(expr), expr, " must be uniform, but it reads memory");
    check(expr, type);
  }

  void checkUniformIfPresent(const Expr& expr, Type type) {
    if (expr)
      checkUniform(expr, type);
  }

  void checkExtent(const Expr& extent) {
    checkUniform(extent, Scalar::Index);
    expect(asInteger(extent).value_or(0) >= 0, "the extent ", extent, " is negative");
  }

  void checkLayout(const Buffer& buffer) {
    expect(!buffer->element.isVector, "'", buffer->name, "' holds vectors");
    if (buffer->memory == Memory::Argument) {
      expect(buffer->element != Scalar::Bool, "the argument '", buffer->name, "' holds bool; C's _Bool is u8");
      expect(buffer->shape.empty(), "the argument '", buffer->name, "' has a shape");
    } else {
      expect(!buffer->offset && buffer->strides.empty(), "'", buffer->name,
             "' is dense, so it has no offset or strides");
    }
    checkUniformIfPresent(buffer->offset, Scalar::Index);
    for (const Expr& stride : buffer->strides)
      checkUniform(stride, Scalar::Index);
    for (const Expr& extent : buffer->shape)
      checkExtent(extent);
  }

  void checkElement(const Buffer& buffer, const std::vector<Expr>& subscripts) {
    checkAccess(buffer);
    const Result<Type> type = typeOf(buffer, subscripts);
    expect(bool(type), type ? "" : type.error().message);
    for (const Expr& subscript : subscripts)
      check(subscript, Scalar::Index);
  }

  void checkSurvey(const Nest& nest) {
    enter(Part::Survey, "the survey");
    for (const auto& [buffer, pitch, unit] : nest.rowBuffers) {
      checkArgument(buffer);
      check(pitch, Scalar::Index);
      expect(unit > 0, "the pitch of '", buffer->name, "' needs a positive constant as its unit");
      rowBuffers_.insert(buffer);
    }
    checkClosed(nest.survey, shown_.size());
  }

  void checkTouch(const std::vector<Expr>& operands) {
    const Load* first = operands.size() == 3 ? operands[0].as<Load>() : nullptr;
    expect(first != nullptr && rowBuffers_.contains(first->buffer) && first->buffer->rank() == 2,
           "a touch takes an element of a row buffer, a count and a use");
    check(operands[0], operands[0].type());
    check(operands[1], Scalar::Index);
    check(operands[2], Scalar::Index);
  }

  void check(const Footprint& footprint) {
    checkArgument(footprint.buffer);
    expect(footprint.steps.size() <= maxFootprintSteps, "a footprint of '", footprint.buffer->name, "' has more than ",
           maxFootprintSteps, " steps");
    checkUniformIfPresent(footprint.when, Scalar::Bool);
    checkUniformIfPresent(footprint.first, Scalar::Index);
    for (const Footprint::Step& step : footprint.steps) {
      checkUniform(step.count, Scalar::Index);
      checkUniform(step.stride, Scalar::Index);
    }
  }

  void showIndices(const Hom& hom, bool reduced) {
    for (const Dimension& dimension : hom.dimensions)
      if (dimension.reduced == reduced)
        show(dimension.index.get());
  }

  void checkDomain(const Hom& hom) {
    checkUniformIfPresent(hom.when, Scalar::Bool);
    for (const Dimension& dimension : hom.dimensions) {
      declareOnce(dimension.index);
      expect(dimension.index->type == Scalar::Index, "the dimension '", dimension.index->name, "' is not an index");
      checkExtent(dimension.extent);
    }
    showIndices(hom, false);
    const std::size_t scope = shown_.size();
    showIndices(hom, true);
    const VarSet varying = variablesOf(hom);
    for (const Expr& constraint : hom.constraints) {
      check(constraint, Scalar::Bool);
      const bool bounds = constraint.is(Op::Le) && constraint.operand(0) == indexConstant(0) &&
                          isAffine(constraint.operand(1), hom.dimensions, varying);
      expect(bounds || asInteger(constraint), "the constraint ", constraint, " is not 0 <= e with an affine e");
    }
    hideFrom(scope);
  }

  void checkTargets(const Accumulator& result) {
    const std::string& name = result.var->name;
    expect(result.target || (!result.writesOnlyChanges && !result.bins), "'", name,
           result.bins ? "' has bins" : "' writes only changes", ", but has no target");
    expect(result.followerTargets.size() == (result.target && result.user ? result.followers.size() : 0),
           "some members of '", name, "' have a target, and some have none");
    if (result.bins) {
      hideFrom(homScope_);
      checkExtent(result.bins->extent);
      declare(result.bins->index);
      expect(result.bins->index->type == Scalar::Index, "the bin of '", name, "' is not an index");
    }
    const std::vector<Element> targets = result.targets();
    for (std::size_t at = 0; at < targets.size(); ++at) {
      checkElement(targets[at].buffer, targets[at].subscripts);
      expect(targets[at].buffer->element == result.components()[at]->type, "'", name,
             "' and its target differ in type");
      expect(std::ranges::none_of(targets[at].subscripts, readsMemory), "the target of '", name,
             "' has a subscript that reads memory");
    }
    hideFrom(homScope_);
    showIndices(*hom_, false);
  }

  /// Sees uniform values, but not the hom's dimensions.
  void check(const Operator& user, const std::vector<Var>& components) {
    hideFrom(homScope_);
    part_ = Part::Operator;
    const std::size_t count = components.size();
    expect(user.left.size() == count && user.right.size() == count && user.values.size() == count, "the operator '",
           user.name, "' must have ", count, " members");
    for (std::size_t at = 0; at < count; ++at)
      for (const Var& operand : {user.left[at], user.right[at]}) {
        declare(operand);
        expect(operand->type == components[at]->type, "'", operand->name, "' is no ", components[at]->type);
      }
    checkOpen(user.block);
    for (std::size_t at = 0; at < count; ++at)
      check(user.values[at], components[at]->type);
    part_ = Part::Head;
    assignable_.clear();
    hideFrom(homScope_);
    showIndices(*hom_, false);
  }

  void check(const Accumulator& result) {
    for (const Var& component : result.components())
      declareOnce(component);
    const std::string& name = result.var->name;
    expect(result.user.has_value() == (result.op == Combine::User), "'", name, "' has no single operator");
    expect(combines(result.op, result.var->type.scalar), "'", result.user ? "" : spellingOf(result.op),
           "' does not combine ", result.var->type);
    checkTargets(result);
    if (result.user)
      check(*result.user, result.components());
    if (result.followers.empty() || result.user)
      return;
    expect(!result.target && !result.isScan && (result.op == Combine::Min || result.op == Combine::Max), "'", name,
           "' has followers, so it must be a min or max without a target");
    expect(isInteger(result.followers[0]->type.scalar), "the first follower of '", name, "' is not an integer");
  }

  void checkScatters(const Hom& hom) const {
    const auto scatters = [](const Accumulator& result) { return result.bins.has_value(); };
    if (std::ranges::none_of(hom.results, scatters))
      return;
    expect(std::ranges::all_of(hom.results, scatters) && hom.init.empty() && hom.finish.empty(),
           "a hom with a scatter has no other kind of result, no init and no finish");
    expect(std::ranges::any_of(hom.results, &Accumulator::isScan) || !anyStmt(hom.body, isSharedStore),
           "the body of a scatter stores, though it is no scan");
    for (const Accumulator& result : hom.results) {
      if (!result.isScan)
        continue;
      const auto sharesBuffer = [&](const Accumulator& other) { return other.target->buffer == result.target->buffer; };
      expect(std::ranges::count_if(hom.results, sharesBuffer) == 1, "the scan '", result.var->name,
             "' shares its buffer");
      forEachNode(updatesOf(hom.body, variablesOf(hom)), [&](const Expr& node) {
        expect(node.as<Load>() == nullptr || node.as<Load>()->buffer != result.target->buffer,
               "an update depends on the bins of the scan '", result.var->name, "'");
      });
      const auto slope =
          Polynomial(flatIndex(result.target->buffer, result.target->subscripts)).coefficientOf(result.bins->index);
      expect(!result.user && slope && slope->asConstant().value_or(0) > 0, "the scan '", result.var->name,
             "' has bins, so it needs a built-in operator and targets that rise evenly");
    }
  }

  /// Leaves what `init` declares, and all results, visible.
  void checkInit(const Hom& hom) {
    std::vector<Var> started;
    for (const Accumulator& result : hom.results)
      if (!result.target)
        std::ranges::copy(result.components(), std::back_inserter(started));
    assignable_.insert(started.begin(), started.end());
    for (const Stmt& stmt : hom.init) {
      // A result may be read once it has been assigned, which can happen inside the same statement.
      for (const Var& variable : started)
        if (!blocksOf(stmt).empty() && assigns({stmt}, [&](const Var& assigned) { return assigned == variable; }))
          show(variable.get());
      check(stmt);
      if (const auto* assign = stmt.as<Assign>())
        show(assign->var.get());
    }
    for (const Var& variable : started) {
      expect(visible_.contains(variable.get()), "'", variable->name, "' gets no start value");
      assignable_.erase(variable);
    }
    showResults(hom, false);
  }

  void showResults(const Hom& hom, bool onlyScans) {
    for (const Accumulator& result : hom.results)
      if (!result.bins && (result.isScan || !onlyScans))
        for (const Var& component : result.components())
          show(component.get());
  }

  /// Sees only accesses that are spelled alike.
  void checkSeparation(const Hom& hom) const {
    for (const Accumulator& result : hom.results)
      for (const Element& target : result.targets())
        expect(!loads(hom.body, target) && !stores(hom.body, target), "the body touches the target of '",
               result.var->name, "'");
    forEachStmt(hom.body, [&](const Stmt& stmt) {
      if (const auto* store = stmt.as<Store>())
        expect(!loads(hom.init, {store->buffer, store->subscripts}), "init reads an element of '", store->buffer->name,
               "' that the body writes");
    });
  }

  void check(const Hom& hom, const std::string& name) {
    homScope_ = shown_.size();
    hom_ = &hom;
    enter(Part::Head, name);
    checkDomain(hom);
    for (const Accumulator& result : hom.results)
      check(result);

    const std::size_t bodyScope = shown_.size();
    enter(Part::Body, "the body of " + name);
    showIndices(hom, true);
    showResults(hom, true);
    checkOpen(hom.body);
    hideFrom(bodyScope);
    assignable_.clear();

    enter(Part::Init, "init of " + name);
    checkInit(hom);
    enter(Part::Finish, "finish of " + name);
    checkOpen(hom.finish);
    enter(Part::Head, name);
    checkSeparation(hom);
    checkScatters(hom);
    expect(scanLevelsOf(hom).has_value(), "a scan depends on its own running value");
    hideFrom(homScope_);
    assignable_.clear();
  }

  void check(const Stmt& stmt) {
    std::visit([&](const auto& statement) { this->checkStatement(statement); }, stmt.kind);
  }

  /// What the block declares stays visible.
  void checkOpen(const Block& block) {
    for (const Stmt& stmt : block)
      check(stmt);
  }

  void checkClosed(const Block& block, std::size_t scope) {
    checkOpen(block);
    hideFrom(scope);
    std::erase_if(assignable_,
                  [&](const Var& variable) { return !visible_.contains(variable.get()) && !isResult(variable); });
  }

  bool isResult(const Var& variable) const {
    return part_ == Part::Init && std::ranges::any_of(hom_->results, [&](const Accumulator& result) {
             return result.var == variable || std::ranges::count(result.followers, variable) != 0;
           });
  }

  void define(const Var& variable, const Expr& value) {
    declareOnce(variable);
    check(value, variable->type);
    show(variable.get());
  }

  void checkStatement(const Let& let) { define(let.var, let.value); }
  void checkStatement(const Loop& loop) { checkClosed(loop.body, shown_.size()); }
  void checkStatement(const Exit& exit) const { checkVisible(exit.label); }
  void checkStatement(const Effect& effect) {
    expect(effect.kind == Effect::Kind::Touch, "an effect belongs in a lowered kernel");
    expect(part_ == Part::Survey, "a touch belongs in the survey");
    checkTouch(effect.operands);
  }
  void checkStatement(const Comment& /*comment*/) const {}

  void checkStatement(const Declare& declare) {
    define(declare.var, declare.value);
    assignable_.insert(declare.var);
  }

  void checkStatement(const Assign& assign) {
    expect(assign.var != nullptr, "a name is missing");
    expect(assignable_.contains(assign.var), "'", assign.var->name, "' cannot be assigned here");
    check(assign.value, assign.var->type);
  }

  void checkStatement(const Allocate& allocate) {
    const Buffer& buffer = allocate.buffer;
    declare(buffer);
    expect(buffer->memory == Memory::Private, "'", buffer->name, "' is allocated, but not private");
    for (const Expr& extent : buffer->shape)
      expect(asInteger(extent).has_value(), "the private '", buffer->name, "' has an extent that is not constant");
    checkLayout(buffer);
  }

  void checkStatement(const Store& store) {
    checkElement(store.buffer, store.subscripts);
    expect(store.buffer->memory == Memory::Private ||
               (part_ != Part::Setup && part_ != Part::Init && part_ != Part::Operator),
           "'", store.buffer->name, "' cannot be written here");
    check(store.value, store.buffer->element);
  }

  void checkStatement(const If& branch) {
    check(branch.condition, Scalar::Bool);
    checkClosed(branch.then, shown_.size());
    checkClosed(branch.otherwise, shown_.size());
  }

  void checkStatement(const For& loop) {
    const std::size_t scope = shown_.size();
    for (const Expr& bound : {loop.begin, loop.end, loop.step}) {
      check(bound, Scalar::Index);
      expect(!assigns(loop.body, [&](const Var& variable) { return uses(bound, variable); }),
             "a loop's body changes its bound ", bound);
    }
    declare(loop.var);
    expect(loop.var->type == Scalar::Index, "the counter '", loop.var->name, "' is not an index");
    expect(asInteger(loop.step).value_or(1) > 0, "the step of '", loop.var->name, "' is not positive");
    expect(!loop.unrolled, "an unrolled loop belongs in a lowered kernel");
    checkClosed(loop.body, scope);
  }

  void checkStatement(const Scope& labelled) {
    const std::size_t scope = shown_.size();
    declare(labelled.label);
    checkClosed(labelled.body, scope);
  }

  void checkStatement(const Update& update) {
    expect(part_ == Part::Body, "an update belongs in a hom's body");
    const auto result = std::ranges::find(hom_->results, update.result, &Accumulator::var);
    expect(result != hom_->results.end(), "an update names no result of the hom");
    check(update.term, result->var->type);
    expect(bool(update.bin) == result->bins.has_value(), "an update of '", result->var->name,
           update.bin ? "' picks a bin, but there are none" : "' picks no bin");
    if (update.bin)
      check(update.bin, Scalar::Index);
    expect(update.followers.size() == result->followers.size(), "'", result->var->name, "' has ",
           result->followers.size(), " followers");
    for (std::size_t position = 0; position < update.followers.size(); ++position)
      check(update.followers[position], result->followers[position]->type);
  }

  void checkStatement(const Require& require) {
    expect(part_ == Part::Setup || part_ == Part::Survey, "a guard belongs in the setup");
    check(require.condition, Scalar::Bool);
  }

  Part part_ = Part::Head;
  std::string place_;
  const Hom* hom_ = nullptr;
  std::size_t homScope_ = 0;
  std::unordered_set<const void*> declared_, visible_;
  std::vector<const void*> shown_; ///< What became visible, in order.
  VarSet assignable_;
  std::unordered_set<Buffer> rowBuffers_;
};

} // namespace

std::optional<Error> verify(const Nest& nest) {
  try {
    Verifier().check(nest);
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

} // namespace mdh::ir
