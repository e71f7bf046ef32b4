# docs/kubernetes.md explains these values and gives the reason for each privilege.

image:
  # No image is published: build packaging/Dockerfile, push it, and name it here.
  repository: memscout
  tag: "" # the chart's appVersion when empty
  digest: "" # sha256:...; wins over the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The agent's configuration file (docs/configuration.md). A change under leaks or ignore is reloaded; any other rolls
# the pods, and verdicts survive that. For example:
#   leaks:
#     workloads:
#       - {match: "shop/redis/*", expected_size: 4Gi}
config: {}
extraArgs: []

# --- Privileges. The agent always has hostPID, BPF and PERFMON. Each switch says what it adds.

oldKernels:
  # Grants SYS_RESOURCE, which kernels before 5.11 need to make BPF maps. Turn it off if no node is that old.
  enabled: true
kubeletCheckpoints:
  # Mounts the kubelet's folder, which also holds EVERY POD'S SECRETS.
  # For broken NUMA promises, and for a kubelet that would not restart.
  enabled: false
profiling:
  # Grants SYS_PTRACE and DAC_READ_SEARCH, which can READ ANY POD'S MEMORY and files.
  # Also SYS_NICE, so that a read is never preempted while it holds up the workload.
  # For naming the types, collections and code that hold a leak's memory.
  enabled: false
uprobes:
  # Grants SYS_ADMIN, which is as good as ROOT ON THE NODE. For tracing malloc in suspects; on Debian's and Ubuntu's
  # kernels, the breakpoints that name allocating functions need it too. Needs profiling.enabled.
  # `kubectl memscout profile` gets the same for one pod, without this switch.
  enabled: false
cause:
  # Shows NAMES FROM LEAKING PROGRAMS to all who can scrape the agent or query Prometheus: one series for each leaking
  # target, with its leading type, holder or function, which the alert then quotes. Needs profiling.enabled.
  enabled: false
events:
  # Grants a service account token, and a role that can CREATE EVENTS IN EVERY NAMESPACE and nothing else.
  # For leaks, findings and deaths in `kubectl describe pod`. With profiling.enabled they name types and functions.
  enabled: false

# --- Confinement

seccompProfile:
  type: RuntimeDefault
# Empty gives the runtime's default profile on nodes that have AppArmor. Naming any profile but Unconfined, even
# RuntimeDefault, makes nodes without AppArmor refuse the pod.
appArmorProfile: {}
# container_t may neither load BPF programs nor read the node's folders. Nodes without SELinux ignore this.
seLinuxOptions:
  type: spc_t

podSecurityContext:
  # A container's added capabilities only reach a process of user 0.
  runAsUser: 0
  runAsGroup: 0
# The switches above add to capabilities.add.
securityContext:
  privileged: false
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
    add: [BPF, PERFMON]

# Where the node keeps each folder.
hostPaths:
  cgroup: /sys/fs/cgroup
  logs: /var/log # only its containers/ and pods/ are mounted
  kubelet: /var/lib/kubelet
  state: /var/lib/memscout

# --- The pods

# The agent takes about 2m and 25Mi with 250 idle targets. Profiling suspects adds up to about 100Mi.
resources:
  requests:
    cpu: 10m
    memory: 64Mi
  limits:
    memory: 256Mi

port: 9477
hostNetwork: false
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - operator: Exists
affinity: {}
# Nodes with one of these labels and values get no agent, whatever the affinity. They run no DaemonSet's pods, so a
# rollout would wait for them forever. null removes an entry.
skipNodes:
  eks.amazonaws.com/compute-type: [fargate]
  type: [virtual-kubelet]
# The chart's own class. A node that is short of memory evicts by priority, and the agent preempts no pod for it.
priorityClass:
  create: true
  value: 1000000000 # the highest that is not the system's
# An existing class in its place. system-node-critical is never evicted, but preempts pods to get onto a full node.
priorityClassName: ""
# An existing account, for admission rules that grant by account. Its token is mounted only for events.enabled.
serviceAccountName: ""
podLabels: {}
podAnnotations: {}
updateStrategy:
  type: RollingUpdate
  rollingUpdate:
    maxUnavailable: 10%
fullnameOverride: ""

# --- Monitoring. kube-prometheus-stack only picks up monitors and rules with labels: {release: ITS_RELEASE_NAME}.

# Enable one of the two monitors.
podMonitor:
  enabled: false
  labels: {}
  interval: 30s
  scrapeTimeout: 10s
  relabelings: [] # after the chart's own
  metricRelabelings: []
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  scrapeTimeout: 10s
  relabelings: []
  metricRelabelings: []

prometheusRule:
  enabled: false
  labels: {}
  alertLabels: {} # added to every alert
  # Where your team can read docs/runbooks.md. Each alert links to its own heading there.
  runbookUrl: docs/runbooks.md
  # By alert name: enabled, expr, for, labels and annotations. For example:
  #   MemscoutOOMKill: {enabled: false}
  #   MemscoutMemoryLeak: {for: 1h, labels: {severity: info}}
  overrides: {}

# ConfigMaps for Grafana's sidecar. The dashboards need the recording rules.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}
  namespace: "" # the release's when empty

# Lets in only the metrics port, and lets nothing out but events. Most networks do not apply it to hostNetwork pods.
networkPolicy:
  enabled: false
  labels: {}
  from: [] # NetworkPolicy peers that may scrape; anyone when empty
  apiServerPorts: [443, 6443] # open to any address with events.enabled, since a policy cannot name the API server
