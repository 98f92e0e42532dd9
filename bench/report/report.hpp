// `jackdaw-bench report`, and what the measuring commands print and write when they finish.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

struct Outputs {
  std::vector<std::string> figures;  // to print: none means the headline figures, and "all" all
  bool explain = false;              // the pauses of every case, and not only of the user's own programs
  std::string json, html, csv, svg;  // files to write, where named
  std::string hgrm;                  // a folder

  // Throws unless each file can be written, and is neither an input nor another output.
  void check(std::vector<std::string> inputs) const;
};

struct ReportSettings {
  std::vector<std::string> inputs;   // results, logs, and folders of repeats
  bool pool = false;                 // all the inputs are repeats
  std::optional<double> fail_above;  // in percent
};

// Returns false if the gate fails.
bool report(const ReportSettings& settings, const Outputs& outputs);

// The gate within one result: its series kBaseline is BASE, and Jackdaw's first is NEW.
bool gate_against_baseline(const Result& result, double percent, const Outputs& outputs);

// Prints tables in Markdown, and writes the files.
void present(const std::vector<Result>& results, const Outputs& outputs);

}  // namespace jackdaw::bench
