#include "codegen/print/kernels.h"

#include "codegen/print/atf_directives.h"
#include "codegen/print/statements.h"
#include "ir/views.h"
#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

std::string lowerCase(std::string text) {
  for (char& letter : text)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return text;
}

/// One kernel with its parameters, their constraints, and how to launch it.
class KernelPrinter {
public:
  KernelPrinter(const Dialect& dialect, const Program& program, const Variant& variant, int number)
      : dialect_(dialect), program_(program), schedule_(variant.schedule), kernel_(variant.kernel),
        expressions_(dialect, names_, schedule_.laneBytes), statements_(names_, expressions_, body_) {
    signature_.variant = &variant;
    signature_.number = number;
    // CPU kernels of all files meet in one program, while each other source is a program of its own.
    signature_.name = (isCpu() ? program.symbol : "mdh_" + identifierFrom(program.nest.name)) + '_' + variant.name;
  }

  Signature print(const Stage& stage, const Hom& hom, bool printsAtfDirectives, Text& out) {
    nameEverything();
    expressions_.useMath(OwnMath(kernel_.body));
    declareLocals();
    statements_.print(kernel_.body);
    collectArguments();

    out.line();
    const std::string isWanted = "!defined(MDH_VARIANT) || MDH_VARIANT == " + std::to_string(signature_.number);
    out.line("#if " + (schedule_.needsNarrowIndex ? "MDH_INDEX_BITS == 32 && (" + isWanted + ')' : isWanted));
    out.comment(program_.nest.location + "  " + summaryOf(hom) + ", variant \"" + signature_.variant->name + "\".");
    describeLaunch(stage.form, out);
    if (printsAtfDirectives)
      printAtfParameters(schedule_, stage.form, localBytesOf(kernel_), signature_.number, expressions_, out);
    defineParameters(out);
    for (const Constraint& constraint : constraintsOf(schedule_, stage.form)) {
      out.line("#if " + expressions_.print(negation(constraint.holds)));
      out.line("#error " + stringLiteral(constraint.message));
      out.line("#endif");
    }
    out.open(head());
    for (const std::string& line : expressions_.vectorTypedefs())
      out.line(line);
    unpackArguments(out);
    out.verbatim(body_.str());
    out.close();
    for (const Parameter& parameter : schedule_.parameters)
      out.line("#undef " + nameOf(parameter.var));
    out.line("#endif");
    return signature_;
  }

private:
  bool isCpu() const { return dialect_.language == Language::GnuC; }
  bool isOpenCl() const { return dialect_.language == Language::OpenCl; }
  template <class Entity> std::string nameOf(const Entity& entity) { return names_.use(entity.get(), entity->name); }

  void nameEverything() {
    for (const char* fixed : {"values", "buffers", "local_memory", "group_id"})
      names_.freshMacro(fixed);
    for (const Parameter& parameter : schedule_.parameters)
      names_.bind(parameter.var.get(), names_.freshMacro(parameter.var->name));
    for (const Buffer& buffer : program_.buffers)
      names_.declare(buffer.get(), buffer->name);
    for (const Var& variable : program_.uniforms)
      names_.declare(variable.get(), variable->name);
    for (const Var& variable : {kernel_.group, kernel_.item})
      names_.declare(variable.get(), variable->name);
    for (const Parameter& parameter : schedule_.parameters)
      if (parameter.binding == Binding::Argument)
        argumentNames_[parameter.var] = names_.fresh(lowerCase(parameter.var->name));
  }

  void declareLocals() {
    if (schedule_.multipliesMatrices()) // Arrays of a fixed size may take only 48 KiB.
      body_.line("MDH_DYNAMIC_SHARED(local_memory);");
    const bool isFixed = !dialect_.localArray.empty() && !schedule_.multipliesMatrices() &&
                         schedule_.isFixedAtCompileTime(localBytesOf(kernel_));
    signature_.takesLocal = !isFixed && !kernel_.locals.empty();
    Expr offset = number(0);
    for (const Buffer& local : kernel_.locals) {
      if (isFixed) {
        body_.line(std::string(dialect_.localArray) + statements_.declareArray(local) +
                   " __attribute__((aligned(16)));");
        continue;
      }
      const std::string pointer = std::string(dialect_.localSpace) + expressions_.typeName(local->element) + '*';
      body_.line(pointer + " const " + names_.declare(local.get(), local->name) + " = (" + pointer + ")((" +
                 std::string(dialect_.localSpace) + "char*)local_memory + " + expressions_.print(offset) + ");");
      offset = offset + alignedBytesOf(local);
    }
  }

