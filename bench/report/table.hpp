// A table of text, for the terminal, the docs and the HTML report.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace jackdaw::bench {

enum class Mark { win, loss };

struct Table {
  std::string title;
  std::vector<std::vector<std::string>> rows;            // the first is the header
  std::map<std::pair<size_t, size_t>, Mark> marks = {};  // by row and column
};

// Markdown, with the columns lined up so that it reads as plain text too.
std::string to_markdown(const Table& table);

// In UTF-8, with a space for each control character.
std::string printable(std::string_view text);

// Three significant digits, or the whole part if that is longer; never an exponent.
std::string format_number(double value);

}  // namespace jackdaw::bench
