# Most of the time of a build at -O1 goes to parsing the standard headers, so it does that once.
cmake_language(DEFER CALL target_precompile_headers jackdaw_parts PRIVATE
  <algorithm> <atomic> <cmath> <deque> <functional> <map> <memory> <mutex> <optional> <set> <span> <string> <vector>)
