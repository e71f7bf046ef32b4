# The cluster case's namespaces and workloads. Both Deployments allocate 512 KiB a second and keep the last KEEP blocks.
apiVersion: v1
kind: Namespace
metadata:
  name: memscout
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: lab.invalid/busybox:1
          command:
            - sh
            - -c
            - while sleep 1; do echo; done | awk '{ kept[NR % $(KEEP)] = sprintf("%524288s", "") }'
          env: [{name: KEEP, value: "1000000"}]
          resources:
            limits: {memory: 512Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: catalogue, namespace: shop}
spec:
  selector:
    matchLabels: {app: catalogue}
  template:
    metadata:
      labels: {app: catalogue}
    spec:
      containers:
        - name: app
          image: lab.invalid/busybox:1
          command:
            - sh
            - -c
            - while sleep 1; do echo; done | awk '{ kept[NR % $(KEEP)] = sprintf("%524288s", "") }'
          env: [{name: KEEP, value: "20"}]
          resources:
            limits: {memory: 512Mi}
