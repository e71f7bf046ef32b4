# shellcheck shell=bash
# runs on: 6.12
# Profiles a real Nomad server while jobs are registered and stopped.

source "$ROOT/tests/lab/helpers/profile.sh"
export NODE_MB=1536 LIMIT_S=900

nomad_programs() { conda_programs nomad nomad; }
prepare() { nomad_programs > /dev/null; }

nomad_api() { curl -fsS -o /dev/null "http://127.0.0.1:4646/v1/$1" "${@:2}"; }

# Stopped jobs stay in the server's state until it collects them, hours later.
churn_jobs() {
  local job notes
  notes=$(head -c 100000 /dev/zero | tr '\0' x)
  for ((job = 0; ; job++)); do
    printf '{"Job": {"ID": "job-%s", "Type": "batch", "Meta": {"notes": "%s"}, "TaskGroups": [{"Name": "main",
      "Tasks": [{"Name": "main", "Driver": "exec", "Config": {"command": "/bin/true"}}]}]}}' "$job" "$notes" |
      nomad_api jobs --data-binary @-
    nomad_api "job/job-$job" -X DELETE
  done
}

main() {
  cat > /run/nomad.hcl << 'HCL'
data_dir = "/run/nomad"
bind_addr = "127.0.0.1"
disable_update_check = true
advertise {
  http = "127.0.0.1"
  rpc = "127.0.0.1"
  serf = "127.0.0.1"
}
server {
  enabled = true
  bootstrap_expect = 1
}
consul {
  auto_advertise = false
  server_auto_join = false
}
HCL
  spawn nomad "$(nomad_programs)/nomad" agent -config /run/nomad.hcl &> "$OUT/server.log"
  await 300 nomad_api jobs 2> /dev/null
  churn_jobs &
  profile nomad 60
  kill $!
  found nomad '.evidence[0] | .kind, (.stacks[:8][] | "\(.held) \(.blamed)")'
  expect 'x == "go_heap"' found nomad '.evidence[0].kind'
  expect 'x >= 1' found nomad '[.evidence[0].stacks[:3][].frames[].function | select(test("hashicorp/nomad/"))] | length'
}
