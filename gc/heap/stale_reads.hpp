// `verify=on`: explains the crash of a program that has read a pointer out of a moved or dead object.
//
// Such memory is poisoned, so the poison is in a register when the program faults. A handler for the fault
// looks for it, says so, and lets it take its course. It is there only while a verified heap exists,
// and only if the program has no handler of its own.
#pragma once

namespace jackdaw {

class StaleReadNotice {
 public:
  StaleReadNotice();
  StaleReadNotice(const StaleReadNotice&) = delete;
  StaleReadNotice& operator=(const StaleReadNotice&) = delete;
  ~StaleReadNotice();
};

}  // namespace jackdaw
