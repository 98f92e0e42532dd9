#include "bench/logs/lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

constexpr double kClockSlackMs = 1000;  // for rounding, and for a wall clock that is being corrected

}  // namespace

void for_each_line(std::string_view text, const std::string& path,
                   const std::function<void(const LogLine&)>& visit) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const char ending = contains(text, "\n") ? '\n' : '\r';
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find(ending));
    const LogLine line{trim(whole, " \t\r"), number, whole.size() < text.size()};
    text.remove_prefix(whole.size() + line.has_ending);
    try {
      if (!line.text.empty()) visit(line);
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("{}, line {}: {}", path, number, error.what()));
    }
  }
}

std::string_view after(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  return at == std::string_view::npos ? "" : text.substr(at + label.size());
}

std::optional<double> take_number(std::string_view& text, std::string_view unit) {
  std::string digits(text.substr(0, text.find_first_not_of("0123456789.,")));
  std::ranges::replace(digits, ',', '.');
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const std::string_view rest = text.substr(end - digits.data());
  if (error != std::errc() || !rest.starts_with(unit)) return std::nullopt;
  text = rest.substr(unit.size());
  return number;
}

void add_in_turn(Log& log, Pause pause) {
  if (!log.pauses.empty()) {
    if (log.origin_ms && pause.end_ms() < log.pauses.back().start_ms - kClockSlackMs)
      throw std::runtime_error("the time goes back; give each run a log of its own");
    pause.start_ms = std::max(pause.start_ms, log.pauses.back().end_ms());
  }
  log.pauses.push_back(std::move(pause));
}

void note_cut_off(Log& log, const std::string& path, const LogLine& line) {
  log.notes.push_back(fmt::format("{} is cut off in line {}, and was read up to there.", path, line.number));
}

}  // namespace jackdaw::bench
