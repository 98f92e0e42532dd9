// How the library reports failure: an error that the caller can handle, or a message and an abort.
#pragma once

#include <string_view>

namespace jackdaw {

inline constexpr const char* tables_refused =
    "out of memory: the system refused memory for the heap's own tables";

// What jd_last_error gives this thread. Long messages are cut short.
void set_last_error(std::string_view message) noexcept;

// One line on standard error.
[[gnu::format(printf, 1, 2)]] void warn(const char* format, ...) noexcept;

// For a broken contract, after which the heap cannot be trusted.
[[noreturn, gnu::format(printf, 1, 2)]] void fatal(const char* format, ...) noexcept;

// For the library's own invariants, where that is cheap. The costly checks are the verifier's.
inline void check(bool holds, const char* invariant) noexcept {
  if (!holds) [[unlikely]]
    fatal("internal error: it should hold that %s", invariant);
}

}  // namespace jackdaw
