// The replay follows one path, though rounding may send a device down another. So a branch sets a flag where its
// condition is that close, and at the end of the statement that holds both paths, all that they assign is doubted.
#include "codegen/print/host_replay.h"

#include "codegen/schedule/domain.h"
#include "codegen/schedule/matrix_product.h"
#include "ir/arithmetic.h"
#include "ir/half.h"
#include "ir/support.h"
#include "ir/walk.h"

#include <algorithm>
#include <cfloat>
#include <utility>

namespace mdh::codegen {
namespace {

using namespace ir;
using Register = std::size_t;

/// The first register takes what is not needed, and the second is always zero.
constexpr Register spare = 0, zero = 1;

std::string_view nameOf(Op op) {
  // clang-format off
  switch (op) {
  case Op::Add: return "ADD";           case Op::Sub: return "SUB";   case Op::Mul: return "MUL";
  case Op::Div: return "DIV";           case Op::Rem: return "REM";   case Op::Min: return "MIN";
  case Op::Max: return "MAX";           case Op::And: return "AND";   case Op::Or: return "OR";
  case Op::Xor: return "XOR";           case Op::Shl: return "SHL";   case Op::Shr: return "SHR";
  case Op::Eq: return "EQ";             case Op::Ne: return "NE";     case Op::Lt: return "LT";
  case Op::Le: return "LE";             case Op::Neg: return "NEG";   case Op::Not: return "NOT";
  case Op::Popcount: return "POPCOUNT"; case Op::Clz: return "CLZ";   case Op::Ctz: return "CTZ";
  case Op::Cast: return "CAST";         case Op::Bitcast: return "BITCAST";
  case Op::Select: break;
  }
  // clang-format on
  MDH_FAIL("the operation is no instruction");
}

class Compiler {
public:
  explicit Compiler(const Program& program) : program_(program), arrays_(program.buffers) {
    for (const Footprint& footprint : program.nest.footprints)
      if (footprint.use != Footprint::Use::Read)
        written_.insert(footprint.buffer);
    for (const OverlapCheck& check : program.nest.overlapChecks)
      if (check.mayCoincide)
        written_.insert({check.first, check.second});
  }

  Replay run() {
    const Nest& nest = program_.nest;
    // The original loop may round what the host computes in advance in its own way.
    for (const Stmt& stmt : nest.setup)
      if (const auto* let = stmt.as<Let>(); let != nullptr && !readsMemory(let->value) && mayVary(let->value))
        compile(*let);
    for (const Buffer& buffer : nest.buffers)
      if (buffer->memory == Memory::Temporary)
        compile(Allocate{buffer});
    for (const Hom& hom : nest.homs)
      when(hom.when, [&] { compile(hom); });
    emit({"EPILOGUE"});
    compile(nest.epilogue);

    for (Replay::Instruction& instruction : replay_.instructions)
      instruction.second += instruction.op.starts_with("JUMP") ? prologue_.size() : 0;
    replay_.instructions.insert(replay_.instructions.begin(), prologue_.begin(), prologue_.end());
    replay_.registerCount = nextRegister_;
    replay_.arrayCount = arrays_.size();
    return std::move(replay_);
  }

private:
  std::size_t emit(Replay::Instruction instruction) {
    replay_.instructions.push_back(std::move(instruction));
    return replay_.instructions.size() - 1;
  }
  void land(std::size_t jump) { replay_.instructions[jump].second = replay_.instructions.size(); }

  std::size_t numberOf(const Buffer& buffer) {
    const auto position = static_cast<std::size_t>(std::ranges::find(arrays_, buffer) - arrays_.begin());
    if (position == arrays_.size())
      arrays_.push_back(buffer);
    return position;
  }

  /// Whether the value may depend on rounding.
  bool mayVary(const Expr& expr) const {
    return anyNode(expr, [&](const Expr& node) {
      if (const Var* variable = node.as<Var>())
        return varying_.contains(*variable);
      if (const auto* access = node.as<Load>())
        return access->buffer->memory != Memory::Argument || written_.contains(access->buffer);
      return isFloat(node.type().scalar) && node.as<Constant>() == nullptr;
    });
  }

  Register declare(const Var& variable, bool varies) {
    if (varies)
      varying_.insert(variable);
    return leaves_[variable] = nextRegister_++;
  }

