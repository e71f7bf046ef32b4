# shellcheck shell=bash
# For the cases that run tests/workloads/Shop.java. Each keeps NAME.truth: the time, and how many things have leaked.

# jdk VERSION: the folder of its programs.
jdk() { conda_programs "jdk$1" "openjdk=$1" || skip "it needs micromamba, for JDK $1"; }

# compile_shop VERSION: for every version from 11.
compile_shop() {
  "$(jdk "$1")/javac" -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData --release 11 -d "$OUT/classes" "$ROOT/tests/workloads/Shop.java"
}

# shop NAME VERSION 'JVM_FLAG...' ARGUMENT...: returns at once.
shop() {
  # shellcheck disable=SC2086
  spawn "$1" "$(jdk "$2")/java" -XX:TieredStopAtLevel=1 $3 -cp "$OUT/classes" Shop "${@:4}" > "$OUT/$1.truth"
}

# leaked_between NAME FROM UNTIL: in Unix time.
leaked_between() {
  awk -v from="$2" -v until="$3" '$1 <= from { a = $2 } $1 <= until { b = $2 } END { print b - a }' "$OUT/$1.truth"
}

# has_ended NAME: it has had its OutOfMemoryError, or has done nothing but collect for 5 s on the way there.
has_ended() {
  local procs
  procs=$(< "$(cgroup_folder "$1")/cgroup.procs")
  [[ $procs ]] || return 0
  [[ -s $OUT/$1.forecasts ]] && (($(stat -c %Y "$OUT/$1.truth") + 5 < EPOCHSECONDS)) && kill -KILL "$procs"
}

# note_forecast NAME: while its heap is leaking, adds the time and the time left to NAME.forecasts.
note_forecast() {
  report "$1" '.verdicts.heap | select(.state == "leaking") | .exhaustion // empty | "\(now) \(.seconds) \(.bound)"' \
    >> "$OUT/$1.forecasts" 2> /dev/null || true
}

# forecast_ratio NAME: once it has run out of memory, the median of the forecasts over the true time left. Those of the
# last fifth are left out, where a moment's error is a large share.
forecast_ratio() {
  awk -v end="$(tail -n 1 "$OUT/$1.truth" | cut -d ' ' -f 1)" 'NR == 1 { first = $1 }
    end - $1 > (end - first) / 5 { print $2 / (end - $1) }' "$OUT/$1.forecasts" | sort -g |
    awk '{ ratios[NR] = $1 } END { if (NR) printf("%.2f\n", ratios[int((NR + 1) / 2)]) }'
}

# shop_as_stranger: like `shop`, as another user with a /tmp and pids of its own, as in a pod. STRANGER is its
# id. The usual one has no name, for which a JVM makes no hsperfdata file.
shop_as_stranger() {
  # shellcheck disable=SC2016,SC2086
  spawn "$1" unshare --mount --pid --fork --kill-child bash -c '
    exec 3< "$1" 4< "$2"
    mount -t tmpfs tmpfs /tmp && mkdir /tmp/jdk /tmp/classes &&
      mount --no-canonicalize --bind /proc/self/fd/3 /tmp/jdk &&
      mount --no-canonicalize --bind /proc/self/fd/4 /tmp/classes && mount -t proc proc /proc && cd /tmp &&
      exec setpriv --reuid "$0" --regid "$0" --clear-groups /tmp/jdk/lib/jvm/bin/java -cp classes "${@:3}" 3<&- 4<&-' \
    "${STRANGER:-4242}" "$(jdk "$2")/.." "$OUT/classes" -XX:TieredStopAtLevel=1 $3 Shop "${@:4}" > "$OUT/$1.truth"
}

# follow NAME...: keeps the profile with the longest census, and the forecasts. It is true once all have ended.
follow() {
  local name ended=0
  for name in "$@"; do
    has_ended "$name" && ((++ended)) && continue
    note_forecast "$name"
    report "$name" '.profile | select(.evidence[0].kind == "objects")' > "$OUT/next.json" 2> /dev/null || true
    [[ ! -s $OUT/next.json ]] || mv "$OUT/next.json" "$OUT/$name.json"
  done
  ((ended == $#))
}

# judge_row NAME 'JDK|FLAGS|WAY|TYPE|BYTES_A_LEAK|HOLDER': once it has ended, beside NAME-twin. It needs PER_SECOND.
judge_row() {
  local version flags way type bytes holder ratio share named alarm warning
  IFS='|' read -r version flags way type bytes holder <<< "$2"
  touch "$OUT/$1.json" "$OUT/$1.forecasts"
  ratio=$(forecast_ratio "$1")
  share=$(jq --arg type "$type" ".evidence[0] | select(.stacks[0].blamed == \$type)
    | .stacks[0].held / (.duration_seconds * $PER_SECOND * $bytes) * 100 | round / 100" "$OUT/$1.json")
  named=$(jq -r 'first(.heaps[].holders[] | select(.holds_growth)).path' "$OUT/$1.json")
  warning=$(awk 'FNR == 1 { first[++file] = $1 } file == 1 { last = $1 }
    END { if (file == 2) printf("%.0f%%", 100 * (last - first[2]) / (last - first[1])) }' "$OUT/$1.truth" "$OUT/$1.forecasts")
  alarm=$(alarms "$1-twin")
  echo "| $version | \`$flags\` | $way | $share | \`$named\` | $ratio | $warning | $alarm |" | tee -a "$OUT/table.md"
  [[ $named == *"$holder"* ]] && ((alarm == 0)) &&
    awk -v share="$share" -v ratio="$ratio" 'BEGIN { exit !(share >= 0.7 && share <= 1.3 && ratio >= 0.75 && ratio <= 1.25) }'
}
