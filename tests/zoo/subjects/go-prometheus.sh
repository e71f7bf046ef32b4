# shellcheck shell=bash disable=SC2034
# Prometheus scrapes an exporter that has a request's id as a label.

LIMIT=512M CAUSE='tsdb|scrape|labels\.'

install() {
  from_debian prometheus busybox-static
  echo "scrape_configs: [{job_name: shop, scrape_interval: 10s, static_configs: [{targets: ['127.0.0.1:9100']}]}]" > prometheus.yml
}
serve() {
  rm -rf data
  exec prometheus --config.file prometheus.yml --storage.tsdb.path data --web.listen-address "127.0.0.1:$PORT"
}
load() {
  local round
  mkdir -p exporter
  busybox httpd -f -p 127.0.0.1:9100 -h exporter &
  for ((round = 0; ; ++round)); do
    seq -f "shop_request_seconds{route=\"/orders\",request_id=\"request-of-a-customer-$round-%08g\"} 0.1" $((250 * PACE)) > next
    mv next exporter/metrics
    sleep 10
  done
}
# Go lets its heap grow to twice what was alive at the last collection.
live_bytes() {
  curl --silent --noproxy '*' "http://127.0.0.1:$PORT/metrics" | awk '$1 == "go_memstats_next_gc_bytes" { printf "%.0f", $2 / 2 }'
}
