# shellcheck shell=bash
# runs on: host
# `explain` and the pages, against a running agent and a real leak.

# explain_exits_with CODE ARGUMENT...: leaves what it printed in $OUT/out and $OUT/err.
explain_exits_with() {
  local status=0
  "$MEMSCOUT" explain "${@:2}" > "$OUT/out" 2> "$OUT/err" || status=$?
  ((status == $1)) || fail "explain ${*:2} exited with $status, not $1: $(< "$OUT/err")"
}

has_evidence() { "$MEMSCOUT" explain "$1" --output json | jq -e '.profile.evidence[0]' > /dev/null; }

main() {
  local leaky='shop<b>&cart'
  start_agent --speedup 150
  new_cgroup "$leaky" 1G
  spawn "$leaky" "$WORKLOADS/leak_and_churn" mapped 4096 > /dev/null
  spawn shop-db sleep 600
  await 90 holds 'x == 1' metric "$leaky" leaking resource=memory
  await 90 has_evidence cart

  explain_exits_with 0 cart --html "$OUT/report.html"
  expect_text "$(target_of "$leaky") is leaking: +" "$OUT/out"
  expect_text 'It reaches its limit of 1.0 GiB in' "$OUT/out"
  expect_text '█' "$OUT/out"
  expect_text 'shop&#60;b&#62;&#38;cart is leaking' "$OUT/report.html"
  expect_text 'class="forecast"' "$OUT/report.html"
  expect_text 'shop::remember_order' "$OUT/report.html"

  # The index lists the leak first, and its link leads to that target's page.
  local link
  link=$(api / | grep -v 'The node itself' | sed -nE 's/.*<a href="([^"]+)".*/\1/p' | sed -n 1p)
  api "/$link" > "$OUT/page.html"
  expect_text 'cart is leaking' "$OUT/page.html"

  explain_exits_with 0 shop-db --output json
  expect 'x == 1' jq '.explanation[0] | if test("shop-db is not leaking") then 1 else 0 end' "$OUT/out"
  explain_exits_with 2 shop
  expect_text shop-db "$OUT/err"
  explain_exits_with 2 no-such-target

  stop_agent
  explain_exits_with 1 cart
  expect_text 'no agent answers' "$OUT/err"
  explain_exits_with 0 cart --profile 3s --cgroup.subtree "$SUBTREE" --html "$OUT/profile.html"
  expect_text 'shop::remember_order' "$OUT/out"
  expect_text 'class="flame"' "$OUT/profile.html"
  explain_exits_with 2 --profile no-such-target --cgroup.subtree "$SUBTREE"
  expect_text no-such-target "$OUT/err"
}
