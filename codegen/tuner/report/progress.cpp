#include "codegen/tuner/report/progress.h"

#include "codegen/tuner/process.h"
#include "codegen/tuner/report/overview.h"
#include "codegen/tuner/report/text.h"
#include "runtime/support.h"

#include <algorithm>
#include <cmath>
#include <sys/ioctl.h>
#include <unistd.h>

namespace mdh::tuner {
namespace {

constexpr const char* eraseLine = "\r\x1B[K";

bool canRewrite(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

/// Without the last column, since some terminals start a new line as soon as it is filled.
std::size_t roomOn(int terminal) {
  winsize size{};
  return (ioctl(terminal, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80) - 1;
}

std::string roughTimeOf(double seconds) {
  if (seconds < 120)
    return formatFixed(std::ceil(seconds), 0) + " s";
  return seconds < 7200 ? formatFixed(seconds / 60, 0) + " min" : formatNumber(seconds / 3600, 3) + " h";
}

} // namespace

Progress::Progress(int descriptor, bool isQuiet, double secondsBetweenLines)
    : descriptor_(descriptor), isQuiet_(isQuiet), isTerminal_(canRewrite(descriptor)),
      secondsBetweenLines_(secondsBetweenLines) {}

Progress::~Progress() { clear(); }

void Progress::update(const Summary& current, std::size_t position, std::size_t count, double secondsLeft) {
  if (isQuiet_)
    return;
  takeIn(current);
  const std::string place = '[' + std::to_string(position) + '/' + std::to_string(count) + "] ";
  const std::string name = nameOf(current.identity), figures = figuresOf(current, secondsLeft);
  if (isTerminal_) {
    // A long name gives way to the figures.
    constexpr std::size_t shortestName = 12;
    const std::size_t room = roomOn(descriptor_), taken = place.size() + figures.size();
    const std::string line = cutTo(place + cutTo(name, std::max(room, taken + shortestName) - taken) + figures, room);
    if (line != shown_)
      runtime::writeAll(descriptor_, eraseLine + line);
    shown_ = line;
  } else if (isPlainLineDue()) {
    runtime::writeAll(descriptor_, place + name + figures + '\n');
    tally_.lastLineTime = now();
    tally_.lastLineBest = tally_.best;
  }
}

void Progress::say(std::string_view line) {
  runtime::writeAll(descriptor_, (shown_.empty() ? "" : eraseLine) + printable(line) + '\n' + shown_);
}

void Progress::clear() {
  if (!shown_.empty())
    runtime::writeAll(descriptor_, eraseLine);
  shown_.clear();
}

void Progress::takeIn(const Summary& current) {
  if (tally_.key != current.identity.key || tally_.trials > current.trials.size())
    tally_ = {current.identity.key};
  for (const Trial& trial : std::span(current.trials).subspan(tally_.trials))
    if (trial.outcome == Outcome::Measured)
      tally_.best = std::min(trial.cost, tally_.best.value_or(trial.cost));
    else
      ++tally_.failures;
  tally_.trials = current.trials.size();
}

std::string Progress::figuresOf(const Summary& current, double secondsLeft) const {
  std::string text = ": " + countOf(tally_.trials, "trial");
  if (tally_.failures > 0)
    text += ", " + std::to_string(tally_.failures) + " failed";
  if (tally_.best)
    text += ", best " + formatCost(*tally_.best, current.identity.costIsSeconds);
  if (const auto ratio = speedUpOf(current.defaultCost, tally_.best))
    text += " (" + formatSpeedUp(*ratio) + ')';
  if (secondsLeft >= 0 && std::isfinite(secondsLeft))
    text += ", " + roughTimeOf(secondsLeft) + " left";
  return text;
}

bool Progress::isPlainLineDue() const {
  if (!tally_.lastLineTime || now() - *tally_.lastLineTime >= secondsBetweenLines_)
    return true;
  const std::optional<double> before = tally_.lastLineBest;
  return tally_.best && (!before || *tally_.best < *before - 0.05 * std::abs(*before));
}

} // namespace mdh::tuner
