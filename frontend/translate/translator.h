// From Clang's AST to a sequential program. Calls are inlined, structs are split into their members, and each pointer
// is resolved to one object and an offset. Side effects become statements, so that expressions have none.
#pragma once

#include "frontend/analysis/program.h"
#include "frontend/translate/ast_walk.h"
#include "frontend/translate/function_facts.h"
#include "ir/half.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <array>
#include <functional>
#include <map>
#include <set>
#include <tuple>

namespace mdh::frontend {

struct Object;

/// Where an lvalue lies, or where a pointer points. A null pointer has no object.
struct Place {
  Object* object = nullptr;
  ir::Expr offset = {}; ///< In bytes.
  const clang::FieldDecl* member = nullptr;
  bool isPunned = false; ///< It was reached through a cast or a union, so its members say nothing about overlap.
  const clang::Expr* source = nullptr;
  std::vector<const SlotEntry*> entries = {};
  ir::Expr row = {};         ///< In an object of rows: the position of the pointer from which the offset counts.
  bool mayBeCleared = false; ///< The pointer may be null instead, so it serves only for accesses.
};

/// A pointer that is stored in an object.
struct PointerCell {
  std::optional<Place> target = {}; ///< Known from the first assignment on.
  ir::Var offset = {};              ///< In units; absent if the pointer is never changed.
  std::int64_t unit = 1;
  ir::Var row = {}; ///< Present like `offset`.
  /// For a pointer from outside the nest: whether its target is where it pointed before, and its value if that is read
  /// afterwards.
  bool startsAtTarget = false;
  ir::Var address = {};
  bool wasCleared = false; ///< Zeroed with its struct, before any assignment.
};

/// A scalar or a pointer within a type.
struct Leaf {
  std::int64_t offset = 0;
  clang::QualType type;
  const clang::FieldDecl* member = nullptr;
  std::string suffix;
};

/// Storage. An object without a root holds its scalars in variables.
struct Object {
  std::string name;
  analysis::Root* root = nullptr;
  std::map<std::int64_t, ir::Var> scalars = {};
  std::map<ir::Scalar, ir::Buffer> privateBuffers = {};
  std::map<std::int64_t, PointerCell> pointers = {};
  bool isOuter = false;
  /// What the pointers in this object point at, if the nest picks them by subscript; by member and type.
  std::map<std::pair<const void*, const void*>, Object*> rows = {};
  ir::Buffer table = {};                    ///< For such rows: their pointers, as numbers.
  const clang::VarDecl* variable = nullptr; ///< For a pointer from outside that the nest assigns.
};

/// A number, or else the place of a struct or of what a pointer points at. A half is a float here, and its bits in
/// storage.
struct Value {
  ir::Expr scalar = {};
  Place place = {};
  ir::Expr imaginary = {}; ///< Of a complex number, whose real part is `scalar`.
};

ir::Expr isNonZero(const Value& number);
clang::QualType partTypeOf(clang::QualType type); ///< Of a complex type; any other is its own.
std::optional<ir::HalfFormat> halfFormatOf(clang::QualType type);
std::string keywordOf(ir::HalfFormat format);

/// `offset / unit` if the form of the offset shows that nothing remains.
ir::Expr inUnits(const ir::Expr& offset, std::int64_t unit);
/// The bytes of a number from `offset` on, and the number with those replaced.
ir::Expr partOfNumber(const ir::Expr& whole, const ir::Expr& offset, ir::Scalar type);
ir::Expr withPartOfNumber(const ir::Expr& whole, const ir::Expr& offset, const ir::Expr& part);

class Translator {
public:
  Translator(clang::ASTContext& context, FactsByFunction& facts, const clang::FunctionDecl& function,
             const clang::ForStmt& loop, const Directive& directive)
      : context_(context), facts_(facts), function_(function), loop_(loop), directive_(directive) {}

