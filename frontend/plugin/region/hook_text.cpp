#include "frontend/plugin/region/hook_text.h"

namespace mdh::frontend::hook {
namespace {

std::string ifBusy(const std::string& function, const std::string& arguments = "") {
  return std::string("if (") + isBusy + ") " + function + '(' + region + arguments + ");";
}

} // namespace

/// Default visibility, because the user may be within `#pragma GCC visibility push(hidden)`.
std::string declareFunction(const std::string& signature, const std::string& symbol) {
  return "extern " + signature + " __asm__(\"" + symbol + R"(") __attribute__((__visibility__("default")));)";
}

std::string prologue() {
  return declareFunction("void *__mdh_region_of_thread(void)", "mdh1_region") +
         declareFunction("void __mdh_touch(void *, const volatile void *, unsigned long, int)", "mdh1_touch") +
         declareFunction("void __mdh_touch_string(void *, const volatile void *)", "mdh1_touch_string") +
         declareFunction("void __mdh_release(void *, const volatile void *, int)", "mdh1_release") +
         declareFunction("void __mdh_expire(const void *)", "mdh1_expire") +
         declareFunction("void __mdh_wait(void *)", "mdh1_wait") +
         declareFunction("void __mdh_finish(const void *)", "mdh1_finish") + "void *const " + region +
         " = __mdh_region_of_thread();";
}

std::string regionGuard() {
  return std::string("void *__mdh_guard __attribute__((__cleanup__(__mdh_finish))) = ") + region + ';';
}

std::string lifetimeGuard(const std::string& variable, std::size_t number) {
  return "struct { void *__region; const volatile void *__address; unsigned long __bytes; } __mdh_life_" +
         std::to_string(number) + " __attribute__((__cleanup__(__mdh_expire))) = {" + region + ", &" + variable +
         ", sizeof " + variable + "};";
}

std::string touch(const std::string& address, const std::string& bytes, Use use) {
  return ifBusy("__mdh_touch", ", " + address + ", " + bytes + ", " + std::to_string(static_cast<int>(use)));
}

std::string touchString(const std::string& address) { return ifBusy("__mdh_touch_string", ", " + address); }

std::string release(const std::string& block, bool keepsContents) {
  return ifBusy("__mdh_release", ", " + block + (keepsContents ? ", 1" : ", 0"));
}

std::string wait() { return ifBusy("__mdh_wait"); }

std::string finish() { return std::string("if (") + isBusy + ") __mdh_finish(&(void *){" + region + "});"; }

} // namespace mdh::frontend::hook
