#include "bench/lab/experiment.hpp"

#include <fmt/format.h>
#include <jackdaw/heap.hpp>

#include <algorithm>
#include <cstdio>
#include <set>

#include "bench/lab/machine.hpp"
#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

// A filter matches anywhere in the name, in either case, and a `$` in it stands for the name's end.
bool matches(const std::vector<std::string>& filters, const std::string& name) {
  const auto is_in_name = [&](const std::string& text) {
    return contains(lower_case(name) + '$', lower_case(text));
  };
  return filters.empty() || std::ranges::any_of(filters, is_in_name);
}

Command words_for(const std::vector<std::string>& peer_flags, const std::string& peer, bool dashed) {
  Command words;
  for (const std::string& given : peer_flags)
    if (const size_t colon = given.find(':'); matches({given.substr(0, colon)}, peer))
      append(words, split(given.substr(colon + 1), ' '));
  std::erase_if(words, [&](const std::string& word) { return word.starts_with('-') != dashed; });
  return words;
}

Run attempt(const Contender& contender) {
  try {
    const double hop_before_ns = measure_core_hop_ns();
    Run run = contender.run();
    if (!run.figures.contains("paused_ms") && !run.figures.contains("pause_ms")) return run;
    if (const double ns = std::max(hop_before_ns, measure_core_hop_ns()); ns > 0)
      run.figures["core_hop_ns"] = ns;
    return run;
  } catch (const std::exception& failure) {
    Run failed;
    failed.error = failure.what();
    return failed;
  }
}

}  // namespace

Command Build::command(const std::string& program) const {
  if (const Path own = support_folder(programs) / program; exists(own)) return {own};
  return on_its_library({support_folder() / program});
}

Command Build::on_its_library(const Command& command) const {
  if (!series.is_peer()) return command;
  const Path library = (programs / JACKDAW_BENCH_LIBRARY).replace_filename(JACKDAW_BENCH_SONAME);
  if (!exists(library))
    throw std::runtime_error("the baseline has no " JACKDAW_BENCH_SONAME
                             ", so a program built for this version cannot run on it");
  Command whole{"env", "LD_PRELOAD=" + canonical(library).string()};
  append(whole, command);
  return whole;
}

void Settings::complete() {
  if (!baseline.empty() && !exists(Path(baseline) / "bin" / JACKDAW_BENCH_LIBRARY))
    throw UsageError(fmt::format("--baseline: {} holds no install of Jackdaw with its programs", baseline));
  if (gc.empty()) gc.emplace_back();
  try {
    for (const std::string& options : gc) {
      if (std::ranges::count(gc, options) > 1)
        throw UsageError(fmt::format("--gc '{}' is given twice", options));
      const Heap trial(options);
    }
    if (workers == 0) workers = static_cast<int>(Heap().stats().workers);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

void Settings::check_peers(const std::vector<std::string>& jvms,
                           const std::vector<std::string>& others) const {
  std::vector<std::string> all = jvms;
  append(all, others);
  const auto require_peer = [&](const std::string& text, const std::string& given) {
    if (std::ranges::none_of(all, [&](const std::string& name) { return matches({text}, name); }))
      throw UsageError(fmt::format("{} names no peer. These cases have: {}", given,
                                   all.empty() ? "none" : join(all, ", ")));
  };
  for (const std::string& text : peer_filters) require_peer(text, "--peer " + text);
  for (const std::string& given : peer_flags) {
    if (!contains(given, ":") || given.starts_with('-'))
      throw UsageError("--peer-flags takes PEER:WORDS, as in G1:-XX:MaxGCPauseMillis=2");
    require_peer(given.substr(0, given.find(':')), "--peer-flags " + given);
  }
  for (const std::string& name : all) {
    const bool is_jvm = std::ranges::count(jvms, name) > 0;
    if (!is_jvm && !flags_for(name).empty())
      throw UsageError(fmt::format("--peer-flags: {} takes only variables, as NAME=VALUE", name));
    for (const std::string& word : variables_for(name))
      if (!contains(word, "="))
        throw UsageError(fmt::format("--peer-flags: '{}' is neither a flag nor NAME=VALUE", word));
  }
}

bool Settings::wants_case(const std::string& name) const {
  if (!matches(filters, name)) return false;
  if (list_case) list_case(name);
  return !list_case;
}

bool Settings::wants_peer(const std::string& name) const {
  return wants_peers() && matches(peer_filters, name);
}

std::vector<Build> Settings::builds() const {
  std::vector<Build> all;
  all.reserve(gc.size() + 1);
  for (const std::string& options : gc) all.push_back({own_series(options), options, program_folder()});
  if (!baseline.empty())
    all.push_back({{kBaseline, kBaseline, baseline}, "", absolute(Path(baseline)) / "bin"});
  return all;
}

Command Settings::flags_for(const std::string& peer) const { return words_for(peer_flags, peer, true); }

Command Settings::variables_for(const std::string& peer) const { return words_for(peer_flags, peer, false); }

Command Settings::start(const std::string& peer, const Command& command) const {
  Command whole = variables_for(peer);
  if (!whole.empty()) whole.insert(whole.begin(), "env");
  append(whole, command);
  return whole;
}

Series own_series(const std::string& gc) {
  const std::string family(kOwnFamily);
  return {gc.empty() ? family : family + ' ' + gc, family, jd_version()};
}

std::string join_options(const std::string& defaults, const std::string& overrides) {
  return defaults + (defaults.empty() || overrides.empty() ? "" : ",") + overrides;
}

std::string last_option(const std::string& options, const std::string& name) {
  std::string value;
  for (const std::string& option : split(options, ','))
    if (option.starts_with(name + '=')) value = option.substr(name.size() + 1);
  return value;
}

void interleave(Result& result, const std::string& group, const std::string& name,
                const std::vector<Contender>& contenders, int repeat) {
  interleave(result, {{group, name, contenders}}, repeat);
}

void interleave(Result& result, const std::vector<Case>& cases, int repeat) {
  std::set<const Contender*> failed;
  const Case* shown = nullptr;
  for (int round = 0; round < repeat; ++round) {
    for (const Case& one : cases) {
      if (shown != &one) fmt::print(stderr, "{}{} ", shown ? "\n" : "", one.name);
      shown = &one;
      for (size_t turn = 0; turn < one.contenders.size(); ++turn) {
        const Contender& next = one.contenders[(round + turn) % one.contenders.size()];
        if (failed.contains(&next)) continue;
        add_once(result.series, next.series);
        Run& run = result.runs.emplace_back(attempt(next));
        run.group = one.group;
        run.name = one.name;
        run.series = next.series.name;
        if (!run.error.empty()) failed.insert(&next);
        std::fputc(run.error.empty() ? '.' : 'x', stderr);
      }
    }
  }
  if (shown) std::fputc('\n', stderr);
}

void note(Result& result, const std::string& text) {
  if (std::ranges::count(result.notes, text) > 0) return;
  result.notes.push_back(text);
  fmt::print(stderr, "{}\n", text);
}

}  // namespace jackdaw::bench
