#include "ir/parse_expr.h"
#include "ir/syntax.h"
#include "ir/text.h"
#include "ir/views.h"

#include <algorithm>

namespace mdh::ir {
namespace {

using Nesting = ExprParser::Nesting;

/// A line such as `inp_view A: (i, k) -> (i, ?)`. A subscript that is not affine is absent.
struct StatedView {
  Token where;
  Element element;
};

/// The lines that describe a hom as mathematics. They add nothing to the body, and must agree with it.
struct Summary {
  Token where;
  std::string formula;
  std::vector<StatedView> inputs, outputs;
};

void checkViews(const Hom& hom, const std::vector<View>& actual, const std::vector<StatedView>& stated,
                const Token& where) {
  const VarSet varying = variablesOf(hom);
  for (std::size_t position = 0; position < stated.size(); ++position) {
    if (position == actual.size())
      failAt(stated[position].where, "the hom has no such view");
    Element element = actual[position].element;
    for (Expr& subscript : element.subscripts)
      if (!isAffine(subscript, hom.dimensions, varying))
        subscript = {};
    if (element.buffer != stated[position].element.buffer || element.subscripts != stated[position].element.subscripts)
      failAt(stated[position].where, "this view differs from the hom's access to '" + element.buffer->name + "'");
  }
  if (stated.size() < actual.size())
    failAt(where, "a view of '" + actual[stated.size()].element.buffer->name + "' is missing");
}

void check(const Hom& hom, const Summary& summary) {
  std::string formula = summaryOf(hom);
  std::string stated = summary.formula;
  std::erase(formula, ' ');
  std::erase(stated, ' ');
  if (formula != stated)
    failAt(summary.where, "the hom is " + summaryOf(hom));
  checkViews(hom, inputViews(hom), summary.inputs, summary.where);
  checkViews(hom, outputViews(hom), summary.outputs, summary.where);
}

class Parser {
public:
  explicit Parser(std::string_view text) : lexer_(text), parts_(lexer_) {}

  Nest nest() {
    Nest result;
    lexer_.expect("nest");
    result.name = string();
    lexer_.expect("at");
    result.location = string();
    lexer_.expect("{");
    while (lexer_.accept("parameter"))
      result.parameters.push_back(declaration());
    declareSetupVariables();
    while (lexer_.at("argument") || lexer_.at("temporary"))
      result.buffers.push_back(buffer(lexer_.take().spelling == "argument" ? Memory::Argument : Memory::Temporary));
    result.setup = section("setup");
    setupVariables_.clear();
    if (lexer_.accept("rough")) {
      lexer_.expect("if");
      result.allowsRoughness = parts_.use<Var>("a parameter");
    }
    result.usesTensorCores = lexer_.accept("tensor_cores");
    result.allowsTf32 = lexer_.accept("allow_tf32");
    while (lexer_.accept("rows"))
      result.rowBuffers.push_back(rowBuffer());
    if (lexer_.accept("survey"))
      result.survey = closedBlock();
    while (std::ranges::count(syntax::footprintUses, lexer_.peek().spelling) != 0)
      result.footprints.push_back(footprint());
    while (lexer_.accept("disjoint"))
      result.overlapChecks.push_back(overlapCheck());
    while (lexer_.accept("hom"))
      result.homs.push_back(hom());
    result.epilogue = section("epilogue");
    lexer_.expect("}");
    lexer_.take(Token::Kind::End, "the end of the text");
    return result;
  }

private:
  std::string string() { return lexer_.take(Token::Kind::String, "a string").value; }
  Expr index() { return parts_.expression(Scalar::Index); }
  Expr condition() { return parts_.expression(Scalar::Bool); }

  std::vector<Expr> indices(std::string_view close) {
    std::vector<Expr> items;
    parts_.list(close, [&] { items.push_back(index()); });
    return items;
  }

  Var declare(const Token& name, Scalar scalar) {
    Var variable = makeVar(name.value, scalar);
    parts_.declare(name, variable);
    return variable;
  }

  Var declaration() {
    const Token name = parts_.newName();
    lexer_.expect(":");
    const Scalar scalar = parts_.type();
    const auto early = setupVariables_.find(name.spelling.data());
    return early != setupVariables_.end() ? early->second : declare(name, scalar);
  }

  /// Strides name variables of the setup, and the setup may read buffers, so one of the two must be read ahead.
  void declareSetupVariables() {
    const Lexer start = lexer_;
    bool inSetup = false;
    while (lexer_.peek().kind != Token::Kind::End && !lexer_.at("{"))
      inSetup = lexer_.take().spelling == "setup";
    for (int depth = 0; inSetup && lexer_.peek().kind != Token::Kind::End; inSetup = depth > 0) {
      const Token token = lexer_.take();
      depth += token.spelling == "{" ? 1 : token.spelling == "}" ? -1 : 0;
      if (depth == 1 && (token.spelling == "let" || token.spelling == "var")) {
        const char* place = lexer_.peek().spelling.data();
        setupVariables_.emplace(place, declaration());
      }
    }
    lexer_ = start;
  }

