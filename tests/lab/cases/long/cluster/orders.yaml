# A Go program that leaks in a function whose name is known.
apiVersion: v1
kind: Pod
metadata: {name: orders, namespace: shop}
spec:
  terminationGracePeriodSeconds: 0
  restartPolicy: Never
  containers:
    - name: app
      image: lab.invalid/orders:1
      args: [/bin/orders, heap, "512"]
      resources:
        limits: {memory: 1Gi}
