// `jackdaw-bench report`, and what the measuring commands print and write when they finish.
#pragma once

#include <string>
#include <vector>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

struct Outputs {
  std::vector<std::string> figures;  // to print: none means the headline figures, and "all" all
  std::string html, csv, svg;        // files to write, where named
};

// Reads results and pause logs, joins their pieces, and shows their notes.
std::vector<Result> read_results(const std::vector<std::string>& paths);

// Prints tables in Markdown, and writes the files.
void present(const std::vector<Result>& results, const Outputs& outputs);

}  // namespace jackdaw::bench
