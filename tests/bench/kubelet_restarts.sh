# shellcheck shell=bash
# Puts real kubelets through seeded random sequences of pods, restarts both generations after each, and compares what
# they do with the prediction. Every sequence takes about half a minute.
#   sudo SEED=1 SEQUENCES=12 tests/lab/run 6.12 tests/bench/kubelet_restarts.sh

export NODE_MB=3072 LIMIT_S=$((300 + 150 * ${SEQUENCES:=12}))
source tests/lab/machines/cluster.sh
source tests/lab/helpers/kubelet_memory.sh

HUGE_PAGES=/sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages
pods=()
pod_count=0
steps=

pod_is_decided() {
  pod_is_in_checkpoint "$1" ||
    curl -fsSk https://127.0.0.1:10250/pods |
    jq -e --arg name "$1-$NODE_NAME" 'any(.items[]; .metadata.name == $name and .status.phase == "Failed")'
}

# A pod that is larger than a node ties both together, and small ones then join it. Under best-effort, kubelet 1.25
# also admits a large one after small ones, which makes their affinities overlap.
add_random_pod() {
  local name=pod$((++pod_count)) mib=$((50 + RANDOM % 800))
  if ((RANDOM % 4 < (${#pods[@]} < 2 ? 2 : 1))); then mib=$((3100 + RANDOM % 900)); fi
  write_pod "$name" "$mib" false
  cluster_wait 120 pod_is_decided "$name"
  if pod_is_in_checkpoint "$name"; then
    pods+=("$name")
    steps+="+$name:$mib "
  else
    remove_pod "$name"
    steps+="refused:$mib "
  fi
}

remove_random_pod() {
  local index=$((RANDOM % ${#pods[@]}))
  remove_pod "${pods[index]}"
  steps+="-${pods[index]} "
  pods=("${pods[@]:0:index}" "${pods[@]:index+1}")
}

# It ends by adding a pod, since that is when the kubelet frees those that were removed.
run_random_sequence() {
  local left
  steps=
  for ((left = 2 + RANDOM % 4; left > 0; left--)); do
    if ((left > 1 && ${#pods[@]} > 1 && RANDOM % 3 > 0)); then remove_random_pod; else add_random_pod; fi
  done
  if ((RANDOM % 10 == 0)); then
    echo $(($(< "$HUGE_PAGES") + 2)) > "$HUGE_PAGES"
    steps+="huge-pages"
  fi
}

start_afresh() {
  stop_service kubelet
  rm -f "$STATIC_PODS"/* "$MEMORY_STATE"
  pods=()
  [[ $(start_memory_kubelet "$@") == ok ]]
}

compare_restarts() {
  local -A generation=([1.25]=before_1_32 [1.34]=since_1_32) other=([1.25]=1.34 [1.34]=1.25)
  local policies=(none best-effort) writer=1.25 policy=best-effort next sequence version report predicted real wrong=0
  RANDOM=$1
  start_containerd
  rm "$CLUSTER_DIR"/cni/* # without a network, pods are admitted but never started, which is all that is needed
  [[ $(start_memory_kubelet $writer $policy) == ok ]]

  printf 'sequence\twriter\ttopology\tkubelet\tpredicted\treal\tcause\tsteps\n'
  for ((sequence = 1; sequence <= $2; sequence++)); do
    run_random_sequence
    stop_service kubelet
    cp "$MEMORY_STATE" "/out/state-$sequence.json"
    report=$("$BUILD/memscout" numa --checkpoint "$MEMORY_STATE" --output json)

    # The second to be tried carries on with the same pods, unless it refuses them.
    next=("${other[$writer]}" "${policies[RANDOM % 2]}")
    for version in "$writer" "${next[0]}"; do
      stop_service kubelet
      cp "/out/state-$sequence.json" "$MEMORY_STATE"
      predicted=$(jq -r ".restart.${generation[$version]}" <<< "$report")
      real=$(start_memory_kubelet "$version" "${next[1]}")
      [[ $predicted == "$real" || $predicted == may_fail ]] || wrong=$((wrong + 1))
      printf '%s\t' "$sequence" "$writer" "$policy" "$version" "$predicted" "$real" \
        "$(jq -r '.replay.causes | join(",")' <<< "$report")"
      echo "$steps"
    done
    writer=${next[0]} policy=${next[1]}
    if [[ $real == fails ]] || ((${#pods[@]} > 2 && RANDOM % 2 == 0)); then start_afresh "$writer" "$policy"; fi
  done
  echo "$2 sequences, $((2 * $2)) restarts, $wrong predicted wrongly"
  ((wrong == 0))
}

prepare() {
  install_memory_kubelets
  echo "${SEED:-1} $SEQUENCES" > "$OUT/arguments" # the guest does not inherit the environment
}

main() {
  local seed sequences
  read -r seed sequences < "$OUT/arguments"
  compare_restarts "$seed" "$sequences" | tee "$OUT/restarts.tsv"
}
