#!/bin/bash
# Prints a folder with a small Debian 13 for arm64, downloading it on first use: root/ has Node, busybox and musl, and
# boot/ has a kernel. Debian 12's Node is too old. It asks this machine's Debian mirror, and leaves apt's own state alone.
# usage: debian-arm64.sh 4k|16k, the size of the kernel's pages
set -eu
case $1 in 4k) flavour=cloud-arm64 ;; 16k) flavour=arm64-16k ;; esac
cache=${TMPDIR:-/tmp}/procscope-tools/debian-arm64-$1

if [ ! -d "$cache" ]; then
  mkdir -p "$(dirname "$cache")"
  scratch=$(mktemp -d "$cache.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch"
  mkdir -p {lists,archives}/partial system/root
  sed 's/bookworm/trixie/g' /etc/apt/sources.list.d/debian.sources >debian.sources
  apt=(-qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o Acquire::Languages=none
    -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$scratch"
    -o Dir::State::Lists="$scratch/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$scratch")
  apt-get "${apt[@]}" update >&2
  apt-get "${apt[@]}" install --download-only --no-install-recommends nodejs busybox-static musl >&2
  for package in archives/*.deb; do dpkg -x "$package" system/root; done
  rm -rf system/root/usr/share/{doc,man} system/root/usr/lib/*/gconv
  ln -s usr/bin usr/lib system/root

  kernel=$(apt-cache "${apt[@]}" pkgnames linux-image-6. | grep -- "-$flavour-unsigned$" | sort -V | tail -n 1)
  apt-get "${apt[@]}" download "$kernel" util-linux >&2
  # busybox has a lesser one.
  dpkg --fsys-tarfile util-linux_*.deb | tar x -C system/root ./usr/bin/unshare
  # The modules come after it, and are not unpacked.
  dpkg --fsys-tarfile linux-image-*.deb 2>/dev/null | tar x -C system --occurrence --wildcards './boot/vmlinuz-*'
  mv system "$cache"
fi
echo "$cache"
