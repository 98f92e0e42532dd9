// Any bytes give either an error that names the file, or pauses in order, whatever the line ends.
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "bench/lab/result_file.hpp"
#include "tests/fuzz/require.hpp"

using namespace jackdaw::bench;

namespace {

std::optional<Result> read(const std::string& text) {
  try {
    return parse_result_or_log(text, "file");
  } catch (const std::runtime_error& error) {
    require(std::string_view(error.what()).starts_with("file"), "an error names no file");
    return std::nullopt;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  const std::optional<Result> result = read(text);
  if (!result || result->runs.empty() || !result->runs[0].got.contains("log") ||
      !result->command_line.empty())
    return 0;

  const Run& run = result->runs[0];
  for (size_t i = 0; i < run.pauses.size(); ++i)
    require(run.pauses[i].pause_ms >= 0 && (i == 0 || !(run.pauses[i].start_ms < run.pauses[i - 1].start_ms)),
            "the pauses are out of order, or one is negative");
  if (text.find('\r') != std::string::npos) return 0;
  std::string saved;
  for (const char c : text) saved += c == '\n' ? "\r\n" : std::string(1, c);
  const std::optional<Result> again = read(saved);
  require(again && again->runs[0].pauses.size() == run.pauses.size(), "line ends change the result");
  return 0;
}
