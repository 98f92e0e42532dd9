#include "gc/options/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <functional>
#include <jackdaw/heap.hpp>
#include <optional>
#include <vector>

#include "gc/base/words.hpp"

namespace jackdaw {
namespace {

using Text = std::string_view;

// How one option's value is read and written.
struct Syntax {
  std::string shape;
  std::string expected;
  std::function<bool(Options&, Text)> read;
  std::function<std::string(const Options&)> write;
};

struct Option {
  enum Source { anywhere, caller_only };
  Text name;
  Syntax syntax;
  Text help;
  Source source = anywhere;
};

Text trim(Text text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  return first == Text::npos ? Text() : text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

// A number that is not negative, and its unit in lower case.
struct Quantity {
  double amount = 0;
  std::string unit;
};

std::optional<Quantity> read_quantity(Text text) {
  Quantity quantity;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), quantity.amount);
  if (error != std::errc() || !(quantity.amount >= 0 && quantity.amount < 1e18)) return std::nullopt;
  for (const char c : trim(Text(rest, text.end())))
    quantity.unit += static_cast<char>(std::tolower(c & 0xff));
  return quantity;
}

std::string size_text(size_t bytes) {
  Text unit;
  for (const Text larger : {"k", "m", "g", "t"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{}{}", bytes, unit);
}

enum class Zero { is_a_value, means_auto };

Syntax size(size_t Options::* field, size_t least, Zero zero) {
  const auto read = [=](Options& options, Text text) {
    if (zero == Zero::means_auto && text == "auto") return (options.*field = 0) == 0;
    auto quantity = read_quantity(text);
    if (!quantity) return false;
    Text unit = quantity->unit;
    if (const size_t power = unit.empty() ? Text::npos : Text("kmgt").find(unit[0]); power != Text::npos) {
      quantity->amount *= static_cast<double>(KiB << 10 * power);
      unit.remove_prefix(unit.substr(1) == "ib" ? 2 : 1);
    }
    if (!unit.empty() && unit != "b") return false;
    if (quantity->amount < static_cast<double>(least) || quantity->amount > largest_max_heap) return false;
    options.*field = static_cast<size_t>(quantity->amount);
    return true;
  };
  return {"SIZE",
          fmt::format("a size from {} to {}, like 512m", size_text(least), size_text(largest_max_heap)), read,
          [=](const Options& options) {
            return zero == Zero::means_auto && !(options.*field) ? "auto" : size_text(options.*field);
          }};
}

Syntax duration(double Options::* field) {
  const auto read = [=](Options& options, Text text) {
    if (text == "none") return (options.*field = INFINITY) > 0;
    const auto quantity = read_quantity(text);
    if (!quantity || quantity->amount == 0) return false;
    for (const auto& [unit, ms] : {std::pair{"us", 1e-3}, {"ms", 1.0}, {"s", 1e3}})
      if (quantity->unit == unit) return (options.*field = quantity->amount * ms) > 0;
    return false;
  };
  return {"TIME|none", "a time above zero with its unit (us, ms or s), like 5ms, or none", read,
          [=](const Options& options) {
            return std::isinf(options.*field) ? "none" : fmt::format("{}ms", options.*field);
          }};
}

bool read_number(Text text, uint64_t& value) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  const auto [rest, error] = std::from_chars(text.begin() + (hex ? 2 : 0), text.end(), value, hex ? 16 : 10);
  return error == std::errc() && rest == text.end();
}

Syntax number(uint64_t Options::* field, uint64_t least, uint64_t most) {
  const auto read = [=](Options& options, Text text) {
    return read_number(text, options.*field) && options.*field >= least && options.*field <= most;
  };
  return {"N", fmt::format("a whole number from {} to {}", least, most), read,
          [=](const Options& options) { return std::to_string(options.*field); }};
}

Syntax mask(uint64_t Options::* field) {
  return {"BITS", "a 64-bit number, like 7 or 0xfff8", number(field, 0, UINT64_MAX).read,
          [=](const Options& options) { return fmt::format("{:#x}", options.*field); }};
}

Syntax tags(std::vector<uint64_t> Options::* field) {
  const auto read = [=](Options& options, Text text) {
    (options.*field).clear();
    for (size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
      end = std::min(text.find('+', start), text.size());
      if (!read_number(trim(text.substr(start, end - start)), (options.*field).emplace_back())) return false;
    }
    return true;
  };
  return {"BITS[+BITS]...", "a 64-bit number, like 1 or 0xfff8, or several, like 1+2+5", read,
          [=](const Options& options) { return fmt::format("{:#x}", fmt::join(options.*field, "+")); }};
}

// `names` are in the order of the enumerators.
template <class Enum>
Syntax choice(Enum Options::* field, const std::vector<Text>& names) {
  const auto read = [=](Options& options, Text text) {
    const auto found = std::ranges::find(names, text);
    if (found != names.end()) options.*field = static_cast<Enum>(found - names.begin());
    return found != names.end();
  };
  return {fmt::format("{}", fmt::join(names, "|")), fmt::format("one of {}", fmt::join(names, ", ")), read,
          [=](const Options& options) { return std::string(names[static_cast<size_t>(options.*field)]); }};
}

Syntax file(std::string Options::* field) {
  return {"FILE", "a file name",
          [=](Options& options, Text text) { return !(options.*field = text).empty(); },
          [=](const Options& options) { return options.*field; }};
}

const std::vector<Option>& table() {
  using O = Options;
  static const std::vector<Option> options = {
      {"max-heap", size(&O::max_heap, smallest_max_heap, Zero::means_auto),
       "memory for objects, with the copy reserve; by default it follows RAM and the cgroup limit"},
      {"min-heap", size(&O::min_heap, 0, Zero::is_a_value), "committed at creation and never returned"},
      {"nursery", size(&O::nursery, tuning::min_buffer_bytes, Zero::means_auto),
       "a fixed amount of allocation between minor collections"},
      {"pause-goal", duration(&O::pause_goal_ms),
       "bounds every pause that the program did not ask for; none gives the most throughput"},
      {"workers", number(&O::workers, 1, most_workers), "the most threads that take part in a pause"},
      {"wake", choice(&O::wake, {"lazy", "all"}), "whether small collections wake the workers"},
      {"steal", choice(&O::steal, {"best-of-many", "best-of-2"}), "how many queues a thief compares"},
      {"termination", choice(&O::termination, {"spinless", "spin"}),
       "whether idle workers copy and sleep, or spin"},
      {"chain-skip", choice(&O::chain_skip, {"off", "on"}), "whether long chains are split among workers"},
      {"forwarding", choice(&O::forwarding, {"owned", "cas"}),
       "whether a worker may own a region and skip atomics"},
      {"queue-size", number(&O::queue_size, 1, 1 << 20),
       "tasks in each shared queue; tiny values are for tests"},
      {"gpu", choice(&O::gpu, {"auto", "off", "on", "emulated", "auto-emulated"}),
       "where old objects are marked"},
      {"gpu-threshold", size(&O::gpu_threshold, 0, Zero::is_a_value),
       "gpu=auto leaves the device alone with less old data than this"},
      {"gpu-memory", size(&O::gpu_memory, 1, Zero::means_auto), "the most device memory to use"},
      {"gpu-fail", number(&O::gpu_fail, 0, UINT32_MAX), "make the Nth call to the device fail, for tests"},
      {"stress", number(&O::stress, 0, UINT64_MAX), "collect at every Nth allocation, and poison what moved"},
      {"verify", choice(&O::verify, {"off", "on"}), "check the API's use, and the heap around each pause"},
      {"seed", number(&O::seed, 0, UINT64_MAX), "for the collector's random choices"},
      {"log", file(&O::log), "write one JSON object per pause"},
      {"trace", file(&O::trace), "write a Chrome trace that Perfetto opens"},
      {"stacks", choice(&O::stacks, {"precise", "conservative"}),
       "whether attached threads' native stacks and registers are roots too"},
      {"align", choice(&O::align, {"8", "16"}), "every object starts at a multiple of this",
       Option::caller_only},
      {"ref-mask", mask(&O::ref_mask), "a word w is a reference when (w & ref-mask) is a ref-tag",
       Option::caller_only},
      {"ref-tag", tags(&O::ref_tags), "see ref-mask", Option::caller_only},
      {"address-mask", mask(&O::address_mask), "w refers to w & address-mask", Option::caller_only},
  };
  return options;
}

void read_options(Options& options, Text text, Option::Source source) {
  const Text where = source == Option::anywhere ? " in JACKDAW_GC" : "";
  while (!text.empty()) {
    const Text item = trim(text.substr(0, text.find(',')));
    text.remove_prefix(std::min(text.find(','), text.size() - 1) + 1);
    if (item.empty()) continue;

    const size_t equals = item.find('=');
    const Text name = trim(item.substr(0, equals)),
               value = equals == Text::npos ? "" : trim(item.substr(equals + 1));
    const auto option = std::ranges::find(table(), name, &Option::name);
    if (option == table().end()) throw Error(fmt::format("unknown heap option '{}'{}", name, where));
    if (option->source > source) throw Error(fmt::format("heap option '{}' cannot be set{}", name, where));
    if (!option->syntax.read(options, value))
      throw Error(
          fmt::format("heap option '{}'{} needs {}, not '{}'", name, where, option->syntax.expected, value));
  }
}

}  // namespace

Options Options::parse(Text variable, Text given) {
  Options options;
  read_options(options, variable, Option::anywhere);
  read_options(options, given, Option::caller_only);
  return options;
}

void Options::resolve(const Limits& found) {
  limits = found;
  if (workers == 0) workers = std::min(limits.cpus, most_workers);
  // The side tables add a tenth, and the process needs memory of its own. A heap reserves over twice its
  // size.
  if (max_heap == 0)
    max_heap = std::max({std::min({limits.ram_bytes / 2, limits.cgroup_bytes / 4 * 3,
                                   limits.address_bytes / 4, largest_max_heap}),
                         min_heap, smallest_max_heap});
  if (min_heap > max_heap)
    throw Error(fmt::format("heap option 'min-heap' ({}) is above 'max-heap' ({})", size_text(min_heap),
                            size_text(max_heap)));
  if (const size_t memory = limits.memory_bytes(); min_heap > memory)
    throw Error(
        fmt::format("heap option 'min-heap' ({}) is above the {}m of memory that this process may use",
                    size_text(min_heap), memory / MiB));
  max_heap = max_heap / region_bytes * region_bytes;
  min_heap = std::min(min_heap, max_heap);

  for (const uint64_t tag : ref_tags) {
    if (tag & ~ref_mask) throw Error("heap option 'ref-tag' has bits outside 'ref-mask'");
    if ((tag ^ ref_tags[0]) & ~low_tag_mask)
      throw Error("the tags of heap option 'ref-tag' may differ only in their low four bits");
  }
  const unsigned lowest_bit = pads_objects() ? 4 : 3;
  const uint64_t needed = (uint64_t{1} << 47) - (1 << lowest_bit);
  if ((address_bits() & needed) != needed)
    throw Error(fmt::format(
        "heap options 'ref-mask' and 'address-mask' must leave bits {} to 46 to the address", lowest_bit));
}

std::string Options::to_string() const {
  std::vector<std::string> items;
  for (const Option& option : table())
    if (const std::string value = option.syntax.write(*this); !value.empty())
      items.push_back(fmt::format("{}={}", option.name, value));
  return fmt::format("{}", fmt::join(items, ","));
}

std::string Options::help() {
  std::string text;
  for (const Option& option : table())
    text += fmt::format("  {:30} {}\n", fmt::format("{}={}", option.name, option.syntax.shape), option.help);
  return text;
}

}  // namespace jackdaw
