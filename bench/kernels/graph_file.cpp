// Both formats are a line per edge: two vertex numbers, then anything. Matrix Market puts a banner and a line
// of sizes first. SNAP puts comments first, or column names in the sets that it gives as CSV.
#include "bench/kernels/graph_file.hpp"

#include <fmt/format.h>
#include <jackdaw/gpu/simt/span.hpp>

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

// Shows a field in a message, with escapes for whatever a terminal would obey or a reader could not see.
std::string shown(std::string_view field) {
  constexpr size_t kLongest = 40;
  std::string text;
  for (const unsigned char c : field.substr(0, kLongest)) {
    text += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02X}", c);
  }
  return '\'' + text + '\'';
}

// The first three fields. A line has one kind of separator, so that "1,234 5" is refused and not misread.
std::array<std::string_view, 3> fields_of(std::string_view line) {
  const auto has = [&](char c) { return line.find(c) != std::string_view::npos; };
  const std::string_view separators = has('\t') ? "\t " : has(';') ? ";" : has(',') ? "," : " ";
  std::array<std::string_view, 3> fields;
  for (std::string_view& field : fields) {
    if (separators.ends_with(' ')) line = trim(line, separators);
    const size_t end = std::min(line.find_first_of(separators), line.size());
    field = trim(line.substr(0, end), " ");
    if (field.size() >= 2 && field.starts_with('"') && field.ends_with('"')) field = trim(field, "\" ");
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  return fields;
}

// These would pass for comments, and their edges would be lost.
bool is_spreadsheet_error(std::string_view field) {
  constexpr std::array errors = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!"};
  return std::ranges::find(errors, field) != errors.end();
}

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path), needs_banner_(lower_case(path).ends_with(".mtx")) {}

  HostGraph read(std::string_view text) {
    if (text.find('\0') != std::string_view::npos)
      fail("it is not plain text: unpack it, or save it as UTF-8");
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    while (!text.empty()) {
      const size_t end = std::min(text.find_first_of("\r\n"), text.size());
      ++line_number_;
      read_line(text.substr(0, end));
      text.remove_prefix(text.substr(end).starts_with("\r\n") ? end + 2 : std::min(end + 1, text.size()));
    }
    line_number_ = 0;
    if (sizes_ && entries_ != sizes_->entries) {
      fail(fmt::format("it declares {} entries and holds {}", sizes_->entries, entries_));
    }
    if (entries_ == 0) fail("it holds no edges");
    return build();
  }

 private:
  struct Sizes {
    uint64_t rows, columns, entries;
  };

  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error(line_number_ > 0 ? fmt::format("{}:{}: {}", path_, line_number_, cause)
                                              : fmt::format("{}: {}", path_, cause));
  }

  uint64_t number(std::string_view field) const {
    if (field.empty()) fail("a number is missing");
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(field.begin(), field.end(), value);
    if (error != std::errc() || end != field.end()) {
      fail(shown(field) + " is not a plain whole number below 2^64");
    }
    return value;
  }

  void read_line(std::string_view line) {
    const std::string_view content = trim(line, " \t,;\"");
    if (content.empty()) return;
    const auto [first, second, third] = fields_of(trim(line, " \t"));
    if ((content[0] == '#' || content[0] == '%') && !is_spreadsheet_error(first)) {
      if (entries_ == 0) read_comment(lower_case(trim(content, "#% \t")));
      return;
    }
    if (!matrix_market_ && needs_banner_) fail("the %%MatrixMarket banner is missing");
    if (matrix_market_ && !sizes_) {
      sizes_ = {number(first), number(second), number(third)};
      if (sizes_->rows != sizes_->columns)
        fail(fmt::format("a graph's matrix is square, and this one is {} by {}", sizes_->rows,
                         sizes_->columns));
      return;
    }
    const auto is_name = [](std::string_view field) {
      return !field.empty() && std::isalpha(static_cast<unsigned char>(field[0])) != 0;
    };
    if (!matrix_market_ && entries_ == 0 && is_name(first) && (second.empty() || is_name(second))) {
      const std::string name = lower_case(first);
      if (name == "to" || name == "target" || name == "dst")
        fail("the source must come first, then the target");
      return;
    }
    const uint64_t from = number(first);
    add_entry(from, number(second));
  }

  void read_comment(const std::string& comment) {
    if (comment.starts_with("matrixmarket")) {
      std::string banner, object, format, field, symmetry;
      std::istringstream(comment) >> banner >> object >> format >> field >> symmetry;
      if (symmetry.empty() || format != "coordinate") fail("a graph is a 'matrix coordinate FIELD SYMMETRY'");
      if (symmetry != "general" && symmetry != "symmetric" && symmetry != "skew-symmetric" &&
          symmetry != "hermitian") {
        fail("there is no symmetry " + shown(symmetry));
      }
      matrix_market_ = true;
      undirected_ = symmetry != "general";
    } else if (!matrix_market_ && comment.starts_with("undirected graph")) {
      undirected_ = true;
    }
  }

  void add_entry(uint64_t from, uint64_t to) {
    if (sizes_ && (from < 1 || from > sizes_->rows || to < 1 || to > sizes_->columns)) {
      fail(fmt::format("entry {} {} is outside a {} by {} matrix, which counts from 1", from, to,
                       sizes_->rows, sizes_->columns));
    }
    ++entries_;
    ends_.insert(ends_.end(), {from, to});
    if (undirected_ && from != to) ends_.insert(ends_.end(), {to, from});
    if (ends_.size() / 2 > gpu::max_items) fail("a graph has at most 2^31 - 2 edges");
  }

  HostGraph build() const {
    std::vector<uint64_t> names = ends_;
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    const auto vertex = [&](uint64_t name) { return std::ranges::lower_bound(names, name) - names.begin(); };
    HostGraph graph{path_, names.size()};
    for (size_t i = 0; i < ends_.size(); i += 2) graph.add_edge(vertex(ends_[i]), vertex(ends_[i + 1]));
    Words degrees(graph.vertices);
    for (const uint32_t source : graph.sources) ++degrees[source];
    graph.roots = {static_cast<uint32_t>(std::ranges::max_element(degrees) - degrees.begin())};
    return graph;
  }

  const std::string& path_;
  bool needs_banner_;
  size_t line_number_ = 0;
  bool matrix_market_ = false, undirected_ = false;
  std::optional<Sizes> sizes_;
  uint64_t entries_ = 0;
  std::vector<uint64_t> ends_;  // of each edge in turn
};

}  // namespace

HostGraph parse_graph(const std::string& path, std::string_view text) { return Reader(path).read(text); }

}  // namespace jackdaw::bench
