#include "agent/heaps/servers/stock_servers.h"

#include <algorithm>

#include "agent/base/quantity.h"

namespace memscout::heaps {
namespace {

/// Every value of an option, in order. "-m 64", "-m64", "--size 64" and "--size=64" all give "64".
std::vector<std::string_view> values_of(Arguments arguments, std::initializer_list<std::string_view> names) {
  std::vector<std::string_view> values;
  for (std::size_t at = 1; at < arguments.size(); ++at) {
    for (const auto name : names) {
      if (!arguments[at].starts_with(name)) continue;
      const auto rest = arguments[at].substr(name.size());
      const bool is_long = name.starts_with("--");
      if (rest.empty() && at + 1 < arguments.size()) values.push_back(arguments[at + 1]);
      if (!rest.empty() && (!is_long || rest.front() == '=')) values.push_back(rest.substr(is_long ? 1 : 0));
    }
  }
  return values;
}

/// `bare_unit` is that of a number that has none.
std::optional<Bytes> size_in(std::string_view text, Bytes bare_unit) {
  const auto number = take_decimal(text);
  const auto unit = text.empty() ? static_cast<double>(bare_unit) : bytes_per_unit(text, SizeUnits::tools);
  return number && unit ? std::optional(static_cast<Bytes>(*number * *unit)) : std::nullopt;
}

std::optional<Bytes> last_size(Arguments arguments, std::initializer_list<std::string_view> names, Bytes bare_unit) {
  const auto values = values_of(arguments, names);
  return values.empty() ? std::nullopt : size_in(values.back(), bare_unit);
}

/// It has no configuration file, so its default stands unless the command line says otherwise.
std::optional<Bytes> memcached_cap(Arguments arguments) {
  constexpr Bytes kDefault = 64 * kMiB;
  const auto values = values_of(arguments, {"-m", "--memory-limit"});
  if (values.empty()) return kDefault;
  auto megabytes = values.back();  // it reads the digits, and ignores any unit after them
  return static_cast<Bytes>(take_decimal(megabytes).value_or(0)) * kMiB;
}

/// The sum of its stores in memory: "-s malloc,256m" or "-s NAME=default,1g".
std::optional<Bytes> varnish_cap(Arguments arguments) {
  Bytes sum = 0;
  for (auto store : values_of(arguments, {"-s"})) {
    store.remove_prefix(store.find('=') + 1);
    if (!store.starts_with("malloc") && !store.starts_with("default")) continue;
    const auto size = size_in(store.substr(store.rfind(',') + 1), 1);
    if (!size) return std::nullopt;
    sum += *size;
  }
  return sum;
}

std::optional<Bytes> innodb_cap(Arguments arguments) {
  return last_size(arguments, {"--innodb-buffer-pool-size", "--innodb_buffer_pool_size"}, 1);
}

std::optional<Bytes> wired_tiger_cap(Arguments arguments) {
  return last_size(arguments, {"--wiredTigerCacheSizeGB"}, kGiB);
}

const std::vector<StockServerRow>& stock_servers() {
  constexpr std::string_view kRedisLead =
      "keys without a TTL while `maxmemory` is not set, and the output buffers of slow clients or replicas. `INFO "
      "keyspace` and `MEMORY STATS` show which";
  static const std::vector<StockServerRow> rows{
      {.name = "Redis",
       .commands = {"redis-server"},
       .lead = kRedisLead,
       .cap_setting = "maxmemory",
       .has_redis_config = true},
      {.name = "Valkey",
       .commands = {"valkey-server"},
       .lead = kRedisLead,
       .cap_setting = "maxmemory",
       .has_redis_config = true},
      {.name = "memcached",
       .commands = {"memcached"},
       .lead = "connections that are never closed, whose buffers `-m` does not bound. `stats` shows `curr_connections`",
       .cap_setting = "-m",
       .cap_in = memcached_cap},
      {.name = "Varnish",
       .commands = {"cache-main"},
       .lead = "its Transient store, which has no bound unless `-s Transient=malloc,SIZE` gives one. `varnishstat -f "
               "'SMA.*.g_bytes'` shows each store",
       .cap_setting = "-s malloc",
       .cap_in = varnish_cap},
      {.name = "PostgreSQL",
       .commands = {"postgres", "postmaster"},
       .lead =
           "long sessions that pile up prepared statements, which `DEALLOCATE` frees, or cached plans and "
           "catalogues. `SELECT pg_log_backend_memory_contexts(PID)` shows which, and a pooler can end old sessions"},
      {.name = "MySQL",
       .commands = {"mysqld", "mariadbd"},
       .lead =
           "a buffer pool that is still filling up to `innodb_buffer_pool_size`, prepared statements that are never "
           "closed, and the buffers of many connections. `SHOW ENGINE INNODB STATUS` and `SHOW GLOBAL STATUS LIKE "
           "'Prepared_stmt_count'` show the first two",
       .cap_setting = "innodb_buffer_pool_size",
       .cap_in = innodb_cap},
      {.name = "MongoDB",
       .commands = {"mongod"},
       .lead = "a cache that is still filling up to `cacheSizeGB`, and cursors or connections that stay open. "
               "`db.serverStatus()` shows them",
       .cap_setting = "--wiredTigerCacheSizeGB",
       .cap_in = wired_tiger_cap},
      {.name = "etcd",
       .commands = {"etcd"},
       .lead = "revisions that are never compacted, which `--auto-compaction-retention` bounds, and watchers that pile "
               "up. `etcdctl endpoint status` and the metric `etcd_debugging_mvcc_watcher_total` show them"},
      {.name = "Prometheus",
       .commands = {"prometheus"},
       .lead = "ever new series, from a label with values such as ids. Its page `/tsdb-status` names the metrics and "
               "labels, and `sample_limit` or a relabelling rule stops them"},
      {.name = "RabbitMQ",
       .commands = {"beam.smp"},
       .marker = "rabbit",
       .lead = "queues that nobody consumes, unacknowledged messages, and channels that are never closed. "
               "`rabbitmq-diagnostics memory_breakdown` shows which"},
      {.name = "Kafka",
       .commands = {"java"},
       .marker = "kafka.Kafka",
       .lead = "clients that make a new producer for each message, whose ids are kept for `producer.id.expiration.ms`, "
               "and ever more partitions. The metric `ProducerIdCount` and `kafka-topics.sh --describe` show them"},
      {.name = "ActiveMQ",
       .commands = {"java"},
       .marker = "-Dactivemq.",
       .lead = "queues or durable subscriptions that nobody consumes, and destinations that are never removed, which "
               "`gcInactiveDestinations` does. `activemq dstat` shows them"},
      {.name = "Logstash",
       .commands = {"java"},
       .marker = "org.logstash.",
       .lead = "an aggregate filter without a `timeout`, and large batches. `GET _node/stats/pipelines` shows the "
               "events in each plugin"},
      {.name = "Fluent Bit",
       .commands = {"fluent-bit"},
       .lead = "an output that is slow or down, behind inputs without `Mem_Buf_Limit`. Its route `/api/v1/storage` "
               "shows the chunks that wait"},
      {.name = "Fluentd",
       .commands = {"fluentd", "ruby"},
       .marker = "fluentd",
       .lead = "a memory buffer behind an output that is slow or down, which `total_limit_size` bounds. The "
               "monitor_agent plugin shows `buffer_total_queued_size`"},
      {.name = "Vector",
       .commands = {"vector"},
       .lead =
           "metrics with ever new labels, which `expire_metrics_secs` drops, and the buffers of a sink that is slow "
           "or down. `vector top` shows each component"},
      {.name = "Filebeat",
       .commands = {"filebeat"},
       .lead = "very many open files, which `harvester_limit` bounds, and a large `queue.mem.events`. The metrics in "
               "its log show both"},
      {.name = "the OpenTelemetry Collector",
       .commands = {"otelcol", "otelcol-contrib", "otelcol-k8s"},
       .lead = "the queue of an exporter that is slow or down, with no `memory_limiter` before it. The metric "
               "`otelcol_exporter_queue_size` shows it"},
  };
  return rows;
}

bool runs_as(const StockServerRow& row, std::string_view command) {
  return std::ranges::count(row.commands, command) > 0;
}

}  // namespace

bool may_be_stock_server(std::string_view command) {
  return std::ranges::any_of(stock_servers(), [command](const auto& row) { return runs_as(row, command); });
}

const StockServerRow* find_stock_server(std::string_view command, Arguments arguments) {
  const auto found = std::ranges::find_if(stock_servers(), [&](const StockServerRow& row) {
    const auto has_marker = [&row](std::string_view word) { return word.find(row.marker) != std::string_view::npos; };
    return runs_as(row, command) && (row.marker.empty() || std::ranges::any_of(arguments, has_marker));
  });
  return found != stock_servers().end() ? &*found : nullptr;
}

}  // namespace memscout::heaps
