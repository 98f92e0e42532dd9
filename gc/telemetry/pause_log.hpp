// `log=FILE`: one JSON object per pause, one per line.
#pragma once

#include "gc/telemetry/output_file.hpp"
#include "gc/telemetry/pause_record.hpp"

namespace jackdaw {

std::string to_json(const PauseRecord& pause);

class PauseLog {
 public:
  // Fields may be added under one schema number. Removing one or changing its meaning needs a new number.
  static constexpr int schema = 1;

  explicit PauseLog(const std::string& path) : file_("log", path) {}
  void write(const PauseRecord& pause);

  // In a forked child, whose lines would be taken for the parent's.
  void abandon() { file_.close(); }

 private:
  OutputFile file_;
};

}  // namespace jackdaw