  /// See `SourceLoop::mayAddGuards`.
  analysis::Program run(bool guardsInnerLoops);

private:
  /// Counts one level of nesting and one node against the limits.
  class Descent {
  public:
    explicit Descent(Translator& translator);
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { --translator_.nesting_; }

  private:
    Translator& translator_;
  };

  struct JumpTarget {
    ir::Label label;
    clang::SourceLocation firstJump = {};
  };

  /// The nest's own text, or a call that is being inlined.
  struct Activation {
    const clang::FunctionDecl* function = nullptr;
    std::unordered_map<const clang::VarDecl*, Object*> locals = {};
    JumpTarget *breakTarget = nullptr, *continueTarget = nullptr;
    ir::Label end = {};
    Place result = {};
    std::map<const clang::LabelDecl*, ir::Label> labels = {}; ///< Those further on in the blocks around this point.
  };

  // translate.cpp
  void readSlots();
  analysis::Bounds readSection(const Section& section);
  void readClauses();
  void findChain();
  void emit(ir::Stmt stmt) { out_->push_back(std::move(stmt)); }
  ir::Block collect(const std::function<void()>& translate);
  ir::Expr snapshot(const ir::Expr& value, const std::string& name);
  FunctionFacts& factsOf(const clang::FunctionDecl& function) const { return factsAbout(function, facts_); }
  std::string textOf(const clang::Expr* expr) const { return printed(*expr, context_); }
  [[noreturn]] static void unsupported(const clang::Stmt& stmt);

  // types.cpp
  ir::Scalar scalarOf(clang::QualType type, clang::SourceLocation location) const;
  clang::QualType storedAs(clang::QualType type) const;
  ir::Expr bytesOf(clang::QualType type, clang::SourceLocation location) const;
  void bindRows(clang::QualType type);
  void addLeaves(const Leaf& whole, clang::SourceLocation location, std::vector<Leaf>& leaves) const;
  std::vector<Leaf> leavesOf(clang::QualType type, clang::SourceLocation location) const;
  std::int64_t unitOf(clang::QualType pointer) const;
  clang::QualType withFoldedLengths(clang::QualType type) const;

  // locals.cpp
  PointerCell createCell(const std::string& name, clang::QualType type, clang::SourceLocation location);
  void initializeText(const Place& place, clang::QualType type, const clang::StringLiteral& text);
  Place createLocal(const std::string& name, clang::QualType type, const clang::Expr* source,
                    clang::SourceLocation location, bool isFixed = false);
  void initialize(const Place& place, clang::QualType type, const clang::Expr* initializer);
  void clear(const Place& place, clang::QualType type);

  // objects.cpp
  Place placeOf(const clang::DeclRefExpr& reference);
  std::optional<std::string> hostNameOf(const clang::VarDecl& variable) const;
  void describeAggregate(const clang::VarDecl& variable, const std::string& hostName, analysis::Root& root);
  Object& createOuter(const clang::VarDecl& variable, const std::string& hostName);
  Place createPointee(const std::string& name, const std::string& pointer, clang::QualType type);
  void describeRows(analysis::Root& root, clang::QualType type, std::string hostName);
  ir::Var addParameter(const std::string& name, ir::Scalar type, std::string expression);

  // outer.cpp
  void findAssignedVariables();
  ir::Var addOuterVariable(const clang::VarDecl& variable, const analysis::Root& root, clang::QualType type,
                           std::string value);
  bool isSplitIntoVariables(const clang::VarDecl& variable) const;
  void addMembers(const clang::VarDecl& variable, const Leaf& part, Object& object);
  void addNumber(const clang::VarDecl& variable, const Leaf& number, const analysis::Root& model,
                 const std::string& lvalue, Object& object);
  void addMovingPointer(const clang::VarDecl& variable, const analysis::Root& root, Object& object);
  void keepAddress(const Place& pointer, const PointerCell& cell);
  ir::Block takeAddresses(ir::Block& step) const;
  void declareMovingPointers(const ir::Block& body);
  Place rebased(Place pointer, const Place& other, std::int64_t unit);