  /// Constants and the call's values are loaded once, at the start.
  Register leaf(const Expr& expr) {
    const auto [known, isNew] = leaves_.try_emplace(expr, nextRegister_);
    if (!isNew)
      return known->second;
    const Scalar type = expr.type().scalar;
    if (const Var* variable = expr.as<Var>()) {
      prologue_.push_back({"VALUE", type, nextRegister_, program_.slotOf(*variable)});
    } else {
      const std::uint64_t bits = toBits(type, *expr.as<Constant>());
      prologue_.push_back({"CONSTANT", type, nextRegister_, bits & 0xffffffff, bits >> 32});
    }
    return nextRegister_++;
  }

  Register valueOf(const Expr& expr) {
    if (expr.as<Var>() != nullptr || expr.as<Constant>() != nullptr)
      return leaf(expr);
    const Register result = nextRegister_++;
    compute(expr, result);
    return result;
  }

  void compute(const Expr& expr, Register result) {
    const Scalar type = expr.type().scalar;
    const std::vector<Expr>& operands = expr.operands();
    if (const auto* access = expr.as<Load>()) {
      emit({"LOAD", type, result, valueOf(flatIndex(access->buffer, operands)), numberOf(access->buffer),
            sharingOf(access->buffer)});
    } else if (operands.empty()) {
      emit({"MOVE", type, result, leaf(expr)});
    } else if (expr.is(Op::Select)) {
      choose(expr, result);
    } else if (const std::optional<HalfFormat> read = formatReadBy(expr)) {
      emit({"BITCAST", Scalar::U16, result, valueOf(operands[0]), zero, halfTypeOf(*read)});
    } else if (const std::optional<HalfFormat> made = formatMadeBy(expr)) {
      computeHalf(operands[0], *made, result);
    } else if (const auto* called = expr.as<Call>()) {
      computeCall(called->function->name, type, operands, result);
    } else {
      const bool converts = expr.is(Op::Cast) || expr.is(Op::Bitcast);
      emit({nameOf(*expr.as<Op>()), operands[0].type().scalar, result, valueOf(operands[0]),
            operands.size() > 1 ? valueOf(operands[1]) : zero, converts ? abiNameOf(type) : "0"});
    }
  }

  static std::string halfTypeOf(HalfFormat format) { return format == HalfFormat::Ieee ? "MDH_F16" : "MDH_BF16"; }

  /// Whether this joins the sum or product of a half's updates to that half. The original loop rounds at each step.
  static bool joinsHalf(const Expr& real, const Accumulator& result) {
    return real.is(result.op == Combine::Mul ? Op::Mul : Op::Add) && formatReadBy(real.operand(0)) &&
           real.operand(1) == Expr(result.var);
  }

  void computeHalf(const Expr& real, HalfFormat format, Register result) {
    bool roundsEachStep = false;
    for (const Accumulator& each : hom_ != nullptr ? std::span(hom_->results) : std::span<const Accumulator>())
      if (joinsHalf(real, each)) {
        roundsEachStep = true;
        compile(addFactor(each, real.operand(0)));
        doubtIfOutOfRange(each, 2 * leastNormalOf(format));
      }
    emit({"CAST", real.type().scalar, result, valueOf(real), zero, halfTypeOf(format),
          roundsEachStep ? halfTypeOf(format) : ""});
    emit({"BITCAST", Scalar::F32, result, result, zero, "MDH_U16", halfTypeOf(format)});
  }

  void computeCall(std::string_view name, Scalar type, const std::vector<Expr>& operands, Register result) {
    if (name == "fma") {
      compute((operands[0] * operands[1]) + operands[2], result);
      return;
    }
    std::vector<std::string_view>& functions = replay_.functions;
    const auto position = std::ranges::find(functions, name) - functions.begin();
    if (position == std::ssize(functions))
      functions.push_back(name);
    emit({"CALL", type, result, valueOf(operands[0]), operands.size() > 1 ? valueOf(cast(type, operands[1])) : zero,
          std::to_string(position)});
  }

  void choose(const Expr& selection, Register result) {
    const std::optional<Register> outer = std::exchange(flag_, std::nullopt);
    branch(
        selection.operand(0), [&] { compute(selection.operand(1), result); },
        [&] { compute(selection.operand(2), result); });
    ifFlagged(std::exchange(flag_, outer), [&] { emit({"DOUBT", Scalar::Bool, result}); });
  }

  std::size_t jumpUnless(const Expr& condition) {
    const Register holds = valueOf(condition);
    const bool varies = mayVary(condition);
    if (varies && !flag_)
      flag_ = nextRegister_++;
    return emit({"JUMP_UNLESS", Scalar::Bool, varies ? *flag_ : spare, holds});
  }

  using Code = std::function<void()>;

