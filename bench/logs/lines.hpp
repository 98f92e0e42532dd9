// What the readers of logs share: lines, and the numbers in them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "bench/logs/log.hpp"

namespace jackdaw::bench {

struct LogLine {
  std::string_view text;  // without the spaces at its ends
  size_t number;
  bool has_ending;
};

// Visits the lines that are not blank. An exception gets the path and the line's number in front.
void for_each_line(std::string_view text, const std::string& path,
                   const std::function<void(const LogLine&)>& visit);

// The text after `label`, or none.
std::string_view after(std::string_view text, std::string_view label);

// Takes a number, with a decimal point or comma, from the front of `text`, and then `unit`.
std::optional<double> take_number(std::string_view& text, std::string_view unit = "");

// For a log whose pauses never overlap, but whose clock is coarser than they are long.
void add_in_turn(Log& log, Pause pause);

void note_cut_off(Log& log, const std::string& path, const LogLine& line);

}  // namespace jackdaw::bench
