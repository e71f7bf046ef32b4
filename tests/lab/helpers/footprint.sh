# shellcheck shell=bash
# What a process holds, for the stress tests and the benchmarks. Each takes a pid.

# fdinfo_values PID FIELD
fdinfo_values() { awk -v field="$2:" '$1 == field { print $2 }' /proc/"$1"/fdinfo/* 2> /dev/null || true; }

status_kib() { awk -v field="$2:" '$1 == field { print $2 }' "/proc/$1/status"; }

descriptor_count() { find "/proc/$1/fd" -mindepth 1 | wc -l; }

# A map that several programs share has several descriptors.
bpf_kib() {
  awk 'FNR == 1 { size = 0 } $1 == "memlock:" { size = $2 } $1 ~ /^(map|prog)_id:$/ && size { sizes[$1 $2] = size }
       END { for (id in sizes) sum += sizes[id]; printf "%d\n", sum / 1024 }' /proc/"$1"/fdinfo/*
}

# bpf_map_entries PID NAME
bpf_map_entries() {
  local id
  for id in $(fdinfo_values "$1" map_id | sort -u); do
    if bpftool map show id "$id" | grep -q "name $2"; then bpftool --json map dump id "$id" | jq length; fi
  done
}

# Over its live threads, in milliseconds.
cpu_ms() { awk '{ sum += $1 } END { printf "%.1f\n", sum / 1e6 }' /proc/"$1"/task/*/schedstat; }
