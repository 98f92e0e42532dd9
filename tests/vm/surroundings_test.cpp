// The command within limits on address space, memory and descriptors.
#include "tests/vm/command.hpp"
#include "vm/runtime/memory.hpp"

namespace {

class Limited : public Command {
 protected:
  // Prints the message of any error in the expression, and then shows that the VM still works.
  Result guarded(const std::string& limit, const std::string& expression) const {
    save("p.scm", "(guard (e (#t (display (error-object-message e)))) " + expression +
                      ") (display (> (expt 7 99) 0))");
    return shell("ulimit " + limit + " && jackdaw p.scm");
  }

  static auto RecoversFrom(const std::string& message) {
    return AllOf(Fails(0, ""),
                 testing::Field(&Result::out, AllOf(HasSubstr(message), testing::EndsWith("#t"))));
  }
};

constexpr const char* kSmallSpace = "-v 262144";
constexpr const char* kSmallMemory = "-m 262144";

TEST_F(Limited, ThreadsRunInLittleAddressSpace) {
  EXPECT_THAT(
      guarded(
          kSmallSpace,
          "(let ((lock (make-mutex))) (mutex-lock! lock)"
          "  (do ((i 0 (+ i 1))) ((= i 8)) (thread-start! (make-thread (lambda () (mutex-lock! lock))))))"),
      Prints("#t"));
}

TEST_F(Limited, ARefusedThreadIsAnError) {
  EXPECT_THAT(
      guarded(kSmallSpace, "(do () (#f) (thread-start! (make-thread (lambda () (thread-sleep! 1000)))))"),
      AllOf(Fails(0, ""), testing::Field(&Result::out, testing::ContainsRegex(
                                                           "(refused another thread|out of memory)#t"))));
}

TEST_F(Limited, EndlessRecursionIsAnError) {
  for (const char* limit : {kSmallSpace, kSmallMemory})
    EXPECT_THAT(guarded(limit, "(let deeper () (+ 1 (deeper)))"),
                RecoversFrom("out of memory, in a recursion"));
}

TEST_F(Limited, HugeArithmeticIsAnError) {
  EXPECT_THAT(guarded(kSmallSpace, "(let ((x (- (expt 2 130000000) 1))) (display (even? (* x (- x 2)))))"),
              RecoversFrom("out of memory"));
}

TEST_F(Limited, AnEndlessPortIsAnError) {
  for (const char* limit : {kSmallSpace, kSmallMemory})
    EXPECT_THAT(
        guarded(limit, "(do ((port (open-output-string))) (#f) (write-string (make-string 9999) port))"),
        RecoversFrom("out of memory"));
}

TEST_F(Limited, AnEndlessChainOfEphemeronsIsAnError) {
  EXPECT_THAT(guarded(kSmallSpace, "(let next ((chain '())) (next (make-ephemeron 'key chain)))"),
              RecoversFrom("out of memory"));
}

TEST_F(Limited, DeepCodeIsAnError) {
  EXPECT_THAT(
      guarded(kSmallSpace, "(eval (cons 'cond (make-list 90000 '((read) 1))) (environment '(scheme r5rs)))"),
      RecoversFrom("nested too deeply"));
}

TEST_F(Command, ReclaimsTheDescriptorsOfDeadPorts) {
  save("one.scm", "(include \"two.scm\")");
  save("two.scm", "2");
  save("p.scm", "(do ((i 0 (+ i 1))) ((= i 500)) (open-input-file \"p.scm\") (load \"one.scm\"))");
  EXPECT_THAT(shell("ulimit -n 40 && jackdaw p.scm"), Prints(""));
}

TEST_F(Command, FindsTheLeastLimitOfItsCgroups) {
  save("proc/self/cgroup", "4:cpu:/other\n0::/outer/inner\n");
  save("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  save("sys/fs/cgroup/outer/memory.max", "3000000\n");
  save("sys/fs/cgroup/memory.max", "4000000\n");
  EXPECT_EQ(jackdaw::vm::read_memory_limit(folder_), 3000000);
  save("proc/self/cgroup", "5:memory:/absent\n");
  save("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n");
  EXPECT_EQ(jackdaw::vm::read_memory_limit(folder_), 2000000);
}

}  // namespace
