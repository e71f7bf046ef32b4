# shellcheck shell=bash
# runs on: host
# The Dockerfile cross-builds an image and a package that are for arm64 throughout.
source "$ROOT/tests/lab/helpers/release.sh"
RELEASE=$BUILD/release-arm64

in_image() { tar -xOf "$RELEASE/image.tar" "$1"; }
machines_of() { find "$1" -type f -executable -exec readelf --file-header {} + | sed -n 's/ *Machine: *//p' | sort -u; }

main() {
  ARCHITECTURE=arm64 build_release
  local layer
  mkdir "$OUT/image"
  for layer in $(in_image manifest.json | jq -r '.[0].Layers[]'); do in_image "$layer" | tar -x -C "$OUT/image"; done
  expect 'x == "arm64"' jq -r .architecture <(in_image "$(in_image manifest.json | jq -r '.[0].Config')")
  expect 'x == "AArch64"' machines_of "$OUT/image"
  [[ -s $OUT/image/lib/ld-linux-aarch64.so.1 && -s $OUT/image/var/lib/dpkg/status.d/libbpf1 ]] || fail "libraries are missing"

  dpkg-deb --extract "$RELEASE"/memscout_*_arm64.deb "$OUT/package"
  expect 'x == "AArch64"' machines_of "$OUT/package"
  expect 'x ~ /libbpf1/' dpkg-deb --field "$RELEASE"/memscout_*_arm64.deb Depends
}