  Buffer buffer(Memory memory) {
    const Token name = parts_.newName();
    lexer_.expect(":");
    BufferNode description{name.value, parts_.type(), memory};
    if (memory != Memory::Argument) {
      lexer_.expect("[");
      description.shape = indices("]");
    } else {
      if (lexer_.accept("strides")) {
        lexer_.expect("(");
        description.strides = indices(")");
      }
      if (lexer_.accept("offset"))
        description.offset = index();
    }
    Buffer result = makeBuffer(std::move(description));
    parts_.declare(name, result);
    return result;
  }

  Element element(const Token& name) {
    const auto accessed = parts_.lookUp<Buffer>(name, "a buffer");
    return {accessed, parts_.subscripts(name, accessed)};
  }

  RowBuffer rowBuffer() {
    const auto rows = parts_.use<Buffer>("a buffer");
    lexer_.expect("pitch");
    const auto pitch = parts_.use<Var>("a parameter");
    lexer_.expect("by");
    return {rows, pitch, asInteger(index()).value_or(0)};
  }

  Stmt touch() {
    lexer_.expect("(");
    return Effect{Effect::Kind::Touch, parts_.expressions(")")};
  }

  Footprint footprint() {
    const auto use = std::ranges::find(syntax::footprintUses, lexer_.take().spelling) - syntax::footprintUses.begin();
    Footprint result{parts_.use<Buffer>("a buffer"), static_cast<Footprint::Use>(use)};
    if (lexer_.accept("from"))
      result.first = index();
    if (lexer_.accept("steps")) {
      lexer_.expect("(");
      parts_.list(")", [&] {
        const Expr count = index();
        lexer_.expect("by");
        result.steps.push_back({count, index()});
      });
    }
    if (lexer_.accept("when"))
      result.when = condition();
    return result;
  }

  OverlapCheck overlapCheck() {
    OverlapCheck result;
    result.first = parts_.use<Buffer>("a buffer");
    lexer_.expect(",");
    result.second = parts_.use<Buffer>("a buffer");
    result.mayCoincide = lexer_.accept("or");
    if (result.mayCoincide)
      lexer_.expect("same");
    return result;
  }

  void domain(Hom& result) {
    lexer_.expect("(");
    parts_.list(")", [&] {
      const bool reduced = lexer_.accept("reduce");
      const Var variable = declare(parts_.newName(), Scalar::Index);
      lexer_.expect("<");
      result.dimensions.push_back({variable, index(), reduced});
    });
    if (lexer_.accept("where")) {
      do
        result.constraints.push_back(condition());
      while (lexer_.accept(","));
    }
    if (lexer_.accept("when"))
      result.when = condition();
  }

  Hom hom() {
    const Nesting nesting(parts_);
    Hom result;
    domain(result);
    lexer_.expect("{");
    const std::optional<Summary> stated = lexer_.at("md_hom") ? std::optional(summary(result)) : std::nullopt;
    while (lexer_.accept("result"))
      result.results.push_back(accumulator());
    result.init = section("init");
    if (lexer_.accept("body"))
      result.body = closedBlock();
    result.finish = section("finish");
    lexer_.expect("}");
    if (stated)
      check(result, *stated);
    return result;
  }

  Summary summary(const Hom& described) {
    Summary result{lexer_.take(), "md_hom(", {}, {}};
    lexer_.expect("(");
    for (int depth = 1; depth > 0;) {
      if (lexer_.peek().kind == Token::Kind::End)
        lexer_.failExpecting("')'");
      depth += lexer_.at("(") ? 1 : lexer_.at(")") ? -1 : 0;
      result.formula += lexer_.take().spelling;
    }
    while (lexer_.accept("inp_view"))
      result.inputs.push_back(view(described));
    while (lexer_.accept("out_view"))
      result.outputs.push_back(view(described));
    return result;
  }

  StatedView view(const Hom& described) {
    StatedView result{lexer_.peek(), {parts_.use<Buffer>("a buffer"), {}}};
    lexer_.expect(":");
    lexer_.expect("(");
    if (!std::ranges::equal(indices(")"), described.dimensions, {}, {},
                            [](const Dimension& dimension) { return Expr(dimension.index); }))
      failAt(result.where, "a view starts from all dimensions of the hom, in their order");
    lexer_.expect("->");
    lexer_.expect("(");
    parts_.list(")", [&] { result.element.subscripts.push_back(lexer_.accept("?") ? Expr() : index()); });
    return result;
  }

  Combine combineOperator() {
    for (int code = 0; code <= static_cast<int>(Combine::Any); ++code)
      if (lexer_.accept(spellingOf(static_cast<Combine>(code))))
        return static_cast<Combine>(code);
    lexer_.failExpecting("a combine operator");
  }

  std::vector<Var> declarations() {
    std::vector<Var> variables;
    lexer_.expect("(");
    parts_.list(")", [&] { variables.push_back(declaration()); });
    return variables;
  }