  void branch(const Expr& condition, const Code& then, const Code& otherwise) {
    const std::size_t skip = jumpUnless(condition);
    then();
    const std::size_t leave = otherwise ? emit({"JUMP"}) : 0;
    land(skip);
    if (otherwise) {
      otherwise();
      land(leave);
    }
  }

  void when(const Expr& condition, const Code& code) { condition ? branch(condition, code, nullptr) : code(); }

  void ifFlagged(std::optional<Register> flag, const Code& code) {
    if (!flag)
      return;
    const std::size_t skip = emit({"JUMP_UNLESS", Scalar::Bool, spare, *flag});
    code();
    emit({"MOVE", Scalar::Bool, *flag, zero});
    land(skip);
  }

  void count(const Var& counter, const Expr& begin, const Expr& end, const Expr& step, const Code& body) {
    const Register value = declare(counter, mayVary(begin) || mayVary(step));
    compute(begin, value);
    const std::size_t top = replay_.instructions.size();
    when(less(counter, end), [&] {
      body();
      compute(counter + step, value);
      emit({"JUMP", Scalar::Bool, 0, 0, top});
    });
  }

  /// Doubts what the statement may assign.
  void doubt(const Block& block) {
    VarSet inner, assigned;
    forEachStmt(block, [&](const Stmt& stmt) {
      const auto assign = [&](const Var& variable) {
        if (!inner.contains(variable) && assigned.insert(variable).second)
          emit({"DOUBT", Scalar::Bool, leaf(variable)});
      };
      std::visit(Overloaded{[&](const Let& let) { inner.insert(let.var); },
                            [&](const Declare& declared) { inner.insert(declared.var); },
                            [&](const For& loop) { inner.insert(loop.var); },
                            [&](const Assign& change) { assign(change.var); },
                            [&](const Update& update) {
                              std::ranges::for_each(resultOf(update).components(), assign);
                              if (isLoaded_.contains(update.result))
                                assign(isLoaded_.at(update.result));
                              for (const Element& target :
                                   update.bin ? resultOf(update).targets() : std::vector<Element>())
                                emit({"DOUBT_ARRAY", target.buffer->element.scalar, 0, zero, numberOf(target.buffer)});
                            },
                            [](const auto&) {}},
                 stmt.kind);
    });
    forEachStmt(block, [&](const Stmt& stmt) {
      if (const auto* store = stmt.as<Store>()) {
        const Expr position = flatIndex(store->buffer, store->subscripts);
        const bool isKnown = !usesAny(position, inner) && !readsMemory(position);
        emit({isKnown ? "DOUBT_ELEMENT" : "DOUBT_ARRAY", store->buffer->element.scalar, 0,
              isKnown ? valueOf(position) : zero, numberOf(store->buffer)});
      }
    });
  }

  void compile(const Block& block) {
    for (const Stmt& stmt : block) {
      const auto visit = [&] { std::visit([&](const auto& kind) { this->compile(kind); }, stmt.kind); };
      if (blocksOf(stmt).empty() || mayExit(stmt)) {
        visit();
        continue;
      }
      const std::optional<Register> outer = std::exchange(flag_, std::nullopt);
      visit();
      ifFlagged(std::exchange(flag_, outer), [&] { doubt({stmt}); });
    }
  }

  void compile(const Let& let) { compute(let.value, declare(let.var, mayVary(let.value))); }
  void compile(const Declare& declared) { compute(declared.value, declare(declared.var, true)); }
  void compile(const Assign& assign) { compute(assign.value, leaf(assign.var)); }
  void compile(const Exit& exit) { exits_[exit.label].push_back(emit({"JUMP"})); }
  static void compile(const Comment& /*comment*/) {}
  static void compile(const Require& /*guard*/) { MDH_FAIL("a guard belongs in the setup"); }
  static void compile(const Effect& /*effect*/) { MDH_FAIL("an effect belongs in a lowered kernel"); }

  void compile(const Allocate& allocate) {
    const Expr size = productOf(allocate.buffer->shape);
    emit({"ALLOCATE", allocate.buffer->element.scalar, 0, valueOf(size), numberOf(allocate.buffer)});
  }

  void compile(const Store& store) {
    emit({"STORE", store.buffer->element.scalar, valueOf(store.value),
          valueOf(flatIndex(store.buffer, store.subscripts)), numberOf(store.buffer), sharingOf(store.buffer)});
  }

  std::string sharingOf(const Buffer& buffer) const { return bins_.contains(buffer) ? "MDH_ACCESS_TO_BIN" : "0"; }

  void compile(const If& test) {
    branch(
        test.condition, [&] { compile(test.then); },
        test.otherwise.empty() ? Code() : [&] { compile(test.otherwise); });
  }

