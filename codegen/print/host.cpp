#include "codegen/print/host.h"

#include "codegen/print/host_pieces.h"
#include "codegen/print/host_replay.h"
#include "ir/text.h"
#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

std::string needsOf(const Program& program) {
  bool needsDouble = false, needsFloat = false, needsExactDivision = false;
  for (const Form& form : program.forms)
    forEachNode(form.allCode(), [&](const Expr& node) {
      const Scalar scalar = node.type().scalar;
      const bool isRoot = node.as<Call>() && node.as<Call>()->function->name == "sqrt";
      needsDouble |= scalar == Scalar::F64;
      needsFloat |= scalar == Scalar::F32;
      needsExactDivision |= scalar == Scalar::F32 && (node.is(Op::Div) || isRoot);
    });
  return std::string("0") + (needsDouble ? " | MDH_NEEDS_DOUBLE" : "") + (needsFloat ? " | MDH_NEEDS_FLOAT" : "") +
         (needsExactDivision ? " | MDH_NEEDS_EXACT_FLOAT_DIVISION" : "");
}

class DescriptorPrinter {
public:
  DescriptorPrinter(const Program& program, const Shapes& shapes, const std::optional<Slots>& deciding, Text& out)
      : program_(program), nest_(program.nest), shapes_(shapes), deciding_(deciding), out_(out) {}

  void print(const std::vector<KernelEntry>& entries) {
    const std::string& symbol = program_.symbol;
    out_.line("static void* " + symbol + "_state;");
    Fields fields{
        {"size", "sizeof(mdh_nest)"},
        {"buffer_size", "sizeof(mdh_buffer)"},
        {"access_size", "sizeof(mdh_access)"},
        {"overlap_check_size", "sizeof(mdh_overlap_check)"},
        {"kernel_size", "sizeof(mdh_kernel)"},
        {"footprint_size", "sizeof(mdh_footprint)"},
        {"launch_size", "sizeof(mdh_launch)"},
        {"needs", needsOf(program_)},
        {"name", stringLiteral(nest_.name)},
        {"location", stringLiteral(nest_.location)},
        {"opencl_source", symbol + "_opencl"},
        {"cuda_source", symbol + "_cuda"},
        {"argument_count", std::to_string(program_.argumentCount)},
        {"value_count", std::to_string(program_.valueCount)},
        {"buffer_count", std::to_string(program_.buffers.size())},
        {"access_count", std::to_string(nest_.footprints.size())},
        {"overlap_check_count", std::to_string(nest_.overlapChecks.size())},
        {"kernel_count", std::to_string(entries.size())},
        {"most_launches", std::to_string(program_.stageCount())},
        {"buffers", array("mdh_buffer", "buffers", buffers())},
        {"accesses", array("mdh_access", "accesses", accesses())},
        {"overlap_checks", array("mdh_overlap_check", "overlap_checks", overlapChecks())},
        {"kernels", array("mdh_kernel", "kernels", kernels(entries))},
        {"choose", symbol + "_choose"},
        {"state", '&' + symbol + "_state"},
    };
    if (!program_.scheduling.isTrial)
      addHostFields(fields);
    out_.open("MDH_HIDDEN const mdh_nest " + symbol + " =");
    for (const auto& [field, value] : fields)
      out_.line(std::string(".").append(field).append(" = ").append(value) + ',');
    out_.close("};");
  }

private:
  using Fields = std::vector<std::pair<std::string, std::string>>;

