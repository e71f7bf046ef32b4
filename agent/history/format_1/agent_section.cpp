#include <nlohmann/json.hpp>
#include <protozero/pbf_writer.hpp>

#include "agent/history/format_1/migrate.h"

namespace memscout::history::format_1 {

Result<std::string> migrate_agent(std::string_view text) {
  try {
    auto section = nlohmann::json::parse(text);
    if (section.at("version") != 1) return fail("its agent section is of version {}", section.at("version").dump());
    std::string bytes;
    protozero::pbf_writer out(bytes);
    out.add_double(1, section.at("detector_time"));
    out.add_double(2, section.at("wall_time"));
    for (auto& post_mortem : section.at("post_mortems")) {
      if (post_mortem.contains("verdict")) post_mortem["verdicts"]["memory"] = post_mortem.at("verdict");
      post_mortem["oom_killed"] = true;
      out.add_string(3, post_mortem.dump());
    }
    return bytes;
  } catch (const nlohmann::json::exception& error) {
    return fail("its agent section is malformed ({})", error.what());
  }
}

}  // namespace memscout::history::format_1
