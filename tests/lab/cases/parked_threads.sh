# shellcheck shell=bash
# runs on: host
# A census tells parked virtual threads apart by where they wait, and counts what their frames hold: in interpreted
# and in compiled code, on each JDK of JDKS.

source "$ROOT/tests/lab/helpers/jvm.sh"

SOURCE=$ROOT/tests/workloads/ParkedThreads.java
read -r -a JDKS <<< "${JDKS:-21}"

prepare() {
  local version
  for version in "${JDKS[@]}"; do jdk "$version" > /dev/null; done
  "$(jdk 21)/javac" -d "$OUT/classes" "$SOURCE"
}

# parked_at COMMENT COLUMN: of the holder at the line that has that comment.
parked_at() {
  awk -F '\t' -v place="(ParkedThreads.java:$(grep -n "// $1" "$SOURCE" | cut -d : -f 1))" -v column="$2" \
    '$1 == "holder" && index($4, place) { sum += $column } END { print sum + 0 }' "$OUT/census.txt"
}

take_census() { "$BUILD/tests/census" "$1" > "$OUT/census.txt" && grep -q 'parked in' "$OUT/census.txt"; }

main() {
  local version flags pid
  for version in "${JDKS[@]}"; do
    for flags in '-XX:+UseSerialGC -Xint' '-XX:+UseG1GC -XX:-TieredCompilation -Xbatch -XX:CompileThreshold=500'; do
      step "JDK $version with $flags"
      # shellcheck disable=SC2086
      spawn threads "$(jdk "$version")/java" $flags -cp "$OUT/classes" ParkedThreads > "$OUT/threads.log"
      pid=$!
      await 120 grep -q parked "$OUT/threads.log"
      await 30 take_census "$pid"
      expect_text 'ParkedThreads.awaitReply (' "$OUT/census.txt"
      expect 'x >= 14000 && x <= 26000' parked_at idles 2
      expect 'x >= 7000 && x <= 13000' parked_at 'awaits a reply' 2
      expect 'x >= 30e6 && x <= 70e6' parked_at 'awaits a reply' 6
      remove_cgroups threads
    done
  done
}
