#include "frontend/driver/command.h"

#include "frontend/driver/response_file.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace mdh::driver {
namespace {

namespace fs = std::filesystem;

/// Clang's options whose value is the next argument. Missing one does little harm: its value counts as an input.
constexpr auto takeValue = std::to_array<std::string_view>({"-o",
                                                            "--output",
                                                            "-x",
                                                            "--language",
                                                            "-D",
                                                            "-U",
                                                            "-I",
                                                            "-L",
                                                            "-l",
                                                            "-A",
                                                            "-B",
                                                            "-F",
                                                            "-T",
                                                            "-e",
                                                            "-u",
                                                            "-z",
                                                            "-MF",
                                                            "-MT",
                                                            "-MQ",
                                                            "-MJ",
                                                            "-include",
                                                            "-include-pch",
                                                            "-imacros",
                                                            "-isystem",
                                                            "-iquote",
                                                            "-idirafter",
                                                            "-iprefix",
                                                            "-iwithprefix",
                                                            "-iwithprefixbefore",
                                                            "-isysroot",
                                                            "-ivfsoverlay",
                                                            "-Xclang",
                                                            "-Xlinker",
                                                            "-Xassembler",
                                                            "-Xpreprocessor",
                                                            "-Xanalyzer",
                                                            "-mllvm",
                                                            "-target",
                                                            "-arch",
                                                            "-rpath",
                                                            "-resource-dir",
                                                            "-working-directory",
                                                            "-serialize-diagnostics",
                                                            "--serialize-diagnostics",
                                                            "--param",
                                                            "--sysroot",
                                                            "--config"});
constexpr auto onlyPreprocess = std::to_array<std::string_view>({"-E", "--preprocess", "-M", "-MM"});
constexpr auto onlyCompile = std::to_array<std::string_view>(
    {"-c", "--compile", "-S", "--assemble", "-fsyntax-only", "--precompile", "--analyze", "-emit-ast"});
constexpr auto headerEndings = std::to_array<std::string_view>({".h", ".H", ".hh", ".hpp", ".hxx"});
constexpr auto sourceEndings = std::to_array<std::string_view>({".c", ".i", ".h"});

bool isOneOf(std::string_view text, std::span<const std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

void append(std::vector<std::string>& list, const std::vector<std::string>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// What the arguments ask for.
struct Request {
  std::vector<std::string> forClang, forPlugin;
  std::vector<std::string> sources; ///< The inputs that are C.
  std::string output, tuningFile;
  std::string preprocessOption;
  bool help = false, version = false, emits = false;
  bool hasLinkerInput = false, stopsBeforeProgram = false, isStatic = false, hasDefaultLibraries = true;
};

class Reader {
public:
  std::optional<Error> read(const std::string& argument) {
    const Result<std::vector<std::string>> words = expandArgument(argument);
    if (!words)
      return words.error();
    std::vector<std::string> kept;
    for (const std::string& word : *words)
      if (std::optional<std::string> forClang = readWord(word))
        kept.push_back(std::move(*forClang));
    // A response file stays one where it can, since its words may not fit on a command line. A pipe is empty by now.
    std::error_code ignored;
    if (argument.starts_with('@') && kept == *words && fs::is_regular_file(argument.substr(1), ignored))
      kept = {argument};
    append(request_.forClang, kept);
    return std::nullopt;
  }

  Result<Request> finish() {
    if (!pending_.empty())
      return Error{"argument to '" + pending_ + "' is missing"};
    return std::move(request_);
  }

private:
  /// Returns what Clang gets in the word's place.
  std::optional<std::string> readWord(const std::string& word) {
    if (!pending_.empty()) {
      readValue(std::exchange(pending_, {}), word);
    } else if (word == "-" || !word.starts_with('-')) {
      readInput(word);
    } else if (afterDashes_) {
      readInput(word);
      return "./" + word;
    } else if (readOwnOption(word)) {
      return std::nullopt;
    } else {
      readClangOption(word);
    }
    return word;
  }

  bool readOwnOption(const std::string& word) {
    if (word == "--") { // Our libraries must follow the inputs, and still be options.
      afterDashes_ = true;
    } else if (word == "--help") {
      request_.help = true;
    } else if (word == "-Rmdh") {
      request_.forPlugin.emplace_back("remarks");
    } else if (word == "--emit" || word.starts_with("--emit=")) {
      request_.forPlugin.push_back(word == "--emit" ? "emit=" : word.substr(2));
      request_.emits = true;
    } else if (word == "--tuning" || word.starts_with("--tuning=")) {
      request_.tuningFile = word == "--tuning" ? "" : word.substr(word.find('=') + 1);
      request_.forPlugin.push_back("tuning=" + request_.tuningFile);
    } else if (word == "--atf-directives" || word == "--tensor-cores" || word == "--allow-tf32" ||
               word.starts_with("--bundle-runtime=") || word.starts_with("--mlir-form=") ||
               word.starts_with("--kernel-opt=") || word.starts_with("--analysis-seconds=")) {
      request_.forPlugin.push_back(word.substr(2));
    } else {
      return false;
    }
    return true;
  }

  void readClangOption(const std::string& word) {
    if (isOneOf(word, takeValue))
      pending_ = word;
    else if (isOneOf(word, onlyPreprocess))
      request_.preprocessOption = word;
    else if (isOneOf(word, onlyCompile) || word == "-r")
      request_.stopsBeforeProgram = true;
    else if (word == "-static" || word == "--static" || word == "-static-pie")
      request_.isStatic = true;
    else if (word == "-nostdlib" || word == "-nodefaultlibs")
      request_.hasDefaultLibraries = false;
    else if (word == "--version")
      request_.version = true;
    else if (word.starts_with("--"))
      readValue(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
    else if (!word.starts_with("-object-file-name"))
      readValue(word.substr(0, 2), word.substr(2));
  }

  void readValue(const std::string& option, const std::string& value) {
    if (option == "-o" || option == "--output")
      request_.output = value;
    else if (option == "-x" || option == "--language")
      language_ = value == "none" ? "" : value;
    else if (option == "-l" || option == "-Xlinker" || (option == "-W" && value.starts_with("l,")))
      request_.hasLinkerInput = true;
  }

  void readInput(const std::string& word) {
    const std::string ending = fs::path(word).extension();
    if (language_.empty() ? !isOneOf(ending, headerEndings) : !language_.ends_with("-header"))
      request_.hasLinkerInput = true;
    if (language_.empty() ? isOneOf(ending, sourceEndings) || word == "-"
                          : language_ == "c" || language_ == "c-header" || language_ == "cpp-output")
      request_.sources.push_back(word);
  }

  Request request_;
  std::string pending_;  ///< The option whose value comes next.
  std::string language_; ///< From -x.
  bool afterDashes_ = false;
};

std::optional<Error> checkEmit(const Request& request) {
  if (!request.preprocessOption.empty())
    return Error{"'--emit' and '" + request.preprocessOption + "' ask for different outputs; remove one"};
  if (request.sources.empty())
    return Error{"'--emit' needs a C file"};
  if (!request.output.empty() && request.sources.size() > 1)
    return Error{"'--emit' with '-o' takes one C file; run mdhcc once for each"};
  std::error_code ignored;
  if (fs::equivalent(request.output, request.sources.front(), ignored))
    return Error{"the output '" + request.output + "' is the input file; choose another name"};
  return std::nullopt;
}

/// A program without a nest gains no dependency.
std::vector<std::string> linkArguments(const Request& request, const fs::path& libraries) {
  std::vector<std::string> arguments{"-Wl,--push-state,--as-needed"};
  if (!request.isStatic) { // The runtime loads its drivers with dlopen, so it is a shared library only.
    append(arguments, {"-L" + libraries.string(), "-lmdhrt"});
    if (libraries != "/usr/lib") // The loader looks there anyway.
      append(arguments, {"-Xlinker", "-rpath", "-Xlinker", libraries.string()});
  }
  if (request.hasDefaultLibraries)
    arguments.emplace_back("-lm");
  arguments.emplace_back("-Wl,--pop-state");
  return arguments;
}

std::vector<std::string> addedArguments(const Request& request, const fs::path& libraries) {
  std::vector<std::string> arguments{"--start-no-unused-arguments", "-fplugin=" + (libraries / "libmdh.so").string()};
  append(arguments, {"-idirafter", (libraries.parent_path() / "include").string()}); // For <mdh/cuda.h>.
  for (const std::string& option : request.forPlugin)
    arguments.push_back("-fplugin-arg-mdh-" + option);
  if (!request.tuningFile.empty()) // A build that reads -MD's output then compiles again after each tuning.
    append(arguments, {"-Xclang", "-fdepfile-entry=" + request.tuningFile});
  if (request.emits) {
    append(arguments, {"-fsyntax-only", "-Qunused-arguments"});
    if (!request.output.empty())
      arguments.push_back("-fplugin-arg-mdh-output=" + request.output);
  } else if (request.hasLinkerInput && !request.stopsBeforeProgram && request.preprocessOption.empty()) {
    append(arguments, linkArguments(request, libraries));
  }
  arguments.emplace_back("--end-no-unused-arguments");
  return arguments;
}

} // namespace

Result<Command> makeCommand(const std::vector<std::string>& arguments, const Installation& installation) {
  // As a launcher, mdhcc gets another compiler's name and options. That one links, and cannot read our bitcode.
  const bool isLauncher = arguments.size() >= 2 && arguments.front() == "--in-place-of";
  std::vector<std::string> own(arguments.begin() + (isLauncher ? 2 : 0), arguments.end());
  if (isLauncher)
    append(own,
           {"-fno-lto", "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Qunused-arguments"});
  Reader reader;
  for (const std::string& argument : own)
    if (const std::optional<Error> error = reader.read(argument))
      return *error;
  const Result<Request> request = reader.finish();
  if (!request)
    return request.error();
  if (request->emits && !request->help && !request->version)
    if (const std::optional<Error> error = checkEmit(*request))
      return *error;

  Command command{request->help, request->version, {installation.clang.string()}};
  append(command.clang, request->forClang);
  append(command.clang, addedArguments(*request, installation.libraries));
  return command;
}

} // namespace mdh::driver