  /// A trial does without these: the tuner has what the program's own host code computed.
  void addHostFields(Fields& fields) {
    const std::string& symbol = program_.symbol;
    out_.verbatim("static const char " + symbol + "_ir[] =" + multiLineLiteral(ir::print(nest_)) + ";\n");
    fields.insert(fields.end(), {{"ir", symbol + "_ir"},
                                 {"compiler", "MDH_COMPILER"},
                                 {"prepare", symbol + "_prepare"},
                                 {"epilogue", nest_.epilogue.empty() ? "0" : symbol + "_epilogue"},
                                 {"replay", '&' + replay()}});
    if (deciding_ && !nest_.allowsRoughness && nest_.rowBuffers.empty()) // The runtime changes those arguments.
      fields.emplace_back("argument_roles", array("unsigned char", "argument_roles", argumentRoles()));
    fields.emplace_back("host_uses", array("unsigned char", "host_uses", hostUses()));
    fields.insert(fields.end(), {{"hom_size", "sizeof(mdh_hom)"},
                                 {"hom_count", std::to_string(nest_.homs.size())},
                                 {"homs", printHoms(program_, out_)}});
    if (nest_.allowsRoughness)
      fields.emplace_back("roughness", std::to_string(program_.slotOf(nest_.allowsRoughness) + 1));
    if (!nest_.rowBuffers.empty())
      fields.insert(fields.end(), {{"row_buffer_size", "sizeof(mdh_row_buffer)"},
                                   {"row_buffer_count", std::to_string(nest_.rowBuffers.size())},
                                   {"row_buffers", array("mdh_row_buffer", "row_buffers", rowBuffers())},
                                   {"survey", symbol + "_survey"}});
  }

  std::string array(std::string_view type, const std::string& suffix, const std::vector<std::string>& elements) {
    return printArray(type, program_.symbol + '_' + suffix, elements, out_);
  }

  std::string positionOf(const Buffer& buffer) const { return std::to_string(program_.positionOf(buffer)); }

  std::vector<std::string> buffers() const {
    std::vector<std::string> elements;
    for (const Buffer& buffer : program_.buffers)
      elements.push_back(
          braced({stringLiteral(buffer->name), std::to_string(sizeOf(buffer->element.scalar)),
                  std::to_string(program_.slotOf(buffer)), buffer->memory == Memory::Argument ? "0" : "1"}));
    return elements;
  }

  std::vector<std::string> argumentRoles() const {
    std::vector<std::string> roles(program_.argumentCount, "sizeof(void*)");
    for (const Var& parameter : nest_.parameters)
      roles[program_.slotOf(parameter)] = std::to_string(sizeOf(parameter->type.scalar));
    for (const std::size_t slot : *deciding_)
      if (slot < roles.size())
        roles[slot] += " + MDH_DECIDES";
    return roles;
  }

  /// Empty if the host's functions access no buffer.
  std::vector<std::string> hostUses() const {
    std::vector<std::string> uses;
    const auto note = [&](const Buffer& buffer, const std::string& flag) {
      if (buffer->memory != Memory::Argument)
        return;
      uses.resize(program_.buffers.size(), "0");
      if (std::string& use = uses[program_.positionOf(buffer)]; !use.ends_with(flag))
        use = use == "0" ? flag : use + " | " + flag;
    };
    const auto noteLoads = [&](const Block& code, const std::string& flag) {
      forEachNode(code, [&](const Expr& node) {
        if (const auto* load = node.as<Load>())
          note(load->buffer, flag);
      });
    };
    noteLoads(nest_.setup, "MDH_PREPARE_READS");
    noteLoads(nest_.epilogue, "MDH_EPILOGUE_READS");
    forEachStmt(nest_.epilogue, [&](const Stmt& stmt) {
      if (const auto* store = stmt.as<Store>())
        note(store->buffer, "MDH_EPILOGUE_WRITES");
    });
    return uses;
  }

  std::vector<std::string> rowBuffers() const {
    std::vector<std::string> elements;
    for (const auto& [buffer, pitch, unit] : nest_.rowBuffers)
      elements.push_back(braced({positionOf(buffer), std::to_string(program_.slotOf(pitch)), std::to_string(unit)}));
    return elements;
  }

  /// An array counts as flat unless its shape is known, with all its sizes.
  Shape shapeOf(const Buffer& buffer) const {
    const auto isSized = [&](const Shape::Part& part) {
      return !part.sizeFactor || std::ranges::count(nest_.parameters, part.sizeFactor) != 0;
    };
    if (const auto known = shapes_.find(buffer);
        known != shapes_.end() && std::ranges::all_of(known->second.parts, isSized))
      return known->second;
    if (buffer->memory != Memory::Argument || buffer->rank() == 0)
      return {buffer->name};
    return {buffer->name, {{.member = std::nullopt, .size = sizeOf(buffer->element.scalar)}}};
  }

