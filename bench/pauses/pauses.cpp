#include "bench/pauses/pauses.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "bench/lab/figures.hpp"
#include "bench/pauses/bounds.hpp"
#include "bench/pauses/empty.hpp"
#include "bench/peers/hotspot.hpp"

namespace jackdaw::bench {
namespace {

struct Collection {
  const char* name;
  std::string_view kind;
  int age;  // the minor collections that the shape has survived
};

constexpr std::array kCollections{Collection{"minor", "minor", 0}, Collection{"full", "full", 0},
                                  Collection{"aged", "full", 2}};

Run time_hotspot_pause(const HotSpot& hotspot, const HotSpot::Collector& collector, size_t heap_mib,
                       const Command& arguments, std::string_view kind) {
  const Command flags{fmt::format("-Xmn{}m", heap_mib / 2), "-XX:SurvivorRatio=2",
                      "-XX:-UseAdaptiveSizePolicy"};
  Run run = hotspot.run(collector, heap_mib, flags, arguments);
  if (run.pauses.size() != 1 || run.pauses[0].kind != kind)
    throw std::runtime_error("the JVM ran another collection than the one asked for");
  std::erase_if(run.figures, [](const auto& figure) {
    return figure.first == "total_ms" || figure.first == "peak_rss_mib";
  });
  run.figures["pause_ms"] = run.pauses[0].pause_ms;
  run.figures["heap_mib"] = heap_mib;
  add_walks(run, run.figures.at("walk_before_ms"), run.figures.at("walk_ms"));
  return run;
}

class PauseExperiment {
 public:
  PauseExperiment(const Settings& settings, NodeId nodes, Result& result)
      : settings_(settings),
        nodes_(nodes),
        result_(result),
        hotspot_(settings, HotSpot::Collectors::stop_the_world, "Shapes", result) {}

  void measure(const std::string& title, std::span<const Shape> shapes) {
    for (const Shape& shape : shapes) {
      std::optional<Subject> subject;
      for (const Collection& collection : kCollections) {
        const std::string name = fmt::format("{}/{}", collection.name, shape.name);
        if (!settings_.wants_case(name)) continue;
        if (!subject) prepare(subject.emplace(shape, nodes_));
        interleave(result_,
                   fmt::format("{} of {} nodes{}", title, nodes_, collection.age > 0 ? ", aged" : ""), name,
                   contenders(*subject, collection), settings_.repeat);
      }
    }
  }

 private:
  void prepare(const Subject& subject) const {
    if (hotspot_.collectors().empty()) return;
    subject.warm_up.save(warm_up_file());
    subject.blueprint.save(blueprint_file());
  }

  std::vector<Contender> contenders(const Subject& subject, const Collection& collection) const {
    const std::string kind(collection.kind);
    std::vector<Contender> all;
    all.reserve(settings_.gc.size() + hotspot_.collectors().size());
    for (const std::string& gc : settings_.gc)
      all.push_back(
          subject.contender(kind == "minor" ? JD_MINOR : JD_FULL, settings_.workers, gc, collection.age));
    for (const HotSpot::Collector& collector : hotspot_.collectors()) {
      all.push_back({collector.series, [=, this, &subject] {
                       return time_hotspot_pause(
                           hotspot_, collector, subject.heap_mib,
                           {kind, std::to_string(collection.age), warm_up_file(), blueprint_file()}, kind);
                     }});
    }
    return all;
  }

  std::string warm_up_file() const { return scratch_.path() / "warm-up"; }
  std::string blueprint_file() const { return scratch_.path() / "blueprint"; }

  const Settings& settings_;
  NodeId nodes_;
  Result& result_;
  HotSpot hotspot_;
  ScratchFolder scratch_;
};

}  // namespace

void measure_pauses(const Settings& settings, const ShapeSettings& shapes, Result& result) {
  settings.check_peers(HotSpot::names(HotSpot::Collectors::stop_the_world));
  if (shapes.shapes == "empty") return measure_empty_pauses(settings, shapes.nodes, result);
  if (shapes.shapes == "bounds") return measure_bounds(settings, shapes.nodes, result);
  require_memory_for(shapes.nodes);
  if (shapes.nodes < kDefaultNodes / 4 && settings.wants_peers()) note(result, kShrunken);
  PauseExperiment experiment(settings, shapes.nodes, result);
  if (shapes.shapes != "other") experiment.measure("Standard shapes", standard_shapes());
  if (shapes.shapes != "standard") experiment.measure("Other shapes", other_shapes());
}

}  // namespace jackdaw::bench
