// Running the `jackdaw` command as a user does.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

struct Result {
  int status;
  std::string out, err;
};

// Each test has a folder of its own, with a space in its name.
class Command : public testing::Test {
 protected:
  Command() {
    std::string pattern = testing::TempDir() + "jackdaw test XXXXXX";
    folder_ = mkdtemp(pattern.data());
  }
  ~Command() override { std::filesystem::remove_all(folder_); }

  void save(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name, std::ios::binary) << text;
  }

  std::string load(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(folder_ / name).rdbuf()).str();
  }

  Result shell(const std::string& line) const {
    const std::string script = "cd '" + folder_.string() + "' && PATH='" JACKDAW_BIN_FOLDER "':$PATH && (" +
                               line + ") >out 2>err </dev/null";
    const int status = std::system(script.c_str());
    return {WEXITSTATUS(status), load("out"), load("err")};
  }

  Result program(const std::string& text) const {
    save("p.scm", text);
    return shell("jackdaw p.scm");
  }

  std::filesystem::path folder_;
};

MATCHER_P(Prints, text, "") {
  *result_listener << arg.status << ", " << arg.out << arg.err;
  return arg.status == 0 && arg.out == text && arg.err.empty();
}

MATCHER_P2(Fails, status, message, "") {
  *result_listener << arg.status << ", " << arg.err;
  return arg.status == status && testing::Value(arg.err, message);
}
