#include "codegen/tuner/report/table.h"

#include "codegen/tuner/report/overview.h"
#include "codegen/tuner/report/text.h"

#include <algorithm>

namespace mdh::tuner {
namespace {

constexpr std::size_t pageWidth = 120, gap = 2;

std::size_t roomFor(const Column& column) {
  std::size_t width = widthOf(column.heading);
  for (const std::string& cell : column.cells)
    width = std::max(width, widthOf(cell));
  return width;
}

/// Removes columns until the rest fit, and returns them.
std::vector<Column> makeRoom(std::vector<Column>& columns) {
  std::size_t width = 0;
  for (const Column& column : columns)
    width += roomFor(column) + gap;
  std::vector<Column> removed;
  while (width > pageWidth + gap) {
    const auto next = std::ranges::max_element(columns, {}, &Column::rank);
    if (next->rank == 0)
      break;
    width -= roomFor(*next) + gap;
    removed.insert(removed.begin(), std::move(*next));
    columns.erase(next);
  }
  return removed;
}

/// The headings, and then a line for each subject.
std::vector<std::string> alignedLines(std::span<const Column> columns) {
  std::vector<std::string> lines(1 + columns.front().cells.size());
  for (const Column& column : columns) {
    const std::size_t width = roomFor(column);
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string& cell = line == 0 ? column.heading : column.cells[line - 1];
      const std::string padding(width - widthOf(cell), ' ');
      lines[line] += (column.isNumber ? padding + cell : cell + padding) + std::string(gap, ' ');
    }
  }
  for (std::string& line : lines)
    line.erase(line.find_last_not_of(' ') + 1);
  return lines;
}

/// Indented lines, which break only between the pieces.
std::string wrapped(std::span<const std::string> pieces) {
  std::string text, line;
  for (const std::string& piece : pieces) {
    if (!line.empty() && widthOf(line) + 1 + widthOf(piece) > pageWidth) {
      text += line + '\n';
      line.clear();
    }
    line += (line.empty() ? "  " : " ") + piece;
  }
  return line.empty() ? text : text + line + '\n';
}

std::string notesOf(std::span<const Column> removed, std::size_t row) {
  std::vector<std::string> notes;
  for (const Column& column : removed) {
    if (column.cells[row].empty())
      continue;
    if (!notes.empty())
      notes.back() += ';';
    notes.push_back(column.heading + ": " + column.cells[row]);
  }
  return wrapped(notes);
}

std::string winnerOf(const Summary& summary, bool namesDevice) {
  const Identity& identity = summary.identity;
  std::string details;
  for (const std::string& detail : {identity.location, identity.sizes, namesDevice ? identity.device : ""})
    if (!detail.empty())
      details += (details.empty() ? " (" : ", ") + printable(detail);
  return "Best for " + nameOf(identity) + details + (details.empty() ? ":\n" : "):\n") +
         wrapped(settingsOf(*summary.winner));
}

} // namespace

std::string tableOf(std::span<const Summary> summaries) {
  if (summaries.empty())
    return {};
  Overview overview = overviewOf(summaries, Failures::ByKind);
  const std::vector<Column> removed = makeRoom(overview.columns);
  const std::vector<std::string> lines = alignedLines(overview.columns);
  std::string text = (overview.device.empty() ? "" : "Device: " + overview.device + '\n') + lines.front() + '\n';
  for (std::size_t row = 0; row < summaries.size(); ++row)
    text += lines[row + 1] + '\n' + notesOf(removed, row);
  for (const Summary& summary : summaries)
    if (summary.winner)
      text += '\n' + winnerOf(summary, overview.device.empty());
  if (overview.speedUp)
    text += "\nExpected speed-up of the time in nests: " + formatSpeedUp(*overview.speedUp) + '\n';
  return text;
}

} // namespace mdh::tuner
