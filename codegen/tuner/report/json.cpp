// Trials as JSON: the log's records, and T4. They share a file because the JSON library is slow to compile.
#include "codegen/tuner/report/record.h"
#include "codegen/tuner/report/t4.h"
#include "codegen/tuner/report/text.h"

#include <charconv>
#include <ctime>
#include <nlohmann/json.hpp>

namespace mdh::tuner {
namespace {

using Json = nlohmann::ordered_json;
using Spelling = std::string (*)(std::string_view);

constexpr const char* versionName = "mdh-tune-log";
constexpr int version = 1;

std::string encode(std::string_view bytes) {
  std::string text(bytes);
  for (std::size_t at = 0; (at = text.find("\\x", at)) != std::string::npos; ++at)
    text.insert(at + 1, "x5C");
  return validUtf8(text);
}

std::string decode(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool isSpelled = text.size() >= 4 && text.starts_with("\\x") &&
                           std::from_chars(text.data() + 2, text.data() + 4, byte, 16).ptr == text.data() + 4;
    bytes += isSpelled ? static_cast<char>(byte) : text.front();
    text.remove_prefix(isSpelled ? 4 : 1);
  }
  return bytes;
}

Json jsonOf(const codegen::Configuration& configuration, Spelling spell) {
  Json json = Json::object();
  for (const auto& [name, value] : configuration) {
    const auto* number = std::get_if<std::int64_t>(&value);
    json[spell(name)] = number ? Json(*number) : Json(spell(std::get<std::string>(value)));
  }
  return json;
}

Json jsonOf(const Identity& identity, Spelling spell) {
  Json json;
  json["key"] = spell(identity.key);
  json["name"] = spell(identity.name);
  json["location"] = spell(identity.location);
  json["sizes"] = spell(identity.sizes);
  json["device"] = spell(identity.device);
  json["costIsSeconds"] = identity.costIsSeconds;
  return json;
}

/// A member of a record. Asking for the wrong type throws std::invalid_argument.
struct Field {
  const Json& json;
  std::string name;

  void require(bool holds, const std::string& expected) const {
    if (!holds)
      throw std::invalid_argument('"' + cutTo(printable(name), 60) + "\" must be " + expected);
  }
  const Json& object() const {
    require(json.is_object(), "an object");
    return json;
  }
  Field operator[](const char* member) const {
    if (!object().contains(member))
      throw std::invalid_argument('"' + std::string(member) + "\" is missing");
    return {json[member], member};
  }
  std::string text() const {
    require(json.is_string(), "a string");
    return decode(json.get_ref<const std::string&>());
  }
  bool truth() const {
    require(json.is_boolean(), "true or false");
    return json.get<bool>();
  }
  std::int64_t integer() const {
    require(json.is_number_integer() && !(json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX),
            "an integer of 64 bits");
    return json.get<std::int64_t>();
  }
  /// JSON has no infinity, which is written as null.
  double number() const {
    require(json.is_number() || json.is_null(), "a number");
    return json.is_null() ? std::numeric_limits<double>::infinity() : json.get<double>();
  }
};

Identity identityOf(const Field& subject) {
  return {subject["key"].text(),   subject["name"].text(),   subject["location"].text(),
          subject["sizes"].text(), subject["device"].text(), subject["costIsSeconds"].truth()};
}

Trial trialOf(const Field& record) {
  Trial trial;
  const Field configuration = record["configuration"], outcome = record["outcome"], samples = record["samples"];
  for (const auto& member : configuration.object().items()) {
    const Field value{member.value(), member.key()};
    trial.configuration[decode(member.key())] =
        value.json.is_string() ? codegen::Value(value.text()) : codegen::Value(value.integer());
  }
  const auto* const known = std::ranges::find(outcomeNames, outcome.text());
  outcome.require(known != outcomeNames.end(), "\"measured\" or a kind of failure");
  trial.outcome = static_cast<Outcome>(known - outcomeNames.begin());
  trial.problem = record["problem"].text();
  trial.cost = record["cost"].number();
  samples.require(samples.json.is_array(), "an array");
  for (const Json& sample : samples.json)
    trial.samples.push_back(Field{sample, "samples[]"}.number());
  trial.buildSeconds = record["buildSeconds"].number();
  trial.checkSeconds = record["checkSeconds"].number();
  trial.measureSeconds = record["measureSeconds"].number();
  trial.technique = record["technique"].text();
  trial.elapsedSeconds = record["elapsedSeconds"].number();
  trial.unixTime = record["unixTime"].integer();
  return trial;
}

/// The library copies values by recursion, so deep nesting would overflow the stack.
bool isShallow(int depth, Json::parse_event_t /*event*/, Json& /*value*/) { return depth < 8; }

const char* invalidityOf(Outcome outcome) {
  switch (outcome) {
  case Outcome::Measured:
    return "correct";
  case Outcome::Wrong:
    return "correctness";
  case Outcome::Crashed:
    return "runtime";
  case Outcome::TimedOut:
    return "timeout";
  case Outcome::NotBuilt:
    return "compile";
  case Outcome::DoesNotFit:
    return "constraints";
  }
  MDH_FAIL("unknown outcome");
}

std::string timestampOf(std::time_t time) {
  std::tm parts{};
  std::array<char, 64> text{};
  if (gmtime_r(&time, &parts) != nullptr)
    std::strftime(text.data(), text.size(), "%FT%TZ", &parts);
  return text.data();
}

Json t4ResultOf(const Identity& identity, const Trial& trial) {
  constexpr double milliseconds = 1e3;
  const bool isTime = identity.costIsSeconds, isMeasured = trial.outcome == Outcome::Measured;
  Json runtimes = Json::array();
  if (isTime) // The samples of another cost are not times.
    for (const double sample : trial.samples)
      runtimes.push_back(sample * milliseconds);
  Json measurement;
  measurement["name"] = isTime ? "time" : "cost";
  measurement["value"] =
      isMeasured ? Json(trial.cost * (isTime ? milliseconds : 1)) : Json(invalidityOf(trial.outcome));
  measurement["unit"] = isTime ? "ms" : "";

  Json result;
  result["subject"] = validUtf8(identity.key);
  result["timestamp"] = timestampOf(trial.unixTime);
  result["configuration"] = jsonOf(trial.configuration, validUtf8);
  result["times"]["compilation_time"] = trial.buildSeconds * milliseconds;
  result["times"]["validation"] = trial.checkSeconds * milliseconds;
  result["times"]["runtimes"] = runtimes;
  result["invalidity"] = invalidityOf(trial.outcome);
  result["correctness"] = isMeasured ? 1 : 0;
  result["objectives"].push_back(measurement["name"]);
  result["measurements"].push_back(measurement);
  result["technique"] = validUtf8(trial.technique);
  if (!isMeasured)
    result["problem"] = validUtf8(trial.problem);
  return result;
}

} // namespace

