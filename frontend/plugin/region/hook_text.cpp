// Whatever has to happen in order stands in a statement expression, since gcc moves the left side of a comma out of
// the expression around it.
#include "frontend/plugin/region/hook_text.h"

#include <array>

namespace mdh::frontend::hook {
namespace {

std::string runtimeFunctions() {
  constexpr std::array<std::array<const char*, 3>, 7> functions{{
      {"void *", "region", "void"},
      {"void ", "touch", "void *, const volatile void *, unsigned long, int"},
      {"void ", "touch_string", "void *, const volatile void *"},
      {"void ", "release", "void *, const volatile void *, int"},
      {"void ", "expire", "const void *"},
      {"void ", "wait", "void *"},
      {"void ", "finish", "const void *"},
  }};
  std::string text;
  for (const auto& [result, name, parameters] : functions)
    text +=
        declareFunction(std::string(result) + "__mdh1_" + name + '(' + parameters + ')', std::string("mdh1_") + name) +
        '\n';
  return text;
}

} // namespace

std::string nameOf(Use use) {
  constexpr std::array names{"__mdh_reads", "__mdh_writes", "__mdh_overwrites"};
  return names.at(static_cast<std::size_t>(use));
}

std::vector<Macro> macros(const std::string& linkage) {
  return {
      {"__mdh_hooks",
       {},
       runtimeFunctions() + "void *const __mdh_region = __mdh1_region();",
       "Comes first in a block whose code has hooks."},
      {"__mdh_is_busy",
       {},
       "__builtin_expect(*(const int *)__mdh_region, 0)",
       "Whether any work has been put off, or any array is on a device."},
      {"__mdh_reads", {}, "0"},
      {"__mdh_writes", {}, "1"},
      {"__mdh_overwrites", {}, "2"},

      {"__mdh_guard_region",
       {},
       "void *__mdh_guard __attribute__((__cleanup__(__mdh1_finish))) = __mdh_region;",
       "These act on every way out of their block."},
      {"__mdh_guard_variable",
       {"__number", "__variable"},
       "struct { void *__region; const volatile void *__address; unsigned long __bytes; } __mdh_life_##__number\n"
       "__attribute__((__cleanup__(__mdh1_expire))) = {__mdh_region, &__variable, sizeof __variable};"},

      {"__mdh_touch",
       {"__address", "__bytes", "__use"},
       "if (__mdh_is_busy) __mdh1_touch(__mdh_region, __address, __bytes, __use)",
       "Statements that come before an access."},
      {"__mdh_touch_string", {"__address"}, "if (__mdh_is_busy) __mdh1_touch_string(__mdh_region, __address)"},
      {"__mdh_release",
       {"__block", "__is_moved"},
       "if (__mdh_is_busy) __mdh1_release(__mdh_region, __block, __is_moved)"},
      {"__mdh_wait", {}, "if (__mdh_is_busy) __mdh1_wait(__mdh_region)"},
      {"__mdh_finish", {}, "if (__mdh_is_busy) __mdh1_finish(&(void *){__mdh_region})"},
      {"__mdh_touch_range",
       {"__counter", "__use", "..."},
       "{ __counter = __mdh_first; const unsigned long __from = (unsigned long)&(__VA_ARGS__);\n"
       "__counter = __mdh_last; const unsigned long __to = (unsigned long)&(__VA_ARGS__);\n"
       "__mdh_touch((const void *)(__from < __to ? __from : __to),\n"
       "(__from < __to ? __to - __from : __from - __to) + sizeof(__VA_ARGS__), __use); }",
       "For all iterations of a loop."},
      {"__mdh_before",
       {"..."},
       "if (__extension__({ __VA_ARGS__; 0; })) {} else",
       "Becomes one statement with the next."},

      {"__mdh_through",
       {"__use", "..."},
       "(__extension__({ __auto_type __mdh_at = (__VA_ARGS__);\n__mdh_touch(__mdh_at, sizeof *__mdh_at, __use); "
       "__mdh_at; }))",
       "These announce an access, and give the pointer or lvalue back."},
      {"__mdh_read", {"..."}, "(*__mdh_through(__mdh_reads, &(__VA_ARGS__)))"},
      {"__mdh_write", {"..."}, "(*__mdh_through(__mdh_writes, &(__VA_ARGS__)))"},
      {"__mdh_loose",
       {"..."},
       "(*__extension__({ __auto_type __mdh_tight = &(__VA_ARGS__);\n"
       "typedef __typeof__(*__mdh_tight) __attribute__((__aligned__(1), __may_alias__)) __mdh_type;\n"
       "(__mdh_type *)__mdh_tight; }))",
       "A pointer to a member forgets that the member is packed, or lies in a union, where types may be punned."},
      {"__mdh_finished",
       {"..."},
       "(__extension__({ __mdh_finish; __VA_ARGS__; }))",
       "An expression that may touch any memory."},
      {"__mdh_declare_copy",
       {"__function"},
       "extern __typeof__(__function) __mdh_copy_of_##__function\n" + linkage,
       "A function's copy with hooks stands at the end of the file."},
      {"__mdh_copy",
       {"__function"},
       "(__extension__({ __mdh_declare_copy(__function); __mdh_copy_of_##__function; }))"},
  };
}

std::string touch(const std::string& address, const std::string& bytes, Use use) {
  return "__mdh_touch(" + address + ", " + bytes + ", " + nameOf(use) + ");";
}

std::string lifetimeGuard(const std::string& variable, std::size_t number) {
  return " __mdh_guard_variable(" + std::to_string(number) + ", " + variable + ')';
}

/// Default visibility, because the user may be within `#pragma GCC visibility push(hidden)`.
std::string declareFunction(const std::string& signature, const std::string& symbol) {
  return "extern " + signature + " __asm__(\"" + symbol + R"(") __attribute__((__visibility__("default")));)";
}

} // namespace mdh::frontend::hook