  void compile(const For& loop) {
    count(loop.var, loop.begin, loop.end, loop.step, [&] { compile(loop.body); });
  }

  void compile(const Loop& loop) {
    const std::size_t top = replay_.instructions.size();
    compile(loop.body);
    emit({"JUMP", Scalar::Bool, 0, 0, top});
  }

  void compile(const Scope& scope) {
    compile(scope.body);
    for (const std::size_t jump : std::exchange(exits_[scope.label], {}))
      land(jump);
  }

  const Accumulator& resultOf(const Update& update) const {
    return *std::ranges::find(hom_->results, update.result, &Accumulator::var);
  }

  /// None unless some kernel of the hom runs on tensor cores.
  std::optional<MatrixType> matrixType() const {
    const Stage& stage = std::ranges::find(program_.cuda.homs, hom_, &HomPlan::hom)->main;
    if (std::ranges::none_of(stage.variants, &Schedule::multipliesMatrices, &Variant::schedule))
      return std::nullopt;
    return matrixProductOf(stage.form)->factors[0].type;
  }

  void compile(const Update& update) {
    const Accumulator& result = resultOf(update);
    const Var term = makeVar("term", result.var->type);
    compile(Let{term, update.term});
    if (const std::optional<MatrixType> type = matrixType(); type && term->type.scalar == Scalar::F32)
      emit({"MOVE", Scalar::F32, leaf(term), leaf(term), zero,
            type == MatrixType::Tf32 ? "MDH_TF32_TERM" : "MDH_MATRIX_TERM"});
    if (update.bin) {
      compile(Let{result.bins->index, update.bin});
      compile(loadTargets(result));
    } else if (result.writesOnlyChanges) {
      compile(Block{If{negation(isLoaded_.at(result.var)), loadTargets(result)}});
    }
    if (result.user)
      combineTuples(result, term, update.followers);
    else
      combineBuiltIn(result, term, update);
    if (update.bin)
      compile(storeTargets(result));
  }

  void combineTuples(const Accumulator& result, const Expr& term, const std::vector<Expr>& others) {
    const std::vector<Var> components = result.components();
    Block code;
    const std::vector<Expr> values =
        result.user->apply({components.begin(), components.end()}, joined({term}, others), code);
    for (std::size_t at = 0; at < values.size(); ++at)
      code.emplace_back(Assign{components[at], values[at]});
    compile(code);
  }

  void combineBuiltIn(const Accumulator& result, const Var& term, const Update& update) {
    if (!result.followers.empty()) {
      const Var wins = makeVar("wins", Scalar::Bool);
      compile(Let{wins, either(result.op == Combine::Min ? less(term, result.var) : less(result.var, term),
                               both(equal(term, result.var), less(update.followers[0], result.followers[0])))});
      for (std::size_t at = 0; at < result.followers.size(); ++at)
        compile(Assign{result.followers[at], select(wins, update.followers[at], result.followers[at])});
    }
    compile(addFactor(result, term));
    compile(Assign{result.var, combineAsWritten(result.op, result.var, term)});
    std::optional<HalfFormat> half;
    forEachNode(hom_->finish, [&](const Expr& node) {
      if (formatMadeBy(node) && joinsHalf(node.operand(0), result))
        half = formatMadeBy(node);
    });
    if (half && result.op == Combine::Mul)
      emit({"CAST", Scalar::F32, leaf(result.var), leaf(result.var), zero, halfTypeOf(*half)});
  }

  /// The extremes that a product of floats could pass through in another order.
  struct Range {
    Var highest = makeVar("highest", Scalar::F64), lowest = makeVar("lowest", Scalar::F64);
  };

  Block addFactor(const Accumulator& result, const Expr& factor) const {
    const auto found = ranges_.find(result.var);
    if (found == ranges_.end())
      return {};
    const Expr size = cast(Scalar::F64, maxOf(factor, unary(Op::Neg, factor))), one = realConstant(Scalar::F64, 1);
    return {Assign{found->second.highest, found->second.highest * maxOf(one, size)},
            Assign{found->second.lowest, found->second.lowest * minOf(one, size)}};
  }

  Block loadTargets(const Accumulator& result) const {
    Block block;
    for (std::size_t at = 0; const Element& target : result.targets())
      block.emplace_back(Assign{result.components()[at++], load(target.buffer, target.subscripts)});
    if (isLoaded_.contains(result.var))
      block.emplace_back(Assign{isLoaded_.at(result.var), boolConstant(true)});
    return joined(block, addFactor(result, result.var));
  }

