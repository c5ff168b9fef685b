#include "codegen/print/names.h"

#include "codegen/print/text.h"
#include "ir/math_functions.h"
#include "ir/support.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <sstream>

namespace mdh::codegen {
namespace {

/// Keywords, and the predefined names that generated code uses or that may be macros.
constexpr std::string_view reservedWords =
    "alignas alignof and and_eq asm auto bitand bitor break case catch char8_t char16_t char32_t class compl concept "
    "const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype default delete do "
    "dynamic_cast else enum explicit export extern false for friend goto if inline mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return "
    "signed "
    "sizeof static static_assert static_cast struct switch template this thread_local throw true try typedef typeid "
    "typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq "
    "global local constant generic kernel read_only write_only read_write uniform pipe complex imaginary vec_step "
    "addrspace_cast barrier get_group_id get_local_id popcount clz ctz select any all prefetch "
    "memcpy threadIdx blockIdx blockDim gridDim warpSize dim3 linux unix i386 errno stdin stdout stderr "
    "math_errhandling";

constexpr std::array typeNames{"bool", "char",  "schar", "uchar", "short",  "ushort", "int",  "uint",
                               "long", "ulong", "float", "quad",  "double", "index",  "mask", "half"};

bool isTypeName(std::string_view name) {
  return name.ends_with("_t") ||
         (name != "index" && name != "mask" && std::ranges::any_of(typeNames, [&](std::string_view type) {
            if (!name.starts_with(type))
              return false;
            const std::string_view rest = name.substr(type.size());
            return rest == "v" || rest.find_first_not_of("0123456789") == std::string_view::npos;
          }));
}

bool isReserved(const std::string& name) {
  static const std::unordered_set<std::string> words = [] {
    std::unordered_set<std::string> all;
    std::istringstream list{std::string(reservedWords)};
    for (std::string word; list >> word;)
      all.insert(word);
    for (const ir::MathFunction& function : ir::mathFunctions())
      all.insert({std::string(function.name), std::string(function.name) + 'f'});
    return all;
  }();
  const bool mayBeMacro = name.size() > 2 && std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  constexpr std::array prefixes{"mdh_", "cl_", "cles_", "CLK_", "M_", "as_", "convert_", "vload", "vstore", "cuda"};
  auto hasPrefix = [&](std::string_view prefix) {
    return name.starts_with(prefix) && (prefix != "M_" || (name.size() > 2 && name[2] < 'a'));
  };
  return mayBeMacro || words.contains(name) || isTypeName(name) || std::ranges::any_of(prefixes, hasPrefix);
}

} // namespace

std::string Names::fresh(std::string_view wanted) {
  const std::string name = identifierFrom(wanted);
  return freshMacro(isReserved(name) ? name + "_v" : name);
}

std::string Names::freshMacro(std::string_view wanted) {
  const std::string stem = identifierFrom(wanted);
  int& copies = copies_[stem];
  const int before = copies;
  std::string name;
  do
    name = ++copies == 1 ? stem : stem + '_' + std::to_string(copies);
  while (!taken_.insert(name).second);
  scopes_.back().names.push_back({name, stem, before});
  return name;
}

std::string Names::bind(const void* entity, std::string text) {
  scopes_.back().entities.push_back(entity);
  bindings_[entity].push_back(text);
  return text;
}

std::string Names::use(const void* entity, std::string_view nameForErrors) {
  const std::vector<std::string>& visible = bindings_[entity];
  MDH_CHECK(!visible.empty(), "generated code uses '", nameForErrors, "' outside its scope");
  used_.insert(entity);
  return visible.back();
}

void Names::leaveScope() {
  for (const Name& name : std::views::reverse(scopes_.back().names)) {
    taken_.erase(name.text);
    copies_[name.stem] = name.copiesBefore;
  }
  for (const void* entity : scopes_.back().entities)
    bindings_[entity].pop_back();
  scopes_.pop_back();
}

} // namespace mdh::codegen