  void collectArguments() {
    std::ranges::copy_if(program_.buffers, std::back_inserter(signature_.buffers),
                         [&](const Buffer& buffer) { return names_.wasUsed(buffer.get()); });
    std::ranges::copy_if(program_.uniforms, std::back_inserter(signature_.values),
                         [&](const Var& variable) { return names_.wasUsed(variable.get()); });
    for (const Parameter& parameter : schedule_.parameters)
      if (parameter.binding == Binding::Argument && names_.wasUsed(parameter.var.get()))
        signature_.values.push_back(parameter.var);
  }

  void describeLaunch(const Form& form, Text& out) {
    std::string text = "Launch " + expressions_.print(schedule_.groupCount()) + " groups";
    if (!isCpu())
      text += " of " + expressions_.print(schedule_.itemsPerGroup()) + " items";
    if (schedule_.multipliesMatrices())
      text +=
          ", with " + expressions_.print(localBytesOf(kernel_)) + " bytes of dynamic shared memory, on sm_80 or later";
    out.comment(text + '.');
    if (!form.scatters.empty()) {
      if (schedule_.binning.home == Binning::Home::Scratch)
        out.comment(form.scansBins() ? "A totals kernel and a combine kernel must run first."
                                     : "A combine kernel merges the copies of the bins.");
      return;
    }
    if (!isNumber(partsOf(schedule_), 1) && form.scanLevels() > 0)
      out.comment(
          "With several groups along a reduced axis, the totals kernels must run first, with the same parameters.");
    if (!isNumber(partsOf(schedule_), 1))
      out.comment(
          "With several groups along a reduced axis, and no more than it has tiles, a combine kernel finishes.");
  }

  std::string defaultOf(const Parameter& parameter) const {
    if (parameter.binding == Binding::Argument)
      return argumentNames_.at(parameter.var);
    std::vector<std::string> values;
    for (std::int64_t width : vectorWidths)
      values.push_back(std::to_string(defaultValue(parameter.var, schedule_, width)));
    const bool isSame = std::ranges::count(values, values.front()) == std::ssize(values);
    return isSame ? values.front() : "MDH_BY_WIDTH(" + join(values) + ')';
  }

  void defineParameters(Text& out) {
    for (const Parameter& parameter : schedule_.parameters) {
      if (parameter.binding == Binding::Argument && std::ranges::count(signature_.values, parameter.var) == 0)
        continue;
      Text meaning;
      meaning.comment(parameter.meaning);
      out.verbatim("#ifndef " + nameOf(parameter.var) + ' ' + meaning.str());
      out.line("#define " + nameOf(parameter.var) + ' ' + defaultOf(parameter));
      out.line("#endif");
    }
  }

  std::string valueName(const Var& variable) {
    auto argument = argumentNames_.find(variable);
    return argument == argumentNames_.end() ? nameOf(variable) : argument->second;
  }

  std::string pointerTo(const Buffer& buffer) {
    const bool isWritten = anyStmt(kernel_.body, [&](const Stmt& stmt) {
      const auto* effect = stmt.as<Effect>();
      const bool writes = effect && (effect->kind == Effect::Kind::VectorStore ||
                                     effect->kind == Effect::Kind::StreamStore || effect->kind == Effect::Kind::Atomic);
      return (stmt.as<Store>() && stmt.as<Store>()->buffer == buffer) ||
             (writes && effect->operands.front().as<Load>()->buffer == buffer);
    });
    return std::string(dialect_.globalSpace) + (isWritten ? "" : "const ") + expressions_.typeName(buffer->element) +
           '*';
  }

  /// Indices are passed in 64 bits, and truth values in bytes.
  static Scalar passedType(const Var& variable) {
    const Scalar scalar = variable->type.scalar;
    return scalar == Scalar::Index ? Scalar::I64 : scalar == Scalar::Bool ? Scalar::U8 : scalar;
  }

