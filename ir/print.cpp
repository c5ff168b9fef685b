#include "ir/print_expr.h"
#include "ir/syntax.h"
#include "ir/text.h"
#include "ir/views.h"

#include <sstream>

namespace mdh::ir {
namespace {

class Printer {
public:
  std::string text() const { return out_.str(); }

  void statements(const Block& block) {
    for (const Stmt& stmt : block) {
      line();
      std::visit([&](const auto& statement) { write(statement); }, stmt.kind);
      out_ << '\n';
    }
  }

  void write(const Nest& nest) {
    claimUniformNames(nest);
    out_ << "nest " << syntax::quoted(nest.name) << " at " << syntax::quoted(nest.location) << " {\n";
    ++depth_;
    for (const Var& parameter : nest.parameters)
      line() << "parameter " << declaration(parameter) << '\n';
    for (const Buffer& buffer : nest.buffers) {
      line();
      write(buffer);
      out_ << '\n';
    }
    if (!nest.setup.empty())
      out_ << '\n';
    section("setup", nest.setup);
    if (nest.allowsRoughness)
      line() << "rough if " << names_.of(nest.allowsRoughness) << '\n';
    if (nest.usesTensorCores)
      line() << "tensor_cores\n";
    if (nest.allowsTf32)
      line() << "allow_tf32\n";
    for (const RowBuffer& rows : nest.rowBuffers)
      line() << "rows " << names_.of(rows.buffer) << " pitch " << names_.of(rows.pitch) << " by " << rows.unit << '\n';
    const std::size_t scope = names_.enterScope();
    section("survey", nest.survey);
    names_.leaveScope(scope);
    if (!nest.footprints.empty() || !nest.overlapChecks.empty())
      out_ << '\n';
    for (const Footprint& footprint : nest.footprints)
      write(footprint);
    for (const OverlapCheck& check : nest.overlapChecks)
      line() << "disjoint " << names_.of(check.first) << ", " << names_.of(check.second)
             << (check.mayCoincide ? " or same\n" : "\n");
    for (const Hom& hom : nest.homs)
      write(hom);
    if (!nest.epilogue.empty())
      out_ << '\n';
    section("epilogue", nest.epilogue);
    out_ << "}\n";
  }

private:
  std::ostream& line() { return out_ << std::string(2 * depth_, ' '); }
  std::string spell(const Expr& expr) { return print(expr, names_); }
  std::string spell(const std::vector<Expr>& list) { return print(list, names_); }
  std::string optional(const char* keyword, const Expr& expr) { return expr ? keyword + spell(expr) : ""; }

  std::string declaration(const Var& variable) {
    std::ostringstream text;
    text << names_.of(variable) << ": " << variable->type;
    return text.str();
  }

  /// Strides name variables of the setup before it declares them, so these are visible from the start.
  void claimUniformNames(const Nest& nest) {
    for (const Var& parameter : nest.parameters)
      names_.of(parameter);
    for (const Buffer& buffer : nest.buffers)
      names_.of(buffer);
    for (const Stmt& stmt : nest.setup)
      if (const auto* let = stmt.as<Let>())
        names_.of(let->var);
      else if (const auto* declare = stmt.as<Declare>())
        names_.of(declare->var);
  }

  /// What the block declares stays visible.
  void openBlock(const Block& block) {
    out_ << " {\n";
    ++depth_;
    statements(block);
    --depth_;
    line() << '}';
  }

  void closedBlock(const Block& block, std::size_t scope) {
    openBlock(block);
    names_.leaveScope(scope);
  }

  void section(const char* keyword, const Block& block) {
    if (block.empty())
      return;
    line() << keyword;
    openBlock(block);
    out_ << '\n';
  }

  void write(const Buffer& buffer) {
    static constexpr std::array<const char*, 4> memories{"argument ", "temporary ", "local ", "private "};
    out_ << memories.at(static_cast<std::size_t>(buffer->memory)) << names_.of(buffer) << ": " << buffer->element;
    if (buffer->memory != Memory::Argument)
      out_ << '[' << spell(buffer->shape) << ']';
    else if (!buffer->strides.empty())
      out_ << " strides (" << spell(buffer->strides) << ')';
    out_ << optional(" offset ", buffer->offset);
  }

  void write(const Footprint& footprint) {
    line() << syntax::footprintUses.at(static_cast<std::size_t>(footprint.use)) << ' ' << names_.of(footprint.buffer)
           << optional(" from ", footprint.first);
    for (const Footprint::Step& step : footprint.steps)
      out_ << (&step == footprint.steps.data() ? " steps (" : ", ") << spell(step.count) << " by "
           << spell(step.stride);
    out_ << (footprint.steps.empty() ? "" : ")") << optional(" when ", footprint.when) << '\n';
  }

  void write(const Hom& hom) {
    const std::size_t scope = names_.enterScope();
    out_ << '\n';
    line() << "hom (";
    for (const Dimension& dimension : hom.dimensions)
      out_ << (&dimension == hom.dimensions.data() ? "" : ", ") << (dimension.reduced ? "reduce " : "")
           << names_.of(dimension.index) << " < " << spell(dimension.extent);
    out_ << ')' << (hom.constraints.empty() ? "" : " where ") << spell(hom.constraints) << optional(" when ", hom.when)
         << " {\n";
    ++depth_;
    line() << summaryOf(hom) << "  # " << nameOf(categoryOf(hom)) << '\n';
    write("inp_view ", inputViews(hom), hom);
    write("out_view ", outputViews(hom), hom);
    for (const Accumulator& result : hom.results)
      write(result);
    section("init", hom.init);
    const std::size_t bodyScope = names_.enterScope();
    section("body", hom.body);
    names_.leaveScope(bodyScope);
    section("finish", hom.finish);
    --depth_;
    line() << "}\n";
    names_.leaveScope(scope);
  }

