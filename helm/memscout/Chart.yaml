apiVersion: v2
name: memscout
description: A node agent that flags leaking pods and NUMA imbalance, with alerts and dashboards
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.21.0-0"
keywords: [memory, leak, numa, ebpf, prometheus]
