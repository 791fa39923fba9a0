#!/bin/bash
# Runs a shell command as root on one of Debian's own kernels, with their default settings, in QEMU.
# usage: stock-kernel.sh 6.1|6.12|arm64-4k|arm64-16k 'COMMAND' PATH...
# The guest has busybox, node and a copy of each PATH at the same place, starts in the current folder, and has only
# loopback. The user nobody exists: su -s /bin/sh nobody -c '...'. Output and exit status are the command's.
# It is software emulation, about 20 times slower: counts and shares mean something there, and costs do not.
# Needs Debian 12 with cpio, and qemu-system-x86 and busybox-static, or qemu-system-arm. LIMIT: seconds to run (300).
set -eu
[ $# -ge 2 ] || { sed -n 2,7p "$0"; exit 2; }
series=$1 command=$2
shift 2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

download_kernel() {
  local package
  package=$(apt-cache pkgnames "linux-image-$series." | grep -- '-cloud-amd64-unsigned$' | sort -V | tail -n 1)
  [ -n "$package" ] && (cd "$scratch" && apt-get download -qq "$package" 2>/dev/null)
}

prepare_x64() {
  cache=${TMPDIR:-/tmp}/procscope-tools/linux-$series
  if [ ! -d "$cache/boot" ]; then
    # A new machine has no package lists, and old lists name kernels that have been withdrawn.
    download_kernel || { apt-get update -qq >&2 && download_kernel; } || { echo "Cannot download Linux $series." >&2; exit 1; }
    dpkg --fsys-tarfile "$scratch"/*.deb | tar x -C "$scratch" ./boot
    mkdir -p "$cache" && mv "$scratch/boot" "$cache"
  fi
  node=$(command -v node)
  mkdir -p "$root/bin"
  cp /bin/busybox "$node" "$root/bin"
  ldd "$node" "$@" 2>/dev/null | grep -oP '\s\K/\S+' | sort -u | xargs -I{} cp -L --parents {} "$root"
  machine=(qemu-system-x86_64 -cpu qemu64 -serial chardev:console -serial chardev:output -serial chardev:status)
}

prepare_arm64() {
  cache=$(bash "$(dirname "$0")/debian-arm64.sh" "${series#arm64-}")
  cp -a "$cache/root" "$root"
  machine=(qemu-system-aarch64 -machine virt -cpu neoverse-n1 -serial none
    -device pci-serial-4x,chardev1=console,chardev2=output,chardev3=status)
}

root=$scratch/root
case $series in arm64-*) prepare_arm64 ;; *) prepare_x64 "$@" ;; esac
mkdir -p "$root"/{dev,etc,proc,sys,tmp} "$root$PWD"
[ $# = 0 ] || realpath -s "$@" | sed 's|^/||' | tar c -C / -T - | tar x -C "$root"
printf 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n' >"$root/etc/passwd"
printf 'root:x:0:\nnogroup:x:65534:\n' >"$root/etc/group"
printf 'cd %q\n%s\n' "$PWD" "$command" >"$root/command"
cat >"$root/init" <<'INIT'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev; mount -t cgroup2 none /sys/fs/cgroup
chmod 1777 /tmp; ip link set lo up
{ PATH=/bin sh /command </dev/null 2>&1; echo $? >/dev/ttyS2; } | cat >/dev/ttyS1
poweroff -f
INIT
chmod 755 "$root" "$root/init"
(cd "$root" && find . | cpio --quiet -o -H newc) >"$scratch/initrd"

timeout --foreground -s KILL "${LIMIT:-300}" "${machine[@]}" -accel tcg -smp 2 -m 1500 -nic none \
  -display none -monitor none -no-reboot -kernel "$cache"/boot/vmlinuz-* -initrd "$scratch/initrd" \
  -append 'console=ttyS0 quiet panic=-1 mitigations=off' \
  -chardev "file,id=console,path=$scratch/console" -chardev "file,id=output,path=$scratch/output" \
  -chardev "file,id=status,path=$scratch/status" || true
tr -d '\r' <"$scratch/output"
[ -s "$scratch/status" ] || { echo 'The guest did not finish.' && tail "$scratch/console"; exit 124; } >&2
exit "$(tr -d '\r\n' <"$scratch/status")"
