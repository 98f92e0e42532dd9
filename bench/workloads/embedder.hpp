// Measures a process that embeds the heap, from outside: by its pause log and what the system counts.
#pragma once

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {

inline constexpr const char* kEmbedderGroup = "Your program";

// The run's window is the whole process. Its own output may hold anything, so only that of a program which
// prints a transcript is read.
enum class Output { ignored, transcript };
Run time_process(const Command& command, const Settings& settings, Output output);

// The options reach the program through JACKDAW_GC.
Run time_embedder(const Command& command, const Settings& settings, const Build& build);

// `jackdaw-bench workloads -- COMMAND`.
void measure_embedder(const Settings& settings, const Command& command, Result& result);

}  // namespace jackdaw::bench
