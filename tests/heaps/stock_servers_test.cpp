#include "agent/heaps/servers/stock_servers.h"

#include <gtest/gtest.h>

namespace memscout::heaps {
namespace {

std::optional<Bytes> cap_of(std::string_view command, const std::vector<std::string_view>& arguments) {
  return find_stock_server(command, arguments)->cap_in(arguments);
}

TEST(StockServers, ACapIsReadInEachWayOfWritingIt) {
  EXPECT_EQ(cap_of("memcached", {"memcached", "-u", "nobody"}), 64 * kMiB);
  EXPECT_EQ(cap_of("memcached", {"memcached", "-m", "96"}), 96 * kMiB);
  EXPECT_EQ(cap_of("memcached", {"memcached", "-m96", "-m", "1024m"}), kGiB);
  EXPECT_EQ(cap_of("memcached", {"memcached", "--memory-limit=128", "--max-item-size=2m"}), 128 * kMiB);
  EXPECT_EQ(cap_of("cache-main", {"varnishd", "-s", "malloc,256m", "-s", "Transient=default,1G", "-s", "file,/x,9g"}),
            1280 * kMiB);
  EXPECT_EQ(cap_of("mysqld", {"mysqld", "--innodb-buffer-pool-size=2G"}), 2 * kGiB);
  EXPECT_EQ(cap_of("mongod", {"mongod", "--wiredTigerCacheSizeGB", "0.25"}), 256 * kMiB);
}

TEST(StockServers, NoCapIsGuessed) {
  EXPECT_EQ(cap_of("mysqld", {"mysqld"}), std::nullopt);
  EXPECT_EQ(cap_of("cache-main", {"varnishd", "-s", "malloc"}), std::nullopt);
}

TEST(StockServers, OneInAVirtualMachineIsKnownByItsCommandLine) {
  using Words = std::vector<std::string_view>;
  EXPECT_EQ(find_stock_server("java", Words{"java", "-cp", "libs/*", "kafka.Kafka", "server.properties"})->name,
            "Kafka");
  EXPECT_EQ(find_stock_server("java", Words{"java", "-cp", "kafka-clients.jar", "shop.Main"}), nullptr);
  EXPECT_FALSE(may_be_stock_server("nginx"));
}

}  // namespace
}  // namespace memscout::heaps
