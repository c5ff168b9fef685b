// One line of the log: a JSON object that holds the format's version, the subject and one trial.
#pragma once

#include "codegen/tuner/trial.h"
#include "ir/support.h"

namespace mdh::tuner {

struct LogRecord {
  Identity identity;
  Trial trial;
};

/// Without a newline. In its strings `\xNN` stands for a byte, so that text which is not UTF-8 comes back as it was.
std::string lineOf(const LogRecord& record);
Result<LogRecord> parseRecord(std::string_view line);
/// Whether a writer that was killed could have left this: the beginning of a line, but not all of it.
bool isTornRecord(std::string_view line);

} // namespace mdh::tuner
