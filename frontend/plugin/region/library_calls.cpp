#include "frontend/plugin/region/library_calls.h"

#include "frontend/plugin/region/hook_text.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/Builtins.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

namespace mdh::frontend {
namespace {

using hook::Use;

/// An effect is a letter, the position of the argument, and the positions of the factors of its size:
///
///     r, w, o   reads, may write, or overwrites that many bytes; with no factor, the object pointed at
///     s         reads a string
///     c         overwrites as many bytes as the string at the second position takes
///     a         may write all of an array whose size the call shows
///     f         a format as for printf, with its arguments behind it
///     d, m      frees, or moves, a block
///     t         reads a clock
struct Known {
  llvm::StringRef names, effects;
};

constexpr auto knownFunctions = std::to_array<Known>({
    {"malloc calloc aligned_alloc rand srand random srandom drand48 srand48 lrand48 putchar putc fputc getchar getc "
     "fgetc fflush feof ferror ftell getpid sysconf tolower toupper va_start va_end va_copy prefetch unreachable "
     "assume "
     "assume_aligned object_size dynamic_object_size constant_p omp_get_thread_num omp_get_num_threads "
     "omp_get_max_threads",
     ""},
    {"free", "d0"},
    {"realloc", "m0"},
    {"posix_memalign rand_r", "w0"},
    {"memcpy memmove mempcpy __memcpy_chk __memmove_chk", "r12 o02"},
    {"memset __memset_chk", "o02"},
    {"bzero explicit_bzero", "o01"},
    {"memcmp bcmp strncmp", "r02 r12"},
    {"memchr", "r02"},
    {"strnlen", "r01"},
    {"strlen strchr strrchr strdup puts fputs perror atoi atol atoll atof getenv", "s0"},
    {"strcmp strstr strspn strcspn", "s0 s1"},
    {"strcpy stpcpy __strcpy_chk", "s1 c01"},
    {"strncpy", "r12 o02"},
    {"strcat", "s1 a0"},
    {"strtol strtoll strtoul strtoull strtod strtof", "s0 w1"},
    {"fwrite", "r012"},
    {"fread", "w012"},
    {"fgets", "w01"},
    {"printf", "f0"},
    {"fprintf __printf_chk", "f1"},
    {"__fprintf_chk", "f2"},
    {"sprintf", "f1 a0"},
    {"__sprintf_chk", "f3 a0"},
    {"snprintf", "f2 w01"},
    {"__snprintf_chk", "f4 w01"},
    {"frexp frexpf frexpl modf modff modfl", "w1"},
    {"sincos sincosf", "w1 w2"},
    {"remquo remquof add_overflow sub_overflow mul_overflow", "w2"},
    {"clock omp_get_wtime", "t"},
    {"time timespec_get gettimeofday", "t w0"},
    {"clock_gettime", "t w1"},
});

std::optional<llvm::StringRef> effectsOf(llvm::StringRef name) {
  for (const Known& known : knownFunctions)
    if (llvm::is_contained(llvm::split(known.names, ' '), name))
      return known.effects;
  return std::nullopt;
}

/// Also under -fno-builtin.
bool onlyComputes(const clang::FunctionDecl& function, const std::string& name) {
  const clang::ASTContext& context = function.getASTContext();
  const unsigned builtin = context.Idents.get("__builtin_" + name).getBuiltinID();
  return function.hasAttr<clang::ConstAttr>() ||
         (builtin != 0 &&
          (context.BuiltinInfo.isConst(builtin) || context.BuiltinInfo.isConstWithoutExceptions(builtin) ||
           context.BuiltinInfo.isConstWithoutErrnoAndExceptions(builtin)));
}

/// Such a stream reads and writes the program's own memory.
bool mayUseStreamInMemory(const clang::FunctionDecl& function) {
  clang::ASTContext& context = function.getASTContext();
  const auto isStream = [&](const clang::ParmVarDecl* parameter) {
    const clang::QualType pointee = parameter->getType()->getPointeeType();
    return !pointee.isNull() && !context.getFILEType().isNull() && context.hasSameType(pointee, context.getFILEType());
  };
  const auto isUsed = [&](const char* name) {
    return llvm::any_of(context.getTranslationUnitDecl()->lookup(&context.Idents.get(name)),
                        [](const clang::NamedDecl* declaration) { return declaration->isReferenced(); });
  };
  return llvm::any_of(function.parameters(), isStream) &&
         (isUsed("fmemopen") || isUsed("open_memstream") || isUsed("fopencookie"));
}

class CallHooks {
public:
  CallHooks(const clang::CallExpr& call, clang::ASTContext& context) : call_(call), context_(context) {}

  /// Returns false if the call does not show what the effect touches.
  bool add(llvm::StringRef effect) {
    std::vector<unsigned> positions;
    for (const char digit : effect.drop_front())
      if (positions.emplace_back(digit - '0') >= call_.getNumArgs())
        return false;
    if (effect.front() == 't') {
      text += "__mdh_wait;";
      return true;
    }
    if (effect.front() == 'f')
      return addFormat(positions[0]);
    return isConstant(positions[0]) || addAccess(effect.front(), positions);
  }

  std::string text;

private:
  const clang::Expr& argument(unsigned position) const { return *call_.getArg(position)->IgnoreParenImpCasts(); }

  bool isConstant(unsigned position) const {
    return llvm::isa<clang::StringLiteral, clang::PredefinedExpr>(argument(position)) ||
           argument(position).isNullPointerConstant(context_, clang::Expr::NPC_ValueDependentIsNotNull) !=
               clang::Expr::NPCK_NotNull;
  }

