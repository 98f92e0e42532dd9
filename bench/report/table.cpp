#include "bench/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

std::string escape_cell(const std::string& text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (c == '|') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

std::string to_markdown(const Table& table) {
  auto rows = table.rows;
  std::vector<size_t> widths(rows.front().size(), 3);
  for (auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = escape_cell(row[column]);
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::vector<bool> has_numbers(widths.size());
  for (size_t row = 1; row < rows.size(); ++row)
    for (size_t column = 1; column < widths.size(); ++column)
      if (std::isdigit(static_cast<unsigned char>(rows[row][column][0]))) has_numbers[column] = true;
  auto& rule = *rows.emplace(rows.begin() + 1);
  for (const size_t width : widths)
    rule.push_back(std::string(width - 1, '-') + (has_numbers[rule.size()] ? ':' : '-'));

  std::string text = escape_cell(table.title) + "\n\n";
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      text += fmt::format(fmt::runtime(has_numbers[column] ? "| {:>{}} " : "| {:<{}} "), row[column],
                          widths[column]);
    text += "|\n";
  }
  return text;
}

std::string printable(std::string_view text) {
  std::string shown = as_utf8(text);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  return shown;
}

std::string format_number(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value))));
  return fmt::format("{:.{}f}", value, std::clamp(2 - magnitude, 0, 9));
}

}  // namespace jackdaw::bench
