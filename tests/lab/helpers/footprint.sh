# shellcheck shell=bash
# What a process holds, for the stress tests and the benchmarks. Each takes a pid.

# Descriptors close while they are listed. cat goes on to the next file, where awk would stop.
fdinfo() { cat /proc/"$1"/fdinfo/* 2> /dev/null || true; }

# fdinfo_values PID FIELD
fdinfo_values() { fdinfo "$1" | awk -v field="$2:" '$1 == field { print $2 }'; }

status_kib() { awk -v field="$2:" '$1 == field { print $2 }' "/proc/$1/status"; }

descriptor_count() { find "/proc/$1/fd" -mindepth 1 | wc -l; }

# A map that several programs share has several descriptors.
bpf_kib() {
  awk '$1 == "pos:" { size = 0 } $1 == "memlock:" { size = $2 } $1 ~ /^(map|prog)_id:$/ && size { sizes[$1 $2] = size }
       END { for (id in sizes) sum += sizes[id]; printf "%d\n", sum / 1024 }' <(fdinfo "$1")
}

# bpf_map_entries PID NAME
bpf_map_entries() {
  local id
  for id in $(fdinfo_values "$1" map_id | sort -u); do
    if [[ $(bpftool map show id "$id") == *"name $2"* ]]; then bpftool --json map dump id "$id" | jq length; fi
  done
}

# Over its live threads, in milliseconds.
cpu_ms() { awk '{ sum += $1 } END { printf "%.1f\n", sum / 1e6 }' /proc/"$1"/task/*/schedstat; }
