// Any bytes give either a short, printable error that names the file, or a sound graph. The graph reads back
// the same from a clean edge list, and the way in which the file was saved changes nothing.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "bench/kernels/graph_file.hpp"
#include "tests/fuzz/require.hpp"

using namespace jackdaw::bench;

namespace {

std::optional<HostGraph> read(std::string_view text) {
  try {
    return parse_graph("file", text);
  } catch (const std::runtime_error& error) {
    const std::string_view message = error.what();
    require(message.starts_with("file:") && message.size() < 300, "an error is long, or names no file");
    require(std::ranges::all_of(message, [](char c) { return c >= ' ' && c <= '~'; }),
            "an error would put the file's bytes on a terminal");
    return std::nullopt;
  }
}

std::string as_saved_on_windows(std::string_view text) {
  std::string saved = text.starts_with("\uFEFF") ? "" : "\uFEFF";
  for (const char c : text) {
    if (c == '\n' && !saved.ends_with('\r')) saved += '\r';
    saved += c;
  }
  return saved + "\r\n";
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::optional<HostGraph> graph = read(text);
  require(read(as_saved_on_windows(text)) == graph, "line ends or a byte order mark change the result");
  if (!graph) return 0;

  require(graph->sources.size() == graph->targets.size() && graph->sources.size() <= size,
          "the edges do not match the file");
  require(graph->roots.size() == 1 && graph->roots[0] < graph->vertices, "the root is no vertex");
  std::string clean;
  for (size_t i = 0; i < graph->sources.size(); ++i) {
    clean += std::to_string(graph->sources[i]) + ' ' + std::to_string(graph->targets[i]) + '\n';
  }
  require(read(clean) == graph, "the graph does not read back");
  return 0;
}
