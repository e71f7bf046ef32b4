# shellcheck shell=bash
# Builds packaging/Dockerfile with buildah, from a clone of this checkout and on a base made by debootstrap.
# One compile gives the image and the Debian package. Source it after scripts/lib/common.sh.

AGENT_IMAGE=lab.invalid/memscout:test
RELEASE=$BUILD/release # holds image.tar and the .deb

# A digest of all that goes into the image, so that the cases of one run share one build.
release_sources_digest() {
  git -C "$ROOT" ls-files -z -- . :!docs :!helm :!tests ':!*.md' | (cd "$ROOT" && xargs -0 sha256sum) | sha256sum
}

# Prints the folder of a minimal Debian 12 from the mirror that this machine uses.
debian_base() {
  local base=$CACHE/debian-12 mirror
  if [[ ! -d $base ]]; then
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
    rm -rf "$base.part"
    debootstrap --variant=minbase bookworm "$base.part" ${mirror:+"$mirror"} > /dev/null || return
    rm -f "$base.part"/var/cache/apt/archives/*.deb
    echo force-unsafe-io > "$base.part/etc/dpkg/dpkg.cfg.d/unsafe-io"
    mv "$base.part" "$base"
  fi
  echo "$base"
}

# buildah, with a store of its own that keeps the layer of build tools between runs.
lab_buildah() { buildah --root "$CACHE/buildah/store" --runroot "$CACHE/buildah/run" "$@"; }

import_base_image() {
  local base container
  lab_buildah inspect --type image "$1" &> /dev/null && return
  base=$(debian_base)
  container=$(lab_buildah from scratch)
  lab_buildah add --quiet "$container" "$base" /
  lab_buildah config --env PATH=/usr/sbin:/usr/bin "$container"
  lab_buildah commit --quiet --rm "$container" "$1" > /dev/null
}

# For $ARCHITECTURE, which is amd64 unless set. With KEEP_RELEASE set, an earlier build will do even if the sources have changed.
build_release() (
  [[ -z ${KEEP_RELEASE:-} || ! -e $RELEASE/sources ]] || return 0
  mkdir -p "$RELEASE" "$CACHE"
  exec 9> "$CACHE/buildah.lock"
  flock 9
  digest=$(release_sources_digest)
  [[ ! -e $RELEASE/sources || $(< "$RELEASE/sources") != "$digest" ]] || return 0

  rm -rf "${RELEASE:?}"/*
  git clone --quiet "file://$ROOT" "$RELEASE/clone"
  git -C "$ROOT" diff --binary HEAD | git -C "$RELEASE/clone" apply --allow-empty
  import_base_image lab.invalid/debian:12
  builder=(lab_buildah build --isolation chroot --layers --pull-never --build-arg BUILD_IMAGE=lab.invalid/debian:12
    --platform "linux/${ARCHITECTURE:-amd64}" --file "$RELEASE/clone/packaging/Dockerfile")
  "${builder[@]}" --tag "$AGENT_IMAGE" "$RELEASE/clone"
  "${builder[@]}" --quiet --target deb --output "$RELEASE" "$RELEASE/clone"
  lab_buildah push --quiet "$AGENT_IMAGE" "docker-archive:$RELEASE/image.tar:$AGENT_IMAGE"
  rm -rf "$RELEASE/clone"
  echo "$digest" > "$RELEASE/sources"
)
