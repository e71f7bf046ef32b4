# shellcheck shell=bash
# runs on: 6.1
# A pod that a real kubelet and containerd run under gVisor is one target, and its leak is flagged.

source "$ROOT/tests/lab/helpers/runtimes.sh"
export LIMIT_S=${LIMIT_S:-900}
TARGET=shop/cart-lab/sandbox

prepare() {
  debian_programs runsc
  kubelet_programs 1.34
} > /dev/null

main() {
  # Debian has no shim for runsc, and a static pod can have no runtime class. So it stands in for runc.
  mkdir /run/gvisor
  cat > /run/gvisor/runc << SH
#!/bin/sh
# Its file server would keep the shim's pipe open, and the shim would wait for ever.
case " \$* " in *" start "*) exec >> /run/gvisor/log 2>&1 ;; esac
exec $(PATH=$(debian_programs runsc) command -v runsc) --network=none "\$@"
SH
  chmod +x /run/gvisor/runc
  PATH=/run/gvisor:$PATH start_containerd
  jq -n --arg image "$BUSYBOX_IMAGE" --arg leak "$LEAKING_SHELL" '{
    apiVersion: "v1", kind: "Pod", metadata: {name: "cart", namespace: "shop"},
    spec: {containers: [{name: "app", $image, imagePullPolicy: "Never", command: ["sh", "-c", $leak]}]}
  }' > "$STATIC_PODS/cart.json"
  start_kubelet 1.34 $'enableServer: false\nhealthzPort: 0'
  cluster_wait 400 compgen -G '/var/log/containers/cart-*'

  WATCH=/kubepods start_agent --speedup 60 --probes.duty 0
  await_target kind=k8s_sandbox target=$TARGET pod=cart-lab
  await 300 holds 'x == 1' node_metric leaking target=$TARGET resource=memory
  expect_absent node_metric target_info kind=k8s_container
  "$MEMSCOUT" explain $TARGET | tee "$OUT/explained"
  expect_text 'sandbox such as gVisor' "$OUT/explained"
  expect_absent jq -r '.profile // empty' <(api "/api/v1/report?target=$TARGET")
}
