#include "agent/host/kubelet/checkpoint.h"

#include <gmock/gmock.h>

namespace memscout::host {
namespace {

constexpr std::string_view kMemoryState =
    R"({"policyName":"Static","machineState":{"2":{"numberOfAssignments":1,"memoryMap":{"memory":)"
    R"({"total":9007199254740993,"systemReserved":1,"allocatable":2,"reserved":3,"free":4}},"cells":[3,2]}},)"
    R"("entries":{"uid":{"app":[{"numaAffinity":[2,3],"type":"memory","size":5}]}},"checksum":1})";

std::string memory_state_with(std::string_view old_text, std::string_view new_text) {
  std::string text(kMemoryState);
  return text.replace(text.find(old_text), old_text.size(), new_text);
}

/// The format of 1.37: `inner` as a string, beside keys for older kubelets.
std::string wrapped_in_data(std::string_view inner) {
  std::string text = R"({"policyName":"outer","machineState":{},"defaultCpuSet":"","dataChecksum":1,"data":")";
  for (const char c : inner) text += c == '"' ? std::string("\\\"") : std::string(1, c);
  return text + "\"}";
}

TEST(KubeletCheckpoint, RefusesWhatNoKubeletWrites) {
  const auto members = [](int count, std::string_view value) {
    std::string text;
    for (int key = 100; key < 100 + count; ++key) text += fmt::format(R"("{}":{},)", key, value);
    return text;
  };
  std::string nodes = "[2";
  for (int node = 0; node < 64; ++node) nodes += ",3";
  const std::vector<std::pair<std::string, std::string>> rows{
      {std::string(16 * kMiB, '['), "it is over 4 MiB"},
      {std::string(kMiB, '['), "it has over 200000 values"},
      {wrapped_in_data(std::string(kMiB, '[')), "it has over 200000 values"},
      {memory_state_with(R"("2":{)", members(64, "{}") + R"("2":{)"), "machineState has over 64 entries"},
      {memory_state_with(R"("memory":)", members(16, "{}") + R"("memory":)"), "memoryMap has over 16 entries"},
      {memory_state_with("[2,3", nodes), "numaAffinity has over 64 entries"},
      {memory_state_with("uid", std::string(254, 'u')), "keys of at most 253 bytes"},
  };
  for (const auto& [text, words] : rows)
    EXPECT_THAT(parse_memory_checkpoint(text).error().message, ::testing::HasSubstr(words));
  const auto cpus =
      R"({"policyName":"static","defaultCpuSet":"","entries":{"uid":{)" + members(100, R"("0-16000")") + R"("a":""}}})";
  EXPECT_EQ(parse_cpu_checkpoint(cpus).error().message, "it lists over 1000000 CPUs");
}

TEST(KubeletCheckpoint, ReadsEachMemoryManagerFormat) {
  for (const auto& text : {std::string(kMemoryState), memory_state_with("\"cells\"", "\"nodes\""),
                           memory_state_with("\"checksum\"", R"("future":[{}],"data":"","checksum")"),
                           "\xef\xbb\xbf" + std::string(kMemoryState) + "\r\n", wrapped_in_data(kMemoryState)}) {
    const auto checkpoint = parse_memory_checkpoint(text);
    ASSERT_TRUE(checkpoint) << checkpoint.error().message;
    EXPECT_EQ(checkpoint->policy, "Static");
    EXPECT_EQ(checkpoint->nodes, (KubeletNodes{{2, {1, {2, 3}, {{"memory", {9007199254740993, 1, 2, 3, 4}}}}}}));
    const auto& block = checkpoint->containers.at("uid").at("app").at(0);
    EXPECT_EQ(std::tie(block.nodes, block.resource, block.size), std::tuple(std::vector{2, 3}, "memory", 5U));
  }
}

TEST(KubeletCheckpoint, ReadsPodLevelBlocks) {
  const auto checkpoint = parse_memory_checkpoint(memory_state_with(
      "\"checksum\":1",
      R"("podEntries":{"uid":{"memoryBlocks":[{"numaAffinity":[2],"type":"memory","size":8}]},"other":{}})"));
  EXPECT_EQ(checkpoint.value().pods.at("uid").at(0).size, 8);
}

TEST(KubeletCheckpoint, TheNonePolicyHasNoState) {
  for (const auto* text : {R"({"policyName":"None","machineState":{},"checksum":1})",
                           R"({"policyName":"None","machineState":null,"entries":null})"}) {
    EXPECT_TRUE(parse_memory_checkpoint(text).value().nodes.empty());
  }
  EXPECT_TRUE(parse_cpu_checkpoint(R"({"policyName":"none","defaultCpuSet":""})").value().shared_cpus.empty());
}

TEST(KubeletCheckpoint, ReadsEachCpuManagerFormat) {
  const std::string text =
      R"({"policyName":"static","defaultCpuSet":"0-1,511","entries":{"uid":{"app":"2,300"},"old-id":"7"},)"
      R"("podEntries":{"uid":{"cpuSet":"2,300"}}})";
  for (const auto& form : {text, wrapped_in_data(text)}) {
    const auto checkpoint = parse_cpu_checkpoint(form).value();
    EXPECT_EQ(checkpoint.shared_cpus, (std::vector{0, 1, 511}));
    EXPECT_EQ(checkpoint.containers, (PerContainer<std::vector<int>>{{"uid", {{"app", {2, 300}}}}}));
  }
  EXPECT_EQ(parse_cpu_checkpoint(R"({"policyName":"static","defaultCpuSet":"3-1"})").error().message,
            "defaultCpuSet should be a list of CPUs such as \"0-3,8\"");
}

TEST(KubeletCheckpoint, SaysWhatIsWrongAndWhere) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\n", "it is empty"},
      {"[]", "it is not a JSON object"},
      {"cat: no such file", "it is not valid JSON at byte 1"},
      {"\xff\xfe{", "it is UTF-16"},
      {"{}", "policyName is missing"},
      {memory_state_with("Static", "Dynamic"), "policyName should be None, Static or BestEffort"},
      {R"({"policyName":"Static"})", "machineState is missing"},
      {memory_state_with("\"2\"", "\"two\""), "machineState.two is not a NUMA node"},
      {memory_state_with("\"free\":4", "\"free\":-4"), "machineState.2.memoryMap.memory.free should be a whole number"},
      {memory_state_with("\"free\":4", "\"free\":1e999"), "a number that is too large"},
      {memory_state_with("\"reserved\":3,", ""), "machineState.2.memoryMap.memory.reserved is missing"},
      {memory_state_with("[2,3]", "[2,99999999999]"), "entries.uid.app[0].numaAffinity[1] should be a NUMA node"},
      {memory_state_with("[2,3]", "[]"), "numaAffinity should be one NUMA node or more"},
      {wrapped_in_data("{\"policy"), "in \"data\", it is cut short after 8 bytes"}};
  for (const auto& [text, message] : cases) {
    const auto checkpoint = parse_memory_checkpoint(text);
    ASSERT_FALSE(checkpoint) << text;
    EXPECT_THAT(checkpoint.error().message, ::testing::HasSubstr(message));
  }
}

TEST(KubeletCheckpoint, AFileCutAnywhereIsSaidToBeCut) {
  for (std::size_t length = 1; length < kMemoryState.size(); ++length) {
    const auto checkpoint = parse_memory_checkpoint(kMemoryState.substr(0, length));
    ASSERT_FALSE(checkpoint);
    EXPECT_EQ(checkpoint.error().message, fmt::format("it is cut short after {} bytes", length));
  }
}

}  // namespace
}  // namespace memscout::host
