// Which sanitizer a test is built with. Under one, tests use smaller heaps and skip what it cannot run.
#pragma once

#include <string_view>

namespace jackdaw::test {

inline constexpr std::string_view sanitizers = JACKDAW_SANITIZE;
inline constexpr bool sanitized = !sanitizers.empty();
inline constexpr bool thread_sanitized = sanitizers.find("thread") != std::string_view::npos;

}  // namespace jackdaw::test
