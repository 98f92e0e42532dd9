// The scheduler's choices. The first of each is the default, and the second is the baseline that it is
// measured against.
#pragma once

namespace jackdaw {

enum class WakePolicy { lazy, all };
enum class StealPolicy { best_of_many, best_of_2 };
enum class TerminationPolicy { spinless, spin };

}  // namespace jackdaw