  std::string head() {
    if (isCpu())
      return "MDH_KERNEL(" + signature_.name +
             ")(MDH_UNUSED const mdh_value* values, MDH_UNUSED void* const* buffers, MDH_UNUSED long long group_id, "
             "MDH_UNUSED void* local_memory)";
    std::vector<std::string> parameters;
    for (const Buffer& buffer : signature_.buffers)
      parameters.push_back(!isOpenCl() ? pointerTo(buffer) + ' ' + nameOf(buffer)
                                       : "__global char* mdh_" + nameOf(buffer) + "_base, long mdh_" + nameOf(buffer) +
                                             "_bytes");
    for (const Var& variable : signature_.values)
      parameters.push_back(expressions_.typeName(passedType(variable)) + ' ' + passedName(variable));
    if (signature_.takesLocal && isOpenCl())
      parameters.emplace_back("__local ulong8* local_memory"); // The type sets its alignment.
    return "MDH_KERNEL(" + signature_.name + ", " + expressions_.print(schedule_.itemsPerGroup()) + ")(" +
           join(parameters) + ')';
  }

  std::string passedName(const Var& variable) {
    return passedType(variable) == variable->type.scalar ? valueName(variable) : "mdh_" + valueName(variable) + "_in";
  }

  void unpackArguments(Text& out) {
    for (const Buffer& buffer : signature_.buffers) {
      const std::string name = nameOf(buffer), pointer = pointerTo(buffer);
      const std::string address = isCpu() ? "buffers[" + std::to_string(program_.positionOf(buffer)) + ']'
                                          : '(' + pointer + ")(mdh_" + name + "_base + mdh_" + name + "_bytes)";
      if (isCpu() || isOpenCl())
        out.line(pointer + " const " + name + " = " + address + ';');
    }
    for (const Var& variable : signature_.values) {
      const std::string source = isCpu() ? "values[" + std::to_string(program_.slotOf(variable)) + "]." +
                                               std::string(memberFor(variable->type.scalar))
                                         : passedName(variable);
      if (source != valueName(variable))
        out.line("const " + expressions_.typeName(variable->type) + ' ' + valueName(variable) + " = " + source + ';');
    }
    if (names_.wasUsed(kernel_.group.get()))
      out.line("const index_t " + nameOf(kernel_.group) + " = " + std::string(dialect_.groupId) + ';');
    if (names_.wasUsed(kernel_.item.get()))
      out.line("const index_t " + nameOf(kernel_.item) + " = " + std::string(dialect_.itemId) + ';');
  }

  const Dialect& dialect_;
  const Program& program_;
  const Schedule& schedule_;
  const Kernel& kernel_;
  Names names_;
  Text body_{1};
  ExpressionPrinter expressions_;
  StatementPrinter statements_;
  std::unordered_map<Var, std::string> argumentNames_;
  Signature signature_;
};

} // namespace

KernelFile::KernelFile(const Dialect& dialect, bool printsAtfDirectives)
    : dialect_(dialect), printsAtfDirectives_(printsAtfDirectives) {
  out_.comment("Generated by mdhcc. -DMDH_VARIANT=n selects one kernel, and further -D options set its parameters.");
  if (printsAtfDirectives)
    printAtfConstants(out_);
  if (dialect.language == Language::GnuC) {
    out_.verbatim(abiHeader());
    out_.verbatim(hostPrelude());
  }
  out_.verbatim(dialect.prelude);
  out_.verbatim(commonPrelude());
}

std::vector<Signature> KernelFile::add(const Program& program, const Plan& plan) {
  std::vector<Signature> signatures;
  for (const HomPlan& hom : plan.homs)
    for (const Stage* stage : hom.stages())
      for (const Variant& variant : stage->variants) {
        // A tuned kernel is compiled only for the one instruction set that will run it.
        const TunedDevice* device = dialect_.language == Language::GnuC ? variant.device : nullptr;
        if (device && device->api != Api::Cpu)
          continue;
        if (variant.schedule.multipliesMatrices() && !std::exchange(hasMatrixPrelude_, true))
          out_.verbatim(matrixPrelude());
        math_.defineFor(variant.kernel.body, out_);
        if (device)
          out_.line("#if MDH_VECTOR_BYTES == " + std::to_string(device->vectorBytes));
        signatures.push_back(
            KernelPrinter(dialect_, program, variant, ++kernels_).print(*stage, *hom.hom, printsAtfDirectives_, out_));
        if (device)
          out_.line("#endif");
      }
  return signatures;
}

Expr localBytesOf(const Kernel& kernel) {
  Expr bytes = number(0);
  for (const Buffer& local : kernel.locals)
    bytes = bytes + alignedBytesOf(local);
  return bytes;
}

} // namespace mdh::codegen