  std::vector<std::string> shapes() {
    std::unordered_set<Buffer> setByEpilogue;
    forEachStmt(nest_.epilogue, [&](const Stmt& stmt) {
      if (const auto* store = stmt.as<Store>(); store != nullptr && store->subscripts.empty())
        setByEpilogue.insert(store->buffer);
    });
    std::vector<std::string> elements;
    for (const Buffer& buffer : nest_.buffers) {
      const Shape shape = shapeOf(buffer);
      std::vector<std::string> parts;
      for (const auto& [member, offset, size, factor, depth] : shape.parts)
        parts.push_back(braced({member ? stringLiteral(*member) : "0", std::to_string(offset), std::to_string(size),
                                factor ? std::to_string(program_.slotOf(factor)) : "-1", std::to_string(depth)}));
      elements.push_back(
          braced({stringLiteral(shape.name), shape.rowMember.empty() ? "0" : stringLiteral(shape.rowMember),
                  abiNameOf(buffer->element.scalar), setByEpilogue.contains(buffer) ? "1" : "0",
                  std::to_string(parts.size()), array("mdh_part", "parts_" + positionOf(buffer), parts)}));
    }
    return elements;
  }

  std::string replay() {
    const Replay replay = replayOf(program_);
    std::vector<std::string> functions;
    for (const std::string_view function : replay.functions)
      functions.push_back(stringLiteral(function));
    const std::string code = program_.symbol + "_instructions";
    out_.comment("The nest once more, for MDH_VERIFY.");
    out_.open("static const mdh_instruction " + code + "[] =");
    for (const auto& [op, type, result, first, second, detail, halfType] : replay.instructions)
      out_.line(braced({"MDH_OP_" + std::string(op), halfType.empty() ? abiNameOf(type) : halfType, detail,
                        std::to_string(result), std::to_string(first), std::to_string(second)}) +
                ',');
    out_.close("};");
    const std::string fields = braced(
        {std::string("MDH_REPLAY_VERSION"), std::to_string(replay.instructions.size()),
         std::to_string(replay.registerCount), std::to_string(replay.arrayCount), std::to_string(functions.size()),
         code, array("char* const", "functions", functions), array("mdh_shape", "shapes", shapes())});
    out_.line("static const mdh_replay " + program_.symbol + "_replay = " + fields + ';');
    return program_.symbol + "_replay";
  }

  std::vector<std::string> accesses() const {
    constexpr std::array uses{"MDH_READ", "MDH_WRITE", "MDH_OVERWRITE"};
    std::vector<std::string> elements;
    for (const Footprint& footprint : nest_.footprints)
      elements.push_back(braced({positionOf(footprint.buffer), uses[static_cast<std::size_t>(footprint.use)]}));
    return elements;
  }

  std::vector<std::string> overlapChecks() const {
    std::vector<std::string> elements;
    for (std::size_t at = 0; at < nest_.overlapChecks.size(); ++at) {
      const Var& waiver = program_.waivers[at];
      elements.push_back(braced({positionOf(nest_.overlapChecks[at].first), positionOf(nest_.overlapChecks[at].second),
                                 waiver ? std::to_string(program_.slotOf(waiver)) : "-1"}));
    }
    return elements;
  }

  std::string cpuFunctions(const std::string& name, const TunedDevice* device) {
    std::vector<std::string> functions, elements;
    for (const InstructionSet& set : instructionSets()) {
      const bool exists = !name.empty() && (!device || device->vectorBytes == set.vectorBytes);
      elements.push_back(exists ? functions.emplace_back(name + '_' + std::string(set.name)) : "0");
    }
    if (!functions.empty())
      out_.line("MDH_HIDDEN mdh_cpu_kernel " + join(functions) + ';');
    return functions.empty() ? "{0}" : braced(elements);
  }