std::string lineOf(const LogRecord& record) {
  const Trial& trial = record.trial;
  Json json;
  json[versionName] = version;
  json["subject"] = jsonOf(record.identity, encode);
  json["outcome"] = outcomeNames[static_cast<std::size_t>(trial.outcome)];
  json["cost"] = trial.cost;
  json["problem"] = encode(trial.problem);
  json["configuration"] = jsonOf(trial.configuration, encode);
  json["technique"] = encode(trial.technique);
  json["samples"] = trial.samples;
  json["buildSeconds"] = trial.buildSeconds;
  json["checkSeconds"] = trial.checkSeconds;
  json["measureSeconds"] = trial.measureSeconds;
  json["elapsedSeconds"] = trial.elapsedSeconds;
  json["unixTime"] = trial.unixTime;
  return json.dump();
}

Result<LogRecord> parseRecord(std::string_view line) {
  const Json json = Json::parse(line, isShallow, /*allow_exceptions=*/false);
  if (!json.contains(versionName) && !line.starts_with("{\"" + std::string(versionName) + '"'))
    return Error{"this is not a line of mdh-tune's log; name another file for the log"};
  try {
    if (json.is_discarded())
      throw std::invalid_argument("it is not valid JSON");
    const Field record{json, "line"};
    const std::int64_t found = record[versionName].integer();
    if (found > version)
      return Error{"the log has version " + std::to_string(found) + ", and this mdh-tune knows only version " +
                   std::to_string(version) + "; use a newer mdh-tune, or name another file for the log"};
    record[versionName].require(found == version, std::to_string(version));
    return LogRecord{identityOf(record["subject"]), trialOf(record)};
  } catch (const std::invalid_argument& damage) {
    return Error{"this line of the log is damaged: " + std::string(damage.what()) + "; delete the line"};
  }
}

bool isTornRecord(std::string_view line) {
  const std::string opening = "{\"" + std::string(versionName) + "\":" + std::to_string(version) + ',';
  return !line.empty() && (opening.starts_with(line) || line.starts_with(opening)) && !Json::accept(line);
}

std::string t4Of(std::span<const Summary> summaries) {
  Json metadata;
  metadata["timeunit"] = "milliseconds";
  metadata["autotuner"] = "mdh-tune";
  metadata["subjects"] = Json::array();
  std::string results; // One on each line, which keeps a long file small and fit for grep.
  for (const Summary& summary : summaries) {
    metadata["subjects"].push_back(jsonOf(summary.identity, validUtf8));
    for (const Trial& trial : summary.trials)
      results += (results.empty() ? "\n    " : ",\n    ") + t4ResultOf(summary.identity, trial).dump();
  }
  return "{\n  \"schema_version\": \"1.0.0\",\n  \"metadata\": " + metadata.dump() + ",\n  \"results\": [" + results +
         "\n  ]\n}\n";
}

} // namespace mdh::tuner