  // places.cpp
  ir::Expr inGuardedUnits(const ir::Expr& offset, std::int64_t unit, const Place& place);
  Place pointeeOf(const clang::Expr* pointer);
  Place lvalue(const clang::Expr* expr);
  Place memberOf(const clang::MemberExpr& member);
  Place advanced(Place pointer, const ir::Expr& elements, clang::QualType elementType) const;
  static Place partOf(Place whole, std::int64_t offset, const clang::FieldDecl* member);
  Place frozen(Place place);
  static std::int64_t fixedOffsetOf(const Place& place);
  std::pair<ir::Buffer, ir::Expr> elementAt(const Place& place, clang::QualType type);
  std::pair<ir::Var, ir::Expr> variableAt(const Place& place, ir::Scalar type) const;
  Value read(const Place& place, clang::QualType type);
  Place readRowPointer(const Place& place, clang::QualType type);
  Place readPointer(const Place& place, clang::QualType type);
  void write(const Place& place, clang::QualType type, const Value& value);
  void writeScalar(const Place& place, clang::QualType type, const ir::Expr& value);
  void writePointer(const Place& place, const Place& target);
  static void clearPointer(const Place& place);
  void checkAccess(const Place& place, clang::QualType type) const;

  // expressions.cpp
  Value evaluate(const clang::Expr* expr, bool isUsed = true);
  ir::Expr number(const clang::Expr* expr);
  ir::Expr condition(const clang::Expr* expr);
  ir::Expr constant(const clang::Expr* expr) const;
  ir::Expr convert(const ir::Expr& value, clang::QualType type, clang::SourceLocation location) const;
  Value snapshot(const Value& value, const std::string& name);
  ir::Expr unrounded(const clang::Expr* expr);
  Value compoundResult(const clang::CompoundAssignOperator& expr, const Value& before, const Value& operand);
  Value conversion(const clang::CastExpr& expr);
  Value unary(const clang::UnaryOperator& expr, bool isUsed);
  Value increment(const clang::UnaryOperator& expr, bool isUsed);
  Value binary(const clang::BinaryOperator& expr, bool isUsed);
  Value pointerArithmetic(const clang::BinaryOperator& expr);
  Value relatePointers(const clang::BinaryOperator& expr, const Value& lhs, Value rhs);
  Value assignment(const clang::BinaryOperator& expr, bool isUsed);
  ir::Expr logical(const clang::BinaryOperator& expr);
  Value conditional(const clang::ConditionalOperator& expr, bool isUsed);
  Value firstNonZero(const clang::BinaryConditionalOperator& expr);
  Value statementExpression(const clang::StmtExpr& expr, bool isUsed);
  Value folded(const std::function<Value()>& translate);

  // complex.cpp
  std::array<Leaf, 2> complexParts(const Leaf& whole, clang::SourceLocation location) const;
  Place complexPart(const clang::UnaryOperator& expr);
  Value readComplex(const Place& place, clang::QualType type);
  ir::Expr snapshotAround(const ir::Expr& value, const ir::Expr& kept, const std::string& name);
  void writeComplex(const Place& whole, clang::QualType type, const Value& value);
  Value converted(const Value& value, clang::QualType type, clang::SourceLocation location) const;
  Value complexConversion(const clang::CastExpr& expr);
  Value complexArithmetic(clang::BinaryOperatorKind kind, const Value& lhs, const Value& rhs);
  Value complexOperation(clang::BinaryOperatorKind kind, const Value& lhs, const Value& rhs, clang::QualType type,
                         clang::SourceLocation location);
  Value complexUnary(const clang::UnaryOperator& expr);
  std::optional<Value> complexCall(const clang::CallExpr& expr, std::string_view name);

  // calls.cpp
  Value call(const clang::CallExpr& expr);
  using Arguments = std::function<Value(unsigned position)>;
  Value inlinedCall(const clang::CallExpr& expr, const clang::FunctionDecl& definition, const Arguments& arguments);
  Value inlineBody(const clang::CallExpr& expr, const clang::FunctionDecl& definition, const Arguments& arguments);

