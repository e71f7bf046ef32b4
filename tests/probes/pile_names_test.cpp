#include "agent/probes/pile_names.h"

#include <gtest/gtest.h>
#include <netinet/in.h>

namespace memscout::probes {

TEST(PileNames, APathIsPutTogetherFromItsInnermostStepAndStaysText) {
  const pile_count folder{.names_bytes = 9, .whole = 1, .names = "a\x1b[b\0var\0"};
  EXPECT_EQ(name_of_pile({.dentry = 1, .kind = PILE_FILE, .level = 1}, folder).path, "/var/a\\x1b[b/*");
  const pile_count deep{.names_bytes = 4, .whole = 0, .names = "z\0y"};
  EXPECT_EQ(name_of_pile({.dentry = 1, .kind = PILE_DELETED_FILE}, deep).path, ".../y/z");
}

TEST(PileNames, AnAcceptedSocketGoesByItsOwnPortAndAnyOtherByItsPeers) {
  pile_key key{.family = AF_INET, .protocol = IPPROTO_TCP, .port = 5432, .state = 1, .kind = PILE_SOCKET};
  EXPECT_EQ(name_of_pile(key, {}),
            (PileName{.kind = PileKind::socket, .type = "TCP", .state = "ESTABLISHED", .remote_port = 5432}));
  key.accepted = 1;
  EXPECT_EQ(name_of_pile(key, {}).local_port, 5432);
}

TEST(PileNames, SpecialFilesHaveTheirUsualNames) {
  EXPECT_EQ(name_of_pile({.kind = PILE_SPECIAL, .name = "[eventfd]"}, {}).type, "eventfd");
  EXPECT_EQ(name_of_pile({.kind = PILE_SPECIAL, .name = "memfd:frames"}, {}).path, "frames");
}

}  // namespace memscout::probes