  void define(Operator& user) {
    const Nesting nesting(parts_);
    lexer_.expect("operator");
    user.left = declarations();
    user.right = declarations();
    user.block = openBlock();
    lexer_.expect("gives");
    lexer_.expect("(");
    user.values = parts_.expressions(")");
  }

  Element target() { return element(lexer_.take(Token::Kind::Name, "a buffer")); }

  Accumulator accumulator() {
    Accumulator result{declaration()};
    lexer_.expect("by");
    result.isScan = lexer_.accept("scan");
    if (result.isScan)
      lexer_.expect("(");
    if (lexer_.peek().kind == Token::Kind::String)
      result.user = Operator{string()};
    result.op = result.user ? Combine::User : combineOperator();
    if (result.isScan)
      lexer_.expect(")");
    if (lexer_.accept("over")) {
      const Var bin = declare(parts_.newName(), Scalar::Index);
      lexer_.expect("<");
      result.bins = {bin, index()};
    }
    if (lexer_.accept("into"))
      result.target = target();
    result.writesOnlyChanges = lexer_.accept("if");
    if (result.writesOnlyChanges)
      lexer_.expect("changed");
    if (lexer_.accept("with")) {
      lexer_.expect("(");
      parts_.list(")", [&] {
        result.followers.push_back(declaration());
        if (lexer_.accept("into"))
          result.followerTargets.push_back(target());
      });
    }
    if (result.user)
      define(*result.user);
    return result;
  }

  /// What the block declares stays visible.
  Block openBlock() {
    Block block;
    lexer_.expect("{");
    while (!lexer_.accept("}"))
      block.push_back(statement());
    return block;
  }

  Block closedBlock() {
    const Nesting nesting(parts_);
    return openBlock();
  }

  Block section(std::string_view keyword) { return lexer_.accept(keyword) ? openBlock() : Block(); }

  Expr valueOf(Type type) {
    lexer_.expect("=");
    return parts_.expression(type.scalar);
  }

  template <class Definition> Stmt definition() {
    const Var variable = declaration();
    return Definition{variable, valueOf(variable->type)};
  }

  Stmt branch() {
    const Nesting nesting(parts_);
    If result{condition(), {}};
    result.then = closedBlock();
    if (lexer_.accept("else"))
      result.otherwise = lexer_.accept("if") ? Block{branch()} : closedBlock();
    return result;
  }

  Stmt countedLoop() {
    const Nesting nesting(parts_);
    const Var counter = declare(parts_.newName(), Scalar::Index);
    lexer_.expect("from");
    const Expr begin = index();
    lexer_.expect("to");
    const Expr end = index();
    const Expr step = lexer_.accept("by") ? index() : indexConstant(1);
    return For{counter, begin, end, step, openBlock()};
  }

  Stmt scope() {
    const Nesting nesting(parts_);
    const Token name = parts_.newName();
    const Label label = makeLabel(name.value);
    parts_.declare(name, label);
    return Scope{label, openBlock()};
  }

  Stmt update() {
    const Var variable = parts_.use<Var>("a result");
    const Expr bin = lexer_.accept("at") ? index() : Expr();
    lexer_.expect("by");
    Update result{variable, parts_.expression(variable->type.scalar), {}, bin};
    if (lexer_.accept("with")) {
      lexer_.expect("(");
      result.followers = parts_.expressions(")");
    }
    return result;
  }

  Stmt guard() {
    const Expr required = condition();
    lexer_.expect("else");
    return Require{required, string()};
  }

  Stmt assignment() {
    const Token name = lexer_.take(Token::Kind::Name, "a statement");
    if (lexer_.at("[")) {
      const Element stored = element(name);
      return Store{stored.buffer, stored.subscripts, valueOf(stored.buffer->element)};
    }
    const auto variable = parts_.lookUp<Var>(name, "a variable");
    return Assign{variable, valueOf(variable->type)};
  }

  Stmt statement() {
    if (lexer_.accept("let"))
      return definition<Let>();
    if (lexer_.accept("var"))
      return definition<Declare>();
    if (lexer_.accept("private"))
      return Allocate{buffer(Memory::Private)};
    if (lexer_.accept("if"))
      return branch();
    if (lexer_.accept("for"))
      return countedLoop();
    if (lexer_.accept("loop"))
      return Loop{closedBlock()};
    if (lexer_.accept("scope"))
      return scope();
    if (lexer_.accept("exit"))
      return Exit{parts_.use<Label>("a label")};
    if (lexer_.accept("update"))
      return update();
    if (lexer_.accept("require"))
      return guard();
    if (lexer_.accept("touch"))
      return touch();
    if (lexer_.accept("note"))
      return Comment{string()};
    return assignment();
  }

  Lexer lexer_;
  ExprParser parts_;
  std::unordered_map<const char*, Var> setupVariables_; ///< By the place of their declaration in the text.
};

} // namespace

Result<Nest> parseNest(std::string_view text) {
  if (text.size() > maxTextBytes)
    return Error{"1:1: the text is longer than " + std::to_string(maxTextBytes) + " bytes"};
  try {
    return Parser(text).nest();
  } catch (const Error& error) {
    return error;
  }
}

} // namespace mdh::ir
