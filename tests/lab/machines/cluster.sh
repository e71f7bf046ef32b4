# shellcheck shell=bash
# A real one-node Kubernetes inside a lab guest: containerd and a kubelet, with or without a control plane.
# Source it after scripts/lib/common.sh. Each daemon runs in system.slice/NAME.service and logs to /out/NAME.log.

export TCG_THREADS=multi # the daemons keep both CPUs busy
CLUSTER_DIR=/run/cluster
STATIC_PODS=$CLUSTER_DIR/static-pods # a kubelet runs every manifest put here
BUSYBOX_IMAGE=lab.invalid/busybox:1  # all of busybox, under /bin
NODE_NAME=lab
NODE_ADDRESS=192.0.2.1 # a kubelet will not report a loopback address, so this one is added to the loopback device
API_ADDRESS=203.0.113.1 # likewise: the first address for services, where pods look for the API server

# The next four print a folder of programs. Call them on the host first: a guest can only use what is installed.
kubelet_programs() { conda_programs "kubelet-$1" "kubernetes-node=$1"; }
control_plane_programs() { conda_programs cluster etcd kubernetes-server=1.34 kubernetes-client=1.34; }
chart_programs() { conda_programs chart kubernetes-helm go-yq; }
prometheus_programs() { conda_programs prometheus prometheus; } # Debian builds it without Kubernetes discovery

# cluster_wait SECONDS COMMAND...: until the command succeeds. Polls slowly, because the guest is short of CPU.
cluster_wait() {
  local deadline=$((SECONDS + $1)) output
  shift
  until output=$("$@" 2>&1); do
    if ((SECONDS >= deadline)); then
      printf 'gave up waiting for: %s\n%s\n' "$*" "$output" >&2
      return 1
    fi
    sleep 2
  done
}

under_systemd() { [[ $(< /proc/1/comm) == systemd ]]; }

# start_service NAME COMMAND...: a daemon in a service's cgroup, whether or not systemd is there to make one.
start_service() {
  local name=$1 cgroup=/sys/fs/cgroup/system.slice/$1.service
  shift
  if under_systemd; then
    systemd-run --quiet --collect --unit "$name" --setenv PATH="$PATH" -p Delegate=yes -p KillMode=process \
      -p TasksMax=infinity -p OOMPolicy=continue "$@"
    systemctl show --value -p MainPID "$name" > "$CLUSTER_DIR/$name.pid"
  else
    mkdir -p "$cgroup"
    echo +cpu +cpuset +hugetlb +memory +pids | tee /sys/fs/cgroup{,/system.slice}/cgroup.subtree_control > /dev/null
    (echo "$BASHPID" > "$cgroup/cgroup.procs" && exec "$@") &>> "/out/$name.log" &
    echo $! > "$CLUSTER_DIR/$name.pid"
  fi
}

service_runs() { kill -0 "$(< "$CLUSTER_DIR/$1.pid")" 2> /dev/null; }

stop_service() {
  service_runs "$1" || return 0
  kill "$(< "$CLUSTER_DIR/$1.pid")"
  while service_runs "$1"; do sleep 0.2; done
}

# import_archive FILE: loads a docker-archive or OCI archive where the kubelet looks for images.
import_archive() { ctr --namespace k8s.io images import "$1" > /dev/null; }

# import_folder IMAGE FOLDER COMMAND...: an image of one layer that runs COMMAND.
import_folder() {
  local image=$1 folder=$2 work digest
  shift 2
  work=$(mktemp -d -p "$CLUSTER_DIR")
  digest=$(tar -c -C "$folder" . | tee "$work/files.tar" | sha256sum)
  jq -n --arg layer "sha256:${digest%% *}" '{
    os: "linux", architecture: "amd64", rootfs: {type: "layers", diff_ids: [$layer]},
    config: {Env: ["PATH=/usr/bin:/bin"], Cmd: ($ARGS.positional[0] | split("\n"))}
  }' --args "$(printf '%s\n' "$@")" > "$work/image.json"
  jq -n --arg image "$image" '[{RepoTags: [$image], Config: "image.json", Layers: ["files.tar"]}]' > "$work/manifest.json"
  tar -c -C "$work" files.tar image.json manifest.json | import_archive -
  rm -r "$work"
}

# import_program IMAGE PROGRAM: an image that holds PROGRAM under /bin, its libraries if it has any, and busybox.
import_program() {
  local folder
  folder=$(mktemp -d -p "$CLUSTER_DIR")
  chmod 755 "$folder"
  cp -a "$CLUSTER_DIR/busybox/bin" "$folder"
  cp --remove-destination "$2" "$folder/bin"
  { ldd "$2" 2> /dev/null | grep -o '/[^ ]*' || true; } | xargs -r cp --parents --dereference -t "$folder"
  import_folder "$1" "$folder" "/bin/${2##*/}"
  rm -r "$folder"
}

