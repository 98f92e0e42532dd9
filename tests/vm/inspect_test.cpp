// Profiles, snapshots and `time`, on programs with a planted hot procedure and a planted leak.
#include <map>
#include <nlohmann/json.hpp>

#include "tests/vm/command.hpp"

namespace {

using nlohmann::json;
using testing::ContainsRegex;

constexpr const char* kLeaky =
    R"((define-record-type session (make-session |the "name"| buffer) #f (|the "name"|) (buffer))
(define sessions '())
(define (churn) (make-vector 100 0))
(define (remember! i)
  (set! sessions (cons (make-session "a\nb" (make-bytevector 200)) sessions)))
(do ((i 0 (+ i 1))) ((= i 20000)) (churn) (churn) (remember! i))
)";

// The hot procedure runs until it has been sampled often enough, however long that takes.
TEST_F(Command, ATimeProfileFindsTheHotProcedure) {
  save("p.scm",
       "(define (samples) (cdr (assq 'profile-samples (gc-stats))))\n"
       "(define (hot end)\n"
       "  (do () ((>= (cdr (assq 'profile-samples (gc-stats))) end)) (do ((i 0 (+ i 1))) ((= i 9999)))))\n"
       "(define run #f) (set! run hot) (run (+ (samples) 20))");
  EXPECT_THAT(
      shell("jackdaw --profile p.cpuprofile p.scm"),
      Fails(0, AllOf(HasSubstr("in the collector\n"), HasSubstr("%  hot at p.scm:2, most at line 3\n"))));
  const json profile = json::parse(load("p.cpuprofile"));
  EXPECT_EQ(profile["samples"].size(), profile["timeDeltas"].size());
  std::map<std::string, json> nodes;
  for (const json& node : profile["nodes"]) nodes[node["callFrame"]["functionName"]] = node;
  EXPECT_EQ(nodes["hot"]["callFrame"]["lineNumber"], 1);
  EXPECT_EQ(nodes["hot"]["positionTicks"][0]["line"], 3);
  EXPECT_THAT(nodes["the top level"]["children"], testing::Contains(nodes["hot"]["id"]));
}

TEST_F(Command, AProfileIsWrittenWhenASignalEndsTheProgram) {
  save("p.scm", "(display \"ready\\n\") (flush-output-port) (let spin () (spin))");
  EXPECT_EQ(
      shell("mkfifo said; jackdaw --profile p.json p.scm >said & read -r a <said; kill $!; wait $!").status,
      143);
  EXPECT_TRUE(json::parse(load("p.json")).contains("nodes"));
  EXPECT_THAT(shell("jackdaw --profile no/p.json p.scm"), Fails(2, HasSubstr("cannot write no/p.json")));
}

// The samples are seeded, and those options make each collection come at the same place.
TEST_F(Command, AnAllocationProfileFindsTheLeak) {
  save("p.scm", kLeaky);
  EXPECT_THAT(shell("jackdaw --gc nursery=4m,pause-goal=none --profile-allocation p.heapprofile p.scm"),
              Fails(0, AllOf(ContainsRegex("allocate most\n[ 0-9.]* 0.0  churn at p.scm:3\n"),
                             ContainsRegex("keep most\n[ 0-9.]* [3-6].[0-9]  remember! at p.scm:5\n"))));
  EXPECT_EQ(json::parse(load("p.heapprofile"))["head"]["children"].empty(), false);
}

TEST_F(Command, ASnapshotNamesVariablesRecordsFieldsAndProcedures) {
  ASSERT_THAT(program(std::string(kLeaky) +
                      "(set! sessions (cons churn (take sessions 1))) (write-heap-snapshot \"s\")"),
              Prints(""));
  const json snapshot = json::parse(load("s"));
  const std::vector<size_t> nodes = snapshot["nodes"], edges = snapshot["edges"];
  const std::vector<std::string> strings = snapshot["strings"];
  ASSERT_EQ(nodes.size(), 5 * snapshot["snapshot"]["node_count"].get<size_t>());
  ASSERT_EQ(edges.size(), 3 * snapshot["snapshot"]["edge_count"].get<size_t>());
  const auto name_at = [&](const std::vector<std::string>& path) {
    size_t node = 0;
    for (const std::string& step : path) {
      size_t edge = 0;
      for (size_t before = 0; before < node; before += 5) edge += 3 * nodes[before + 4];
      const size_t end = edge + 3 * nodes[node + 4];
      while (edge < end && (edges[edge] != 2 || strings[edges[edge + 1]] != step)) edge += 3;
      if (edge == end) return "no " + step;
      node = edges[edge + 2];
    }
    return strings[nodes[node + 1]];
  };
  EXPECT_EQ(name_at({"sessions", "value", "car"}), "churn");
  EXPECT_EQ(name_at({"sessions", "value", "cdr", "car"}), "session");
  EXPECT_EQ(name_at({"sessions", "value", "cdr", "car", "the \"name\""}), "a\nb");
}

TEST_F(Command, ASnapshotMayBeTakenUnderTheAllocationProfiler) {
  save("p.scm", std::string(kLeaky) + "(write-heap-snapshot \"s\") (heap-census)");
  EXPECT_EQ(shell("jackdaw --gc verify=on --profile-allocation p.heapprofile p.scm").status, 0);
  EXPECT_THAT(load("s"), HasSubstr("session"));
}

TEST_F(Command, TimeReportsAllocationAndPauses) {
  const Result result = program("(collect) (display (time (begin (make-bytevector 3145728) (collect) 5)))");
  EXPECT_EQ(result.out, "5");
  EXPECT_THAT(result, Fails(0, ContainsRegex(" s, 3.[0-9]* MiB allocated, .* 1 full collection")));
}

}  // namespace