  static Block storeTargets(const Accumulator& result) {
    Block block;
    for (std::size_t at = 0; const Element& target : result.targets())
      block.emplace_back(Store{target.buffer, target.subscripts, result.components()[at++]});
    return block;
  }

  void start(const Accumulator& result) {
    if (result.op == Combine::Mul && isFloat(result.var->type.scalar))
      for (const Var& extreme : {ranges_[result.var].highest, ranges_[result.var].lowest})
        compile(Declare{extreme, realConstant(Scalar::F64, 1)});
    if (result.writesOnlyChanges)
      compile(Declare{isLoaded_[result.var] = makeVar("is_loaded", Scalar::Bool), boolConstant(false)});
    const VarSet read = readIn(hom_->finish);
    const auto isRead = [&](const Var& component) { return read.contains(component); };
    if (!result.writesOnlyChanges || result.isScan || std::ranges::any_of(result.components(), isRead))
      compile(loadTargets(result));
  }

  void doubtIfOutOfRange(const Accumulator& result, double limit) {
    const auto found = ranges_.find(result.var);
    if (found == ranges_.end())
      return;
    const Expr leaves = either(less(found->second.lowest, realConstant(Scalar::F64, limit)),
                               less(realConstant(Scalar::F64, 1 / limit), found->second.highest));
    const std::size_t skip = emit({"JUMP_UNLESS", Scalar::Bool, spare, valueOf(leaves)});
    emit({"DOUBT", Scalar::Bool, leaf(result.var)});
    land(skip);
  }

  void end(const Accumulator& result) {
    const Scalar type = result.var->type.scalar;
    doubtIfOutOfRange(result, 2 * (type == Scalar::F32 ? FLT_MIN : DBL_MIN));
    compile(codegen::branch(result.writesOnlyChanges ? isLoaded_.at(result.var) : boolConstant(true),
                            storeTargets(result)));
  }

  void forEachPoint(bool reduced, const Code& body, std::size_t axis = 0) {
    if (axis < hom_->dimensions.size()) {
      const Dimension& dimension = hom_->dimensions[axis];
      const Code inner = [&] { forEachPoint(reduced, body, axis + 1); };
      dimension.reduced == reduced ? count(dimension.index, indexConstant(0), dimension.extent, indexConstant(1), inner)
                                   : inner();
      return;
    }
    const VarSet reducedIndices = reducedIndicesOf(*hom_);
    Expr isInside;
    for (const Expr& constraint : hom_->constraints)
      if (usesAny(constraint, reducedIndices) == reduced)
        isInside = isInside ? both(isInside, constraint) : constraint;
    when(isInside, body);
  }

  void compile(const Hom& hom) {
    hom_ = &hom;
    std::vector<Accumulator> inRegisters;
    for (const Accumulator& result : hom.results) {
      for (const Var& component : result.components())
        declare(component, true);
      if (!result.bins)
        inRegisters.push_back(result);
      for (const Element& target : result.bins ? result.targets() : std::vector<Element>())
        bins_.insert(target.buffer);
    }
    emit({"LOOP"});
    forEachPoint(false, [&] {
      emit({"POINT"});
      compile(hom.init);
      for (const Accumulator& result : inRegisters)
        start(result);
      forEachPoint(true, [&] {
        emit({"TERM"});
        compile(hom.body);
      });
      emit({"FINISH"});
      for (const Accumulator& result : inRegisters)
        end(result);
      compile(hom.finish);
    });
    bins_.clear();
  }

  const Program& program_;
  Replay replay_;
  std::vector<Replay::Instruction> prologue_;
  std::vector<Buffer> arrays_;
  std::unordered_set<Buffer> written_;
  std::unordered_map<Expr, Register> leaves_;
  VarSet varying_;
  std::unordered_map<Label, std::vector<std::size_t>> exits_;
  std::unordered_map<Var, Range> ranges_;
  std::unordered_map<Var, Var> isLoaded_; ///< For a target that is read only at its first update.
  std::unordered_set<Buffer> bins_;
  const Hom* hom_ = nullptr;
  Register nextRegister_ = zero + 1;
  std::optional<Register> flag_; ///< Of the innermost statement that no jump leaves.
};

} // namespace

Replay replayOf(const Program& program) { return Compiler(program).run(); }

std::string abiNameOf(Scalar scalar) {
  std::string name(ir::nameOf(scalar == Scalar::Index ? Scalar::I64 : scalar));
  for (char& letter : name)
    letter = static_cast<char>(letter >= 'a' ? letter - 'a' + 'A' : letter);
  return "MDH_" + name;
}

} // namespace mdh::codegen