  void write(const char* keyword, const std::vector<View>& views, const Hom& hom) {
    const VarSet varying = variablesOf(hom);
    std::vector<Expr> indices;
    indices.reserve(hom.dimensions.size());
    for (const Dimension& dimension : hom.dimensions)
      indices.emplace_back(dimension.index);
    for (const View& view : views) {
      line() << keyword << names_.of(view.element.buffer) << ": (" << spell(indices) << ") -> (";
      for (const Expr& subscript : view.element.subscripts)
        out_ << (&subscript == view.element.subscripts.data() ? "" : ", ")
             << (isAffine(subscript, hom.dimensions, varying) ? spell(subscript) : "?");
      out_ << ")\n";
    }
  }

  std::string declarations(const std::vector<Var>& variables) {
    std::string text;
    for (const Var& variable : variables)
      text += (text.empty() ? "" : ", ") + declaration(variable);
    return '(' + text + ')';
  }

  std::string into(const Element& target) {
    return " into " + names_.of(target.buffer) + '[' + spell(target.subscripts) + ']';
  }

  void write(const Accumulator& result) {
    const std::string op = result.user ? syntax::quoted(result.user->name) : std::string(spellingOf(result.op));
    line() << "result " << declaration(result.var) << " by " << (result.isScan ? "scan(" + op + ')' : op);
    if (result.bins)
      out_ << " over " << names_.of(result.bins->index) << " < " << spell(result.bins->extent);
    out_ << (result.target ? into(*result.target) : "") << (result.writesOnlyChanges ? " if changed" : "");
    for (std::size_t at = 0; at < result.followers.size(); ++at)
      out_ << (at == 0 ? " with (" : ", ") << declaration(result.followers[at])
           << (at < result.followerTargets.size() ? into(result.followerTargets[at]) : "");
    out_ << (result.followers.empty() ? "\n" : ")\n");
    if (!result.user)
      return;
    const std::size_t scope = names_.enterScope();
    line() << "operator " << declarations(result.user->left) << ' ' << declarations(result.user->right);
    openBlock(result.user->block);
    out_ << " gives (" << spell(result.user->values) << ")\n";
    names_.leaveScope(scope);
  }

  void write(const Let& let) { out_ << "let " << declaration(let.var) << " = " << spell(let.value); }
  void write(const Declare& declare) { out_ << "var " << declaration(declare.var) << " = " << spell(declare.value); }
  void write(const Assign& assign) { out_ << names_.of(assign.var) << " = " << spell(assign.value); }
  void write(const Allocate& allocate) { write(allocate.buffer); }
  void write(const Exit& exit) { out_ << "exit " << names_.of(exit.label); }
  void write(const Comment& comment) { out_ << "note " << syntax::quoted(comment.text); }

  void write(const Store& store) {
    out_ << names_.of(store.buffer) << '[' << spell(store.subscripts) << "] = " << spell(store.value);
  }

  void write(const If& branch) {
    out_ << "if " << spell(branch.condition);
    closedBlock(branch.then, names_.enterScope());
    if (branch.otherwise.size() == 1 && branch.otherwise[0].as<If>() != nullptr) {
      out_ << " else ";
      write(*branch.otherwise[0].as<If>());
    } else if (!branch.otherwise.empty()) {
      out_ << " else";
      closedBlock(branch.otherwise, names_.enterScope());
    }
  }

  void write(const For& loop) {
    const std::size_t scope = names_.enterScope();
    out_ << "for " << names_.of(loop.var) << " from " << spell(loop.begin) << " to " << spell(loop.end);
    out_ << (asInteger(loop.step) == 1 ? "" : " by " + spell(loop.step)) << (loop.unrolled ? " unrolled" : "");
    closedBlock(loop.body, scope);
  }

  void write(const Loop& loop) {
    out_ << "loop";
    closedBlock(loop.body, names_.enterScope());
  }

  void write(const Scope& labelled) {
    const std::size_t scope = names_.enterScope();
    out_ << "scope " << names_.of(labelled.label);
    closedBlock(labelled.body, scope);
  }

  void write(const Update& update) {
    out_ << "update " << names_.of(update.result) << optional(" at ", update.bin) << " by " << spell(update.term);
    if (!update.followers.empty())
      out_ << " with (" << spell(update.followers) << ')';
  }

  void write(const Require& require) {
    out_ << "require " << spell(require.condition) << " else " << syntax::quoted(require.reason);
  }

  void write(const Effect& effect) {
    static constexpr std::array effects{
        "barrier", "set_lane", "vector_store", "stream_store",  "stream_fence", "copy_run",      "prefetch",
        "atomic",  "touch",    "copy_async",   "commit_copies", "await_copies", "load_matrices", "multiply_matrices"};
    out_ << effects.at(static_cast<std::size_t>(effect.kind)) << '(' << spell(effect.operands) << ')';
  }

  std::ostringstream out_;
  Names names_;
  std::size_t depth_ = 0;
};

} // namespace

std::string print(const Nest& nest) {
  Printer printer;
  printer.write(nest);
  return printer.text();
}

std::string print(const Block& block) {
  Printer printer;
  printer.statements(block);
  return printer.text();
}

} // namespace mdh::ir
