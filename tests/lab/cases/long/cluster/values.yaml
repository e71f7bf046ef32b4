# The cluster case's values. They leave the chart's privileges, confinement and resources as they are.
image: {repository: lab.invalid/memscout, tag: test, pullPolicy: Never}
dashboards: {enabled: true}
networkPolicy: {enabled: true}
config:
  speedup: 30
  probes: {duty: 1} # attaching again and again can crash the emulator
  # The test's own equipment, which really does grow throughout. The kubelet, containerd and the agent are judged.
  ignore: [lab.service, prometheus.service, etcd.service, kube-*.service]