  std::optional<std::string> sizeOf(clang::QualType type) const {
    if (type.isNull() || type->isIncompleteType() || !type->isConstantSizeType())
      return std::nullopt;
    return std::to_string(context_.getTypeSizeInChars(type).getQuantity());
  }

  std::optional<std::string> bytesOf(char kind, const std::vector<unsigned>& positions) const {
    if (kind == 'c')
      return "__builtin_strlen(" + argumentName(positions[1]) + ") + 1";
    // The last member of a struct may be longer than its type says.
    if (kind == 'a')
      return llvm::isa<clang::DeclRefExpr>(argument(positions[0])) && argument(positions[0]).getType()->isArrayType()
                 ? sizeOf(argument(positions[0]).getType())
                 : std::nullopt;
    if (positions.size() == 1)
      return sizeOf(call_.getArg(positions[0])->getType()->getPointeeType());
    return "(unsigned long)" + argumentName(positions[1]) +
           (positions.size() > 2 ? " * " + argumentName(positions[2]) : "");
  }

  void addString(unsigned position) { text += "__mdh_touch_string(" + argumentName(position) + ");"; }

  bool addAccess(char kind, const std::vector<unsigned>& positions) {
    const std::string address = argumentName(positions[0]);
    if (kind == 's')
      addString(positions[0]);
    else if (kind == 'd' || kind == 'm')
      text += "__mdh_release(" + address + (kind == 'm' ? ", 1);" : ", 0);");
    else if (const std::optional<std::string> bytes = bytesOf(kind, positions))
      text += hook::touch(address, *bytes,
                          kind == 'r'                  ? Use::Read
                          : kind == 'o' || kind == 'c' ? Use::Overwrite
                                                       : Use::Write);
    else
      return false;
    return true;
  }

  bool addFormat(unsigned position) {
    const auto* literal = llvm::dyn_cast<clang::StringLiteral>(&argument(position));
    if (literal != nullptr && literal->getCharByteWidth() == 1)
      return addConversions(literal->getString(), position + 1);
    for (unsigned next = position + 1; next < call_.getNumArgs(); ++next)
      if (call_.getArg(next)->getType()->isPointerType() && !isConstant(next))
        return false;
    addString(position);
    return true;
  }

  bool addConversions(llvm::StringRef format, unsigned next) {
    while (format.contains('%')) {
      format = format.split('%').second;
      const llvm::StringRef flags = format.take_front(format.find_first_not_of("0123456789-+ #'.*$hlLqjztI"));
      const char conversion = flags.size() < format.size() ? format[flags.size()] : '%';
      format = format.substr(flags.size() + 1);
      next += flags.count('*');
      if (conversion == '%' || conversion == 'm')
        continue;
      if (flags.contains('$') || conversion == 'n' || conversion == 'S' || next >= call_.getNumArgs())
        return false;
      if (conversion == 's' && !isConstant(next) && !addPrintedString(flags, next))
        return false;
      ++next;
    }
    return true;
  }

  /// With a precision it need not end with a zero byte. A negative one counts as none.
  bool addPrintedString(llvm::StringRef flags, unsigned position) {
    if (flags.contains('l'))
      return false;
    const std::string address = argumentName(position);
    if (!flags.contains('.')) {
      addString(position);
    } else if (flags.ends_with("*")) {
      const std::string precision = argumentName(position - 1);
      text += "if (" + precision + " < 0) {";
      addString(position);
      text += "} else {" + hook::touch(address, "(unsigned long)" + precision, Use::Read) + '}';
    } else {
      unsigned precision = 0;
      if (!flags.ends_with(".") && flags.split('.').second.getAsInteger(10, precision))
        return false;
      text += hook::touch(address, std::to_string(precision), Use::Read);
    }
    return true;
  }

  const clang::CallExpr& call_;
  clang::ASTContext& context_;
};

} // namespace

std::string libraryNameOf(const clang::FunctionDecl& function) {
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  const auto isOfSystem = [&](const clang::FunctionDecl* one) { return sources.isInSystemHeader(one->getLocation()); };
  const clang::FunctionDecl* definition = function.getDefinition();
  if (function.getIdentifier() == nullptr || !function.hasExternalFormalLinkage() ||
      (definition != nullptr ? !isOfSystem(definition)
                             : function.getBuiltinID() == 0 && llvm::none_of(function.redecls(), isOfSystem)))
    return "";
  llvm::StringRef name = function.getName();
  name.consume_front("__builtin_");
  return name.str();
}

std::optional<std::string> hooksForLibraryCall(const clang::CallExpr& call) {
  const clang::FunctionDecl& function = *call.getDirectCallee();
  const std::string name = libraryNameOf(function);
  if ((name.empty() && function.isDefined()) || mayUseStreamInMemory(function))
    return std::nullopt;
  const std::optional<llvm::StringRef> effects = effectsOf(name);
  if (!effects)
    return onlyComputes(function, name) ? std::optional<std::string>("") : std::nullopt;
  CallHooks hooks(call, function.getASTContext());
  for (const llvm::StringRef effect : llvm::split(*effects, ' '))
    if (!effect.empty() && !hooks.add(effect))
      return std::nullopt;
  return hooks.text;
}

std::string argumentName(std::size_t position) { return "__mdh_argument_" + std::to_string(position); }

} // namespace mdh::frontend
