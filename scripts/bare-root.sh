# shellcheck shell=bash
# A minimal Debian of the host's release, in which nothing that the host happens to have can hide a missing dependency.

# Debian's own archives among the host's, as the lines of a sources.list.
debian_sources() {
  # shellcheck disable=SC2016 # apt fills these in.
  apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Identifier: Packages' | sort -u
}

# make_bare_root FOLDER
make_bare_root() {
  local release mirror http_proxy=${http_proxy:-} https_proxy=${https_proxy:-}
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  mirror=$(debian_sources | awk -v release="$release" '$3 == release && !found++ { print $2 }')
  [[ -n $mirror ]] || fail "apt knows no mirror of Debian $release. Run apt-get update."
  eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"
  http_proxy=$http_proxy https_proxy=$https_proxy quietly debootstrap --variant=minbase "$release" "$1" "$mirror"
  debian_sources >"$1/etc/apt/sources.list"
  apt-config dump --no-empty Acquire | grep -v '^Acquire::IndexTargets' >"$1/etc/apt/apt.conf.d/host"
  # A mirror may have a certificate that only the host trusts.
  install -D -m 644 "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$1/etc/ssl/certs/ca-certificates.crt"
}

# in_root FOLDER COMMAND... runs it in /checkout, and shows the host's toolkit in /opt/toolkit if that folder exists.
# The mounts are in a namespace of their own, so deleting the root cannot reach through them.
in_root() {
  local name environment=(HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive)
  for name in http_proxy https_proxy no_proxy; do
    [[ -z ${!name:-} ]] || environment+=("$name=${!name}")
  done
  # shellcheck disable=SC2016 # The inner shell expands these.
  unshare --mount --pid --kill-child sh -ec '
    mount -t proc proc "$1/proc"
    mount -t devpts devpts "$1/dev/pts"
    [ ! -d "$1/opt/toolkit" ] || mount --bind -o ro "$CUDA_HOME" "$1/opt/toolkit"
    exec chroot "$@"' sh "$1" /usr/bin/env -i --chdir=/checkout "${environment[@]}" "${@:2}"
}
