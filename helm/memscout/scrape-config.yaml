# For a Prometheus without the operator. It must be allowed to list and watch pods in the chart's namespace.
scrape_configs:
  - job_name: memscout # the alerts look for this name
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [memscout]
    relabel_configs:
      - action: keep
        source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name, __meta_kubernetes_pod_container_port_name]
        regex: memscout;metrics
      # Add no namespace, pod or container here: a host service's series would inherit the agent's.
      - {source_labels: [__meta_kubernetes_pod_node_name], target_label: node}
      - {source_labels: [__meta_kubernetes_pod_node_name], target_label: instance}
