// The call has this shape:
//
//     for (struct { call; values; copies } state, *first = &state;
//          (first && (fill in the state, mdh1_begin(...))) || (copy back, 0);
//          copy again, mdh1_end(...), first = 0)
//       the user's loop
//
// Every way out copies back, even after the user's loop, so that no compiler sees a path on which a counter stays
// unset.
#include "frontend/plugin/call_text.h"

#include "frontend/plugin/region/hook_text.h"

#include <algorithm>

namespace mdh::frontend {
namespace {

/// The layouts of `mdh_call` and `mdh_value`, in names that are not the user's to take.
constexpr std::string_view callType = "struct { long long __notes[8]; }";
constexpr std::string_view valueType =
    "union { signed char __i8; unsigned char __u8; short __i16; unsigned short __u16; int __i32; unsigned __u32; "
    "long long __i64; unsigned long long __u64; float __f32; double __f64; const volatile void *__pointer; }";

constexpr const char* nextLine = "\n       ";

std::string accessorName(const std::string& symbolPrefix, NestCall call) {
  return symbolPrefix + (call.isInRegion ? "_region" : "") + "_descriptor_of_" + std::to_string(call.nest);
}

std::string accessorOf(const std::string& descriptor, const std::string& symbolPrefix, NestCall call) {
  const std::string signature = "const void *" + accessorName(symbolPrefix, call) + "(void)";
  return "\n__attribute__((visibility(\"hidden\"))) " + signature + ";\n" + signature + " { return &" + descriptor +
         "; }\n";
}

std::string declareFunction(const std::string& signature, const std::string& symbol) {
  return hook::declareFunction(signature, symbol) + nextLine;
}

std::string assignParameter(ir::Scalar scalar, const std::string& expression) {
  if (scalar == ir::Scalar::Bool)
    return "__u8 = !!(" + expression + ")";
  return "__" + std::string(nameOf(scalar == ir::Scalar::Index ? ir::Scalar::I64 : scalar)) + " = (" + expression + ")";
}

class CallWriter {
public:
  CallWriter(const Translation& translation, const std::set<std::string>& registerVariables, NestCall call)
      : translation_(translation), registerVariables_(registerVariables), isInRegion_(call.isInRegion),
        state_((call.isInRegion ? "__mdh_in_" : "__mdh_") + std::to_string(call.nest)) {
    const std::vector<HostInterface::Argument>& arguments = translation.host.arguments;
    for (std::size_t position = 0; position < arguments.size(); ++position)
      addArgument(position, arguments[position]);
  }

  std::string text(const std::string& accessor, const std::vector<std::string>& declarations) const {
    std::string lead = nextLine;
    for (const std::string& line : declarations)
      lead.append(line).append(nextLine);
    const std::string first = state_ + "_first";
    const std::size_t count = std::max<std::size_t>(translation_.host.arguments.size(), 1);
    const std::string declaration = "struct { " + std::string(callType) + " __call;" + nextLine +
                                    std::string(valueType) + " __values[" + std::to_string(count) + "];" + nextLine +
                                    copyMembers_ + "} " + state_ + " __attribute__((__aligned__(16))), *" + first +
                                    " = &" + state_;
    const std::string begin = lead + beginning(accessor);
    const std::string end = nextLine + declareFunction("void __mdh_end(void *)", "mdh1_end") + copyIn_ + "__mdh_end(&" +
                            state_ + ".__call); " + first + " = 0;";
    return "for (" + declaration + ";\n     (" + first + " && __extension__({" + begin + "\n     })) || (" + copyBack_ +
           "0);\n     __extension__({" + end + "\n     }))";
  }

private:
  std::string beginning(const std::string& accessor) const {
    const std::string setUp = declareFunction("const void *" + state_ + "_nest(void)", accessor) + copyIn_ + fill_;
    const std::string nestAndValues = state_ + "_nest(), " + state_ + ".__values);";
    if (!isInRegion_)
      return declareFunction("int __mdh_begin(void *, const void *, const void *)", "mdh1_begin") + setUp +
             "__mdh_begin(&" + state_ + ".__call, " + nestAndValues;
    std::string text = declareFunction("int __mdh_begin_in(void *, void *, unsigned long, const void *, const void *)",
                                       "mdh1_begin_in");
    for (const auto& [address, bytes] : translation_.host.reads)
      text.append(hook::touch(address, bytes, hook::Use::Read)).append(nextLine);
    return text + setUp + "__mdh_begin_in(__mdh_region, &" + state_ + ", sizeof " + state_ + ", " + nestAndValues;
  }

  void addArgument(std::size_t position, const HostInterface::Argument& argument) {
    const std::vector<ir::Var>& parameters = translation_.nest.parameters;
    fill_ += state_ + ".__values[" + std::to_string(position) + "].";
    if (argument.copy)
      fill_ += "__pointer = &" + addCopy(argument.copy->variable);
    else if (position < parameters.size())
      fill_ += assignParameter(parameters[position]->type.scalar, argument.expression);
    else
      fill_ += "__pointer = (const volatile void *)(" + argument.expression + ")";
    fill_.append(";").append(nextLine);
  }

  /// Several buffers may be views of one variable, such as the members of a struct.
  std::string addCopy(const std::string& variable) {
    const std::string member = "__copy_" + variable;
    const std::string copy = state_ + "." + member;
    if (!copied_.insert(variable).second)
      return copy;
    copyMembers_ += "__typeof__(" + variable + ") " + member + ";" + nextLine;
    // The variable may well be unset. Unlike an assignment, memcpy draws no warning for that.
    copyIn_ += registerVariables_.contains(variable)
                   ? copy + " = " + variable + ";"
                   : "__builtin_memcpy(&" + copy + ", &" + variable + ", sizeof " + variable + ");";
    copyIn_ += nextLine;
    copyBack_ += variable + " = " + copy + ", ";
    return copy;
  }

  const Translation& translation_;
  const std::set<std::string>& registerVariables_;
  bool isInRegion_;
  std::string state_;
  std::set<std::string> copied_;
  std::string copyMembers_, copyIn_, copyBack_, fill_;
};

} // namespace

std::string callText(const Translation& translation, const std::set<std::string>& registerVariables,
                     const std::string& symbolPrefix, NestCall call, const std::vector<std::string>& declarations) {
  return CallWriter(translation, registerVariables, call).text(accessorName(symbolPrefix, call), declarations);
}

std::string descriptorAccessors(const codegen::Unit& unit, const std::string& symbolPrefix) {
  std::string text;
  for (std::size_t number = 0; number < unit.descriptors.size(); ++number)
    text += accessorOf(unit.descriptors[number], symbolPrefix, {number, false});
  for (const auto& [number, descriptor] : unit.regionDescriptors)
    text += accessorOf(descriptor, symbolPrefix, {number, true});
  return text;
}

} // namespace mdh::frontend