  // operators.cpp
  using Combiner = std::function<Value(const Value&, const Value&)>;
  void readOperator(const SlotEntry& entry);
  void checkOperatorsAreUsed() const;
  Value operand(const std::string& name, const Value& value, const clang::Expr& target,
                std::vector<ir::Var>& variables);
  bool isSameLvalue(const clang::Expr& target, const clang::Expr* other);
  Value markedUpdate(const Place& place, const Value& term, analysis::MarkedUpdate mark, const Combiner& combiner);
  std::optional<Value> complexProductUpdate(const clang::BinaryOperator& expr);
  std::optional<Value> operatorUpdate(const clang::BinaryOperator& expr);

  // library.cpp
  std::optional<Value> libraryCall(const clang::CallExpr& expr);
  std::optional<Value> callWithOutputs(const clang::CallExpr& expr, std::string_view name);
  Value divisionCall(const clang::CallExpr& expr);
  ir::Expr comparisonCall(const clang::CallExpr& expr, std::string_view name);
  ir::Expr mathCall(const clang::CallExpr& expr, std::string_view name);
  ir::Expr classification(const clang::CallExpr& expr, std::string_view name);
  ir::Expr integerCall(const clang::CallExpr& expr, std::string_view name);

  // bytes.cpp
  ir::Expr readBitField(const Place& place, clang::QualType type);
  void writeBitField(const Place& place, const ir::Expr& value);
  std::vector<Leaf> leavesIn(clang::QualType element, std::int64_t bytes, const clang::CallExpr& call) const;
  bool copyBytes(const Place& to, const std::vector<Leaf>& targets, const Place& from, const std::vector<Leaf>& sources,
                 std::int64_t bytes);
  Value memoryCall(const clang::CallExpr& expr, std::string_view name);

  // statements.cpp
  void statement(const clang::Stmt* stmt);
  void compoundStatement(const clang::CompoundStmt& stmt);
  static void checkLoopDepth(std::size_t depth, const clang::Stmt& stmt);
  void declaration(const clang::Decl& declared);
  void ifStatement(const clang::IfStmt& stmt);
  void switchStatement(const clang::SwitchStmt& stmt);
  ir::Expr matches(const clang::CaseStmt& label, const ir::Expr& value) const;
  void loop(const clang::Stmt& stmt, const clang::Expr* test, const clang::Stmt* body, const clang::Expr* step);
  void jump(const clang::Stmt& stmt);

  clang::ASTContext& context_;
  FactsByFunction& facts_;
  const clang::FunctionDecl& function_;
  const clang::ForStmt& loop_;
  const Directive& directive_;

  analysis::Program program_;
  ir::Block* out_ = nullptr;
  std::deque<Activation> activations_;
  std::deque<Object> objects_;
  std::unordered_map<const clang::VarDecl*, Object*> outerObjects_;
  std::vector<const clang::VarDecl*> outerScalars_;           ///< In the order of the program's outer variables.
  std::unordered_map<const clang::Expr*, ir::Expr> rowBytes_; ///< By the length of a variable-length array type.
  std::map<std::tuple<const analysis::Root*, ir::Scalar, const void*, std::string>, ir::Buffer> sites_;
  std::unordered_map<const clang::Stmt*, analysis::ChainLoop> loops_;
  std::vector<std::pair<llvm::FoldingSetNodeID, const SlotEntry*>> targets_;
  std::set<const SlotEntry*> assignedEntries_, combinedEntries_;
  std::set<const clang::FunctionDecl*> operators_;
  std::vector<Place> namedMembers_; ///< Members of structs that a slot names as its target.
  std::set<const clang::Decl*> assignedInNest_;
  std::vector<const Object*> movingPointers_;
  std::map<const analysis::Root*, ir::Var> addresses_;
  bool guardsInnerLoops_ = true;
  int nesting_ = 0, nodes_ = 0;
  std::size_t loopDepth_ = 0;
};

} // namespace mdh::frontend
