#include "tests/emulator/settings.h"

#include <array>
#include <charconv>
#include <cstdlib>

namespace mdh::emulator {
namespace {

constexpr std::uint64_t mostDevices = 64;

constexpr std::array table{
    Option{"devices", "N", "how many devices, up to 64 (1)", &Settings::devices},
    Option{"memory", "BYTES", "the memory of each (8 GiB)", &Settings::memory},
    Option{"multiprocessors", "N", "how many each reports (8)", &Settings::multiprocessors},
    Option{"capability", "N", "the compute capability, without its dot (90)", &Settings::capability},
    Option{"max-pitch", "BYTES", "the largest pitch of a copy (2^31 - 1)", &Settings::maxPitch},
    Option{"max-grid", "N", "the most blocks along x (2^31 - 1)", &Settings::maxGrid},
    Option{"function-threads", "N", "the most threads per block that any kernel allows (1024)",
           &Settings::functionThreads},
    Option{"fail", "FUNCTION:CODE[:N[+]]", "FUNCTION returns CODE: always, the Nth time, or from the Nth time on"},
    Option{"lose-device-at", "N", "the Nth call that needs a context, and all later ones, fail",
           &Settings::loseDeviceAt},
    Option{"log", "FILE", "append a line for each call"},
};

bool parseNumber(std::string_view text, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

std::string_view takeField(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find(':'));
  text.remove_prefix(field.size() + (field.size() < text.size() ? 1 : 0));
  return field;
}

bool parseFailure(std::string_view text, Settings& settings) {
  settings.failingFunction = takeField(text);
  if (!parseNumber(takeField(text), settings.failureCode))
    return false;
  settings.failureLasts = text.ends_with('+');
  text.remove_suffix(settings.failureLasts ? 1 : 0);
  return text.empty() || parseNumber(text, settings.failingCall);
}

bool parse(const Option& option, std::string_view text, Settings& settings) {
  if (option.number != nullptr)
    return parseNumber(text, settings.*option.number) && settings.devices <= mostDevices;
  if (option.name == "fail")
    return parseFailure(text, settings);
  settings.log = text;
  return true;
}

} // namespace

std::string Option::variable() const {
  std::string text = "CUDA_EMULATOR_";
  for (char letter : name)
    text += letter == '-' ? '_' : static_cast<char>(letter - 'a' + 'A');
  return text;
}

std::span<const Option> options() { return table; }

std::optional<std::string> readSettings(Settings& settings) {
  for (const Option& option : table) {
    const char* text = std::getenv(option.variable().c_str());
    if (text != nullptr && *text != '\0' && !parse(option, text, settings))
      return "--" + std::string(option.name) + " (" + option.variable() + ") takes " + std::string(option.value) +
             ", not '" + text + "': " + std::string(option.meaning);
  }
  return std::nullopt;
}

} // namespace mdh::emulator
