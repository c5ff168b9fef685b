#include "codegen/print/host_function.h"

namespace mdh::codegen {

std::string printArray(std::string_view type, const std::string& name, const std::vector<std::string>& elements,
                       Text& out) {
  if (elements.empty())
    return "0";
  out.line("static const " + std::string(type) + ' ' + name + "[] = " + braced(elements) + ';');
  return name;
}

HostFunction::HostFunction(const Program& program, std::vector<Var> known)
    : program_(program), known_(std::move(known)), expressions_(gnuC(), names), statements_(names, expressions_, body) {
  for (const char* fixed : {"values", "footprints", "work", "device", "launches", "launched", "touch_row",
                            "survey_state", "pass_data", "pass_part", "pass_inputs", "pass_results"})
    names.freshMacro(fixed);
  for (const Buffer& buffer : program.nest.buffers)
    if (buffer->memory == ir::Memory::Argument)
      names.declare(buffer.get(), buffer->name);
  for (const Var& variable : known_)
    names.declare(variable.get(), variable->name);
}

std::string HostFunction::slotOf(const Var& variable) const {
  return "values[" + std::to_string(program_.slotOf(variable)) + "]." + std::string(memberFor(variable->type.scalar));
}

void HostFunction::declare(const Var& variable, const std::string& value) {
  body.line(expressions_.typeName(variable->type) + ' ' + names.declare(variable.get(), variable->name) + " = " +
            value + ';');
}

void HostFunction::followRowPointers(const Buffer& buffer) {
  tables_.insert(buffer);
  expressions_.declareAsArray(buffer);
}

Slots HostFunction::usedValues() const {
  Slots slots;
  for (const Var& variable : known_)
    if (names.wasUsed(variable.get()))
      slots.insert(program_.slotOf(variable));
  return slots;
}

Slots HostFunction::usedAddresses() const {
  Slots slots;
  for (const Buffer& buffer : program_.nest.buffers)
    if (names.wasUsed(buffer.get()))
      slots.insert(program_.slotOf(buffer));
  return slots;
}

void HostFunction::finish(std::string_view head, Text& out) {
  out.line();
  out.open(head);
  for (const Buffer& buffer : program_.nest.buffers)
    if (names.wasUsed(buffer.get()))
      out.line(expressions_.typeName(buffer->element) + (tables_.contains(buffer) ? "* const* const " : "* const ") +
               addressOf(buffer) + " = values[" + std::to_string(program_.slotOf(buffer)) + "].pointer;");
  for (const Var& variable : known_)
    if (names.wasUsed(variable.get()))
      out.line("const " + expressions_.typeName(variable->type) + ' ' + print(variable) + " = " + slotOf(variable) +
               ';');
  out.verbatim(body.str());
  out.close();
}

} // namespace mdh::codegen
