# shellcheck shell=bash
# runs on: 6.1
# Names of containers under a real Docker engine, with runc and with gVisor, and the crash loop of a Nomad task there.

source "$ROOT/tests/lab/helpers/runtimes.sh"
export NODE_MB=1536 LIMIT_S=${LIMIT_S:-900}

prepare() {
  debian_programs docker.io
  debian_programs runsc
  conda_programs nomad nomad
} > /dev/null

start_docker() {
  local image=$CLUSTER_DIR/busybox
  mkdir -p "$image"
  start_service docker dockerd --data-root /run/docker-data --storage-driver vfs --bridge none --iptables=false \
    --add-runtime "runsc=$(command -v runsc)"
  install_busybox "$image"
  cluster_wait 180 docker version
  tar -c -C "$image" . | docker import - "$BUSYBOX_IMAGE"
}

# Nomad takes port 0 for its default, so it is given ports that the kernel chose. It asks no cloud who it is.
start_nomad() {
  local http rpc serf
  read -r http rpc serf < <(python3 -c 'import socket
print(*[each.getsockname()[1] for each in [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]])')
  NOMAD=http://127.0.0.1:$http/v1
  cat > /run/nomad.hcl << HCL
data_dir = "/run/nomad"
bind_addr = "127.0.0.1"
disable_update_check = true
ports { http = $http, rpc = $rpc, serf = $serf }
advertise { http = "127.0.0.1", rpc = "127.0.0.1", serf = "127.0.0.1" }
server { enabled = true, bootstrap_expect = 1 }
consul { auto_advertise = false, server_auto_join = false, client_auto_join = false }
client {
  enabled = true
  network_interface = "lo"
  cpu_total_compute = 4000
  options = {
    "driver.allowlist" = "docker"
    "fingerprint.allowlist" = "arch,cgroup,cpu,host,memory,network,nomad,signal,storage"
  }
}
HCL
  start_service nomad "$(conda_programs nomad nomad)/nomad" agent -config /run/nomad.hcl
}

run_leaking_task() {
  jq -n --arg image "$BUSYBOX_IMAGE" --arg leak "$LEAKING_SHELL" '{Job: {ID: "shop", Type: "service", TaskGroups: [{Name: "main",
    RestartPolicy: {Attempts: 100, Interval: 3600e9, Delay: 1e9, Mode: "delay"},
    Tasks: [{Name: "api", Driver: "docker", Resources: {CPU: 100, MemoryMB: 32}, LogConfig: {Disabled: true},
      Config: {$image, network_mode: "none", command: "/bin/sh", args: ["-c", $leak]}}]}]}}' > /run/job.json
  cluster_wait 180 curl -fsS --noproxy '*' "$NOMAD/jobs" --data-binary @/run/job.json
}

main() {
  PATH=$(debian_programs docker.io):$(debian_programs runsc):$PATH
  export GOGC=400 # the guest has more memory than time
  start_docker
  start_nomad
  docker run --detach --network none --name shop-web-1 --label com.docker.compose.project=shop \
    --label com.docker.compose.service=web "$BUSYBOX_IMAGE" sleep 1000
  docker run --detach --network none --name sandboxed --runtime runsc "$BUSYBOX_IMAGE" sleep 1000
  run_leaking_task

  WATCH=/ start_agent --speedup 4 --probes.duty 0 --path.docker /run/docker-data
  await_target kind=container target=shop-web-1 workload=shop/web
  await_target kind=container target=sandboxed workload=sandboxed
  await_target kind=nomad workload=nomad/api
  stop_agent

  step "without Docker's records, as the package runs by default"
  STATE_DIR=/run/other-state WATCH=/ start_agent --speedup 4 --probes.duty 0 --path.docker /run/none
  await_target kind=nomad workload=nomad/api
  await 300 holds 'x == 1' node_metric verdict_info resource=memory state=leaking shape=crash_loop
  expect 'x == 1' node_metric leaking workload=nomad/api resource=memory
  expect 'x >= 3' node_metric oom_kills_total workload=nomad/api
  "$MEMSCOUT" top --once
}
