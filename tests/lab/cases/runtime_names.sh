# shellcheck shell=bash
# runs on: host
# Cgroups, mounts and logs laid out as Nomad's Docker driver and gVisor leave them, with real leaks and real kills.

ALLOCATION=0a1b2c3d-1111-2222-3333-444455556666
LEAK='while head -c 524288 /dev/zero >> /local/leak; do sleep 0.05; done'

# run_task NUMBER: one run of the task, in a container with a new id, until it is killed.
run_task() {
  local cgroup root=$OUT/root
  printf -v cgroup 'system.slice/docker-%064x.scope' "$1"
  remove_cgroups system.slice
  new_cgroup "$cgroup" 16M
  # shellcheck disable=SC2016 # for the inner shell
  unshare --mount sh -ec '
    mount -t tmpfs tmpfs "$1/alloc"
    mkdir -p "$1/alloc/$2/api/local"
    mount --bind "$1/alloc/$2/api/local" "$1/local"
    mount --bind /dev/zero "$1/dev/zero"
    exec 3> "$3/cgroup.procs" chroot "$1" /bin/sh -c "echo 0 >&3; $4"
  ' sh "$root" "$ALLOCATION" "$(cgroup_folder "$cgroup")" "$LEAK" || true
  await_pass
}

main() {
  mkdir -p "$OUT"/root/{alloc,dev,local} "$OUT/log/pods/shop_cart-x2k9p_$ALLOCATION/app"
  touch "$OUT/root/dev/zero"
  install -D /bin/busybox "$OUT/root/bin/busybox"
  chroot "$OUT/root" /bin/busybox --install -s /bin
  start_agent --speedup 100 --path.logs "$OUT/log" --path.docker "$OUT/none"

  # shellcheck disable=SC2016 # for the inner shell
  spawn "kubepods/pod$ALLOCATION/$(printf %064x 9)" bash -c 'held=$(printf %8000000s); sleep 600; echo "${#held}"'
  await 30 holds 'x == 1' node_metric target_info kind=k8s_sandbox target=shop/cart-x2k9p/sandbox
  "$MEMSCOUT" explain shop/cart-x2k9p/sandbox > "$OUT/explained"
  expect_text 'sandbox such as gVisor' "$OUT/explained"

  for run in 1 2 3; do run_task $run 2>> "$OUT/task.log"; done
  await 30 holds 'x == 1' node_metric leaking workload=nomad/api resource=memory
  expect 'x == 1' node_metric verdict_info "target=$ALLOCATION.api" shape=crash_loop
}
