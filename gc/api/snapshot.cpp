// jd_write_snapshot: the live objects in V8's .heapsnapshot format, which Chrome's DevTools opens.
//
// The file has one flat array of nodes and one of edges, grouped by the node that they leave. Node 0 stands
// for the roots. A node is named after its type, and an edge after its slot. DevTools reads the file as a
// stream, so the order of the members matters.
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "gc/api/entry.hpp"
#include "gc/heap/pause.hpp"
#include "gc/os/thread.hpp"
#include "gc/telemetry/output_file.hpp"

namespace jackdaw {
namespace {

constexpr const char* meta =
    R"({"node_fields":["type","name","id","self_size","edge_count","trace_node_id","detachedness"],)"
    R"("node_types":[["hidden","array","string","object","code","closure","regexp","number","native","synthetic",)"
    R"("concatenated string","sliced string","symbol","bigint"],"string","number","number","number","number","number"],)"
    R"("edge_fields":["type","name_or_index","to_node"],)"
    R"("edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"string_or_number","node"],)"
    R"("trace_function_info_fields":["function_id","name","script_name","script_id","line","column"],)"
    R"("trace_node_fields":["id","function_info_index","count","size","children"],)"
    R"("sample_fields":["timestamp_us","last_assigned_id"],)"
    R"("location_fields":["object_index","script_id","line","column"]})";

// Positions in the lists above.
constexpr size_t node_fields = 7;
constexpr int object_node = 3, synthetic_node = 9;
constexpr int element_edge = 1, internal_edge = 3, weak_edge = 6;

// The strings start with these, and go on with the name of each type.
enum : size_t { roots_name, key_name, value_name, first_type_name };
constexpr const char* fixed_strings = R"json("(roots)","key","value")json";

class HeapDump {
 public:
  HeapDump(jd_heap& heap, std::span<const Slots> roots) : heap_(heap), roots_(roots) {
    for_each_live_object(heap.space, [&](Word* object) { objects_.push_back(object); });
    std::ranges::sort(objects_);
  }

  void write(std::FILE* file) const {
    size_t edges = 0;
    for (size_t node = 0; node < node_count(); ++node) edges += edge_count(node);
    fmt::print(
        file,
        "{{\"snapshot\":{{\"meta\":{},\"node_count\":{},\"edge_count\":{},\"trace_function_count\":0}},\n",
        meta, node_count(), edges);
    write_nodes(file);
    write_edges(file);
    fmt::print(file,
               "\"trace_function_infos\":[],\n\"trace_tree\":[],\n\"samples\":[],\n\"locations\":[],\n");
    write_strings(file);
  }

 private:
  size_t node_count() const { return objects_.size() + 1; }

  // Calls `visit(type, name or index, target)` for each reference into the heap.
  template <class Visit>
  void for_each_edge(size_t node, Visit visit) const {
    const auto edge = [&](int type, size_t name, jd_value value) {
      if (Word* target = heap_.space.reservation.object_of(value)) visit(type, name, target);
    };
    size_t index = 0;
    if (node == 0) {
      for (const Slots range : roots_)
        for (const jd_value value : range) edge(element_edge, index++, value);
    } else if (Word* object = objects_[node - 1]; jd_header_type(*object) != JD_EPHEMERON_TYPE) {
      for (const jd_value& slot : heap_.space.reservation.traced_slots(object))
        edge(element_edge, &slot - (object + 1), slot);
      if (heap_.types.is(Types::weak_array, object))
        for (const jd_value value : WeakArray::of(object).entries()) edge(weak_edge, key_name, value);
    } else if (const Ephemeron& ephemeron = Ephemeron::of(object); !ephemeron.cleared) {
      edge(weak_edge, key_name, ephemeron.key);
      edge(ephemeron.value == ephemeron.key ? weak_edge : internal_edge, value_name, ephemeron.value);
    }
  }

  size_t edge_count(size_t node) const {
    size_t count = 0;
    for_each_edge(node, [&](int, size_t, Word*) { ++count; });
    return count;
  }

  // V8 gives its objects odd ids.
  void write_nodes(std::FILE* file) const {
    fmt::print(file, "\"nodes\":[{},{},1,0,{},0,0\n", synthetic_node, size_t{roots_name}, edge_count(0));
    for (size_t node = 1; node < node_count(); ++node) {
      const Word* object = objects_[node - 1];
      fmt::print(file, ",{},{},{},{},{},0,0\n", object_node, first_type_name + jd_header_type(*object),
                 2 * node + 1, object_words(object) * word_bytes, edge_count(node));
    }
    fmt::print(file, "],\n");
  }

  void write_edges(std::FILE* file) const {
    fmt::print(file, "\"edges\":[");
    const char* separator = "";
    for (size_t node = 0; node < node_count(); ++node) {
      for_each_edge(node, [&](int type, size_t name, Word* target) {
        const size_t to = std::ranges::lower_bound(objects_, target) - objects_.begin() + 1;
        fmt::print(file, "{}{},{},{}\n", std::exchange(separator, ","), type, name, to * node_fields);
      });
    }
    fmt::print(file, "],\n");
  }

  void write_strings(std::FILE* file) const {
    jd_type last = JD_NO_TYPE;
    for (const Word* object : objects_) last = std::max(last, jd_header_type(*object));
    fmt::print(file, "\"strings\":[{}", fixed_strings);
    for (jd_type type = JD_NO_TYPE; type <= last; ++type)
      fmt::print(file, ",\n{}", json_string(heap_.types.name_or_default(type)));
    fmt::print(file, "]}}\n");
  }

  jd_heap& heap_;
  std::span<const Slots> roots_;
  std::vector<Word*> objects_;  // by address; node N is entry N - 1
};

// No exception may pass through a pause, so a failure there waits until the pause is over.
void write_in_pause(MutatorState& mutator, std::FILE* file) {
  std::exception_ptr failure;
  const auto inspect = [&](std::span<const Slots> roots) {
    try {
      HeapDump(mutator.heap, roots).write(file);
    } catch (...) {
      failure = std::current_exception();
    }
  };
  walk(mutator, inspect);
  if (failure) std::rethrow_exception(failure);
}

void write_snapshot(MutatorState& mutator, const std::string& path) {
  const QuietWrites quiet;
  const auto close = [](std::FILE* file) { std::fclose(file); };
  try {
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "we"), close);
    if (file) write_in_pause(mutator, file.get());
    if (!file || std::fflush(file.get()) != 0) throw std::system_error(errno, std::generic_category());
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot write the snapshot '" + path + "'");
  }
}

}  // namespace
}  // namespace jackdaw

bool jd_write_snapshot(jd_mutator* mutator, const char* path) noexcept {
  jackdaw::MutatorState& state = jackdaw::enter(mutator, "jd_write_snapshot");
  return jackdaw::or_zero([&] {
    jackdaw::write_snapshot(state, path ? path : "");
    return true;
  });
}