# Pods get addresses that the node can reach, and nothing leads further.
prepare_node() {
  local folder
  mkdir -p "$STATIC_PODS" "$CLUSTER_DIR/cni"
  mount --make-rshared /
  for folder in /var/lib/containerd /var/lib/kubelet /var/log; do # overlayfs cannot be stacked on the guest's root
    mkdir -p "$folder"
    mount -t tmpfs tmpfs "$folder"
  done
  modprobe veth
  ip address add "$NODE_ADDRESS/32" dev lo
  printf '127.0.0.1 localhost\n%s %s\n' "$NODE_ADDRESS" "$NODE_NAME" > /etc/hosts
  echo '{"cniVersion": "0.4.0", "name": "pods", "type": "ptp",
         "ipam": {"type": "host-local", "subnet": "198.51.100.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}' \
    > "$CLUSTER_DIR/cni/pods.conf"
}

# install_busybox FOLDER: makes it the root of an image.
install_busybox() {
  install -D /bin/busybox "$1/bin/busybox"
  chroot "$1" /bin/busybox --install -s /bin
}

# The cgroup driver is systemd's where systemd runs the guest, and cgroupfs otherwise.
start_containerd() {
  local busybox=$CLUSTER_DIR/busybox systemd=false
  prepare_node
  if under_systemd; then systemd=true; fi
  cat > "$CLUSTER_DIR/containerd.toml" << TOML
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$BUSYBOX_IMAGE"
restrict_oom_score_adj = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$CLUSTER_DIR/cni" }
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = $systemd }
TOML
  start_service containerd containerd --config "$CLUSTER_DIR/containerd.toml"
  install_busybox "$busybox"
  cluster_wait 180 ctr version
  import_folder "$BUSYBOX_IMAGE" "$busybox" sleep 1000000
}

# Starts etcd, the API server, the scheduler and the controllers, and exports KUBECONFIG for their administrator.
start_control_plane() {
  local programs key=$CLUSTER_DIR/api.key certificate=$CLUSTER_DIR/api.crt server=https://$API_ADDRESS token
  programs=$(control_plane_programs)
  export KUBECONFIG=$CLUSTER_DIR/admin.conf PATH=$programs:$PATH
  ip address add "$API_ADDRESS/32" dev lo
  token=$(< /proc/sys/kernel/random/uuid)
  echo "$token,lab-admin,lab-admin,system:masters" > "$CLUSTER_DIR/tokens.csv"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout "$key" -out "$certificate" \
    -subj /CN=memscout-lab -addext "subjectAltName=IP:$API_ADDRESS" 2> /dev/null
  jq -n --arg server "$server" --arg certificate "$certificate" --arg token "$token" '{
    apiVersion: "v1", kind: "Config", "current-context": "admin",
    clusters: [{name: "lab", cluster: {$server, "certificate-authority": $certificate}}],
    users: [{name: "admin", user: {$token}}],
    contexts: [{name: "admin", context: {cluster: "lab", user: "admin"}}]
  }' > "$KUBECONFIG"

  start_service etcd "$programs/etcd" --data-dir="$CLUSTER_DIR/etcd" --heartbeat-interval=1000 --election-timeout=5000
  # Collecting garbage is much of its start, and the guest has more memory than time.
  start_service kube-apiserver env GOGC=400 "$programs/kube-apiserver" --etcd-servers=http://127.0.0.1:2379 \
    --bind-address="$API_ADDRESS" --secure-port=443 --advertise-address="$NODE_ADDRESS" --endpoint-reconciler-type=none \
    --tls-cert-file="$certificate" --tls-private-key-file="$key" --token-auth-file="$CLUSTER_DIR/tokens.csv" \
    --service-account-issuer="$server" --service-account-key-file="$certificate" \
    --service-account-signing-key-file="$key" --service-cluster-ip-range=203.0.113.0/24 \
    --authorization-mode=RBAC --enable-priority-and-fairness=false --profiling=false
  cluster_wait 600 curl -fsS --cacert "$certificate" --oauth2-bearer "$token" "$server/readyz"

  local client=(--kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0)
  start_service kube-scheduler "$programs/kube-scheduler" "${client[@]}"
  # A slow guest must not look like a dead node.
  start_service kube-controller-manager "$programs/kube-controller-manager" "${client[@]}" \
    --root-ca-file="$certificate" --node-monitor-grace-period=30m --node-startup-grace-period=30m \
    --controllers=daemonset,deployment,replicaset,nodelifecycle,serviceaccount,root-ca-cert-publisher,job,ttl-after-finished,garbagecollector
}

# start_kubelet VERSION [YAML]: YAML adds keys to its configuration. It joins the control plane if one was started.
# It evicts only with KUBELET_EVICTS=true, which has it measure its disks: without those figures it never gets so far.
# It returns at once: follow it with `cluster_wait SECONDS kubelet_is_healthy`, or watch `service_runs kubelet`.
start_kubelet() {
  local driver=cgroupfs
  if under_systemd; then driver=systemd; fi
  cat > "$CLUSTER_DIR/kubelet.yaml" << YAML
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
cgroupDriver: $driver
staticPodPath: $STATIC_PODS
fileCheckFrequency: 2s
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
localStorageCapacityIsolation: ${KUBELET_EVICTS:-false}
makeIPTablesUtilChains: false
resolvConf: ""
${2:-}
YAML
  start_service kubelet "$(kubelet_programs "$1")/kubelet" --config="$CLUSTER_DIR/kubelet.yaml" \
    --container-runtime-endpoint=unix:///run/containerd/containerd.sock --hostname-override="$NODE_NAME" \
    --node-ip="$NODE_ADDRESS" ${KUBECONFIG:+--kubeconfig="$KUBECONFIG"}
}

kubelet_is_healthy() { curl -fsS http://127.0.0.1:10248/healthz; }
