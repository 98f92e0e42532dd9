// Why collections start and what stage they are at, with the names that logs show.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace jackdaw {

enum class Cause : uint8_t {
  none,
  allocation,
  requested,
  external,
  stress,
  shrink,
  walk,
  cycle,
  fragmentation,
  nepotism
};

constexpr const char* name_of(Cause cause) {
  return std::array{
      "",       "allocation", "explicit", "external",      "stress",
      "shrink", "walk",       "cycle",    "fragmentation", "nepotism"}[static_cast<size_t>(cause)];
}

// heap/cycle.hpp says what happens in each.
enum class CyclePhase : uint8_t { idle, preparing, marking, clearing, reviving, sweeping, evacuating };

constexpr const char* name_of(CyclePhase phase) {
  return std::array{
      "idle", "preparing", "marking", "clearing", "reviving", "sweeping", "evacuating"}[static_cast<size_t>(
      phase)];
}

// The parts of a pause. Only a device sends and fetches.
enum class PausePhase : uint8_t {
  safepoint,
  roots,
  copy,
  chains,
  weak,
  undo,
  tenure,
  sweep,
  cycle,
  mark,
  walk,
  plan,
  compact,
  verify,
  send,
  fetch
};

constexpr const char* name_of(PausePhase phase) {
  return std::array{
      "safepoint", "roots", "copy", "chains", "weak",    "undo",   "tenure", "sweep",
      "cycle",     "mark",  "walk", "plan",   "compact", "verify", "send",   "fetch"}[static_cast<size_t>(
      phase)];
}

// What a minor collection did with the nursery.
enum class MinorOutcome : uint8_t {
  copied,
  undone,  // the copy was abandoned, and the nursery tenured
  tenured  // without a try
};

// Which survivors a minor collection makes old.
enum class Promotion : uint8_t {
  by_age_alone,  // those that have survived before
  by_age,        // and those that an old object refers to
  nearly_all,    // all but those that a native stack holds in place
  all
};

}  // namespace jackdaw
