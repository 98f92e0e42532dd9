// A table of text, for the terminal, the docs and the HTML report.
#pragma once

#include <string>
#include <vector>

namespace jackdaw::bench {

struct Table {
  std::string title;
  std::vector<std::vector<std::string>> rows;  // the first is the header
};

// Markdown, with the columns lined up so that it reads as plain text too.
std::string to_markdown(const Table& table);

// Three significant digits, or the whole part if that is longer; never an exponent.
std::string format_number(double value);

}  // namespace jackdaw::bench