  std::vector<std::string> kernels(const std::vector<KernelEntry>& entries) {
    std::vector<std::string> elements;
    std::string buffers, values;
    for (const auto& [signature, cpuName, hasNarrowIndex] : entries) {
      if (!hasNarrowIndex) {
        std::vector<std::string> positions, slots;
        for (const Buffer& buffer : signature.buffers)
          positions.push_back(positionOf(buffer));
        for (const Var& variable : signature.values)
          slots.push_back(
              braced({std::to_string(program_.slotOf(variable)), std::to_string(sizeOf(variable->type.scalar))}));
        buffers = array("unsigned", signature.variant->name + "_buffers", positions);
        values = array("mdh_kernel_value", signature.variant->name + "_values", slots);
      }
      const std::string options =
          "-DMDH_VARIANT=" + std::to_string(signature.number) + (hasNarrowIndex ? " -DMDH_INDEX_BITS=32" : "");
      elements.push_back(braced({stringLiteral(signature.name), stringLiteral(options),
                                 cpuFunctions(cpuName, signature.variant->device), buffers, values,
                                 std::to_string(signature.buffers.size()), std::to_string(signature.values.size()),
                                 signature.takesLocal ? "1" : "0"}));
    }
    return elements;
  }

  const Program& program_;
  const Nest& nest_;
  const Shapes& shapes_;
  const std::optional<Slots>& deciding_;
  Text& out_;
};

void printEpilogue(const Program& program, Text& out) {
  HostFunction function(program, program.uniforms);
  function.print(program.nest.epilogue);
  function.finish("static void " + program.symbol + "_epilogue(const mdh_value* values)", out);
}

void printSurvey(const Program& program, Text& out) {
  HostFunction function(program, program.nest.parameters);
  for (const RowBuffer& rows : program.nest.rowBuffers)
    function.followRowPointers(rows.buffer);
  function.print(program.nest.survey);
  function.body.line("return 0;");
  function.finish("static const char* " + program.symbol +
                      "_survey(MDH_UNUSED const mdh_value* values, MDH_UNUSED mdh_touch* touch_row, "
                      "MDH_UNUSED void* survey_state)",
                  out);
}

void printFileAsString(const std::string& symbol, const std::string& path, Text& out) {
  const std::string assembly = ".pushsection .rodata\n.globl " + symbol + "\n.hidden " + symbol + '\n' + symbol +
                               ":\n.incbin " + stringLiteral(path) + "\n.byte 0\n.popsection\n";
  out.verbatim("__asm__(" + multiLineLiteral(assembly) + ");\n");
  out.line("MDH_HIDDEN extern const char " + symbol + "[];");
}

} // namespace

std::size_t entryOf(const std::vector<KernelEntry>& entries, const Variant& variant) {
  auto found =
      std::ranges::find_if(entries, [&](const KernelEntry& entry) { return entry.device.variant == &variant; });
  return static_cast<std::size_t>(found - entries.begin());
}

std::map<std::string, std::string> printHost(const Program& program, const std::vector<Signature>& cpuKernels,
                                             const std::string& stem, Text& out, const Shapes& shapes) {
  KernelFile openCl(openClC()), cuda(cudaCpp());
  std::vector<KernelEntry> entries;
  for (const Signature& signature : openCl.add(program, program.cpu)) {
    const auto compiled = std::ranges::find(cpuKernels, signature.variant, &Signature::variant);
    entries.push_back({signature, compiled == cpuKernels.end() ? "" : compiled->name});
  }
  for (const Signature& signature : joined(openCl.add(program, program.gpu), cuda.add(program, program.cuda)))
    for (bool hasNarrowIndex : {false, true})
      entries.push_back({signature, "", hasNarrowIndex});

  out.line();
  out.comment(program.nest.location + "  " + program.nest.name);
  Slots usedToChoose = printChoose(program, entries, out);
  std::optional<Slots> deciding;
  if (!program.scheduling.isTrial) {
    if (!program.nest.rowBuffers.empty())
      printSurvey(program, out);
    deciding = printPrepare(program, out);
    if (deciding)
      deciding->merge(usedToChoose);
    if (!program.nest.epilogue.empty())
      printEpilogue(program, out);
  }
  out.line();
  std::map<std::string, std::string> files;
  const auto printSource = [&](const std::string& symbol, const std::string& path, const std::string& text) {
    if (stem.empty())
      out.verbatim("static const char " + symbol + "[] =" + multiLineLiteral(text) + ";\n");
    else
      printFileAsString(symbol, files.emplace(path, text).first->first, out);
  };
  printSource(program.symbol + "_opencl", stem + ".cl", openCl.text());
  printSource(program.symbol + "_cuda", stem + ".cu", cuda.text());
  DescriptorPrinter(program, shapes, deciding, out).print(entries);
  return files;
}

} // namespace mdh::codegen
