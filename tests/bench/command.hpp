// Runs jackdaw-bench as users do.
#pragma once

#include <gmock/gmock.h>

#include "bench/lab/process.hpp"
#include "bench/lab/result_file.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/grid.hpp"

namespace jackdaw::bench {

inline std::string data_file(const std::string& name) { return Path(JACKDAW_TEST_DATA) / name; }

class BenchCommand : public testing::Test {
 protected:
  std::string path(const char* name) const { return folder_.path() / name; }

  // The output, or the failure with its exit status. No argument may hold a space.
  std::string run(const std::string& arguments) const {
    Command command = environment_;
    command.push_back(program_folder() / "jackdaw-bench");
    for (const std::string& word : split(arguments, ' ')) command.push_back(word);
    try {
      return execute(command).output;
    } catch (const std::runtime_error& failure) {
      return failure.what();
    }
  }

  Result measure(const std::string& arguments) const {
    EXPECT_THAT(run(arguments + " --json " + path("result")),
                testing::Not(testing::HasSubstr("exit status")));
    return parse_result_or_log(read_file(path("result")), "result");
  }

  // A copy in the test's own folder, whose path holds no space.
  std::string copy_of(const std::string& name) const {
    const Path copy = folder_.path() / Path(name).filename();
    copy_file(Path(data_file(name)), copy);
    return copy;
  }

  Command environment_{"env"};
  ScratchFolder folder_;
};

inline auto fails(const char* status, const std::string& cause) {
  return testing::AllOf(testing::HasSubstr(std::string("exit status ") + status), testing::HasSubstr(cause));
}

}  // namespace jackdaw::bench
