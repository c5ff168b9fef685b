// libmdh.so, which -fplugin names. The plugin proper would fail in the wrong compiler with a mangled name, or crash.
// This file needs no symbol of Clang's, so it can look first.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <dlfcn.h>

namespace {

[[noreturn]] void fail(const std::string& message) {
  std::fputs(("mdh: error: " + message + '\n').c_str(), stderr);
  std::_Exit(1);
}

/// Such as "Debian clang version 19.1.7".
std::string versionOfCompiler() {
  const auto fullVersion =
      reinterpret_cast<std::string (*)()>(dlsym(RTLD_DEFAULT, "_ZN5clang19getClangFullVersionB5cxx11Ev"));
  return fullVersion != nullptr ? fullVersion() : "a compiler that has no interface for Clang's plugins";
}

[[gnu::constructor]] void loadPlugin() {
  if (const std::string version = versionOfCompiler();
      version.find("clang version " MDH_CLANG_VERSION ".") == std::string::npos)
    fail("this libmdh.so is a plugin for Clang " MDH_CLANG_VERSION ", and was loaded by " + version +
         "\nCompile with mdhcc or clang-" MDH_CLANG_VERSION
         ", or build mdh for your Clang with -DMDH_CLANG_VERSION=N.");
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&fail), &self);
  std::error_code ignored;
  const std::filesystem::path plugin =
      std::filesystem::canonical(self.dli_fname, ignored).parent_path() / "mdh/plugin.so";
  if (dlopen(plugin.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr)
    fail(std::string(dlerror()) + "\nKeep the folder 'mdh' beside libmdh.so.");
}

} // namespace
