#!/bin/bash
# The first process of LXD's namespaces, which have no route out. All in them ends when standard input closes.
# It runs in the directory that bed.ts has prepared, and is given the directory that .ci/install-lxd has filled.
set -euo pipefail
files=$1

# LXC lets a container mount proc and sysfs only where one of each is fully visible.
mkdir proc sys
mount --types proc proc proc
mount --types sysfs sysfs sys

hierarchies=$(grep ' /sys/fs/cgroup' /proc/mounts)
mount --types proc proc /proc
mount --types sysfs --options ro sysfs /sys
# The old mounts show the host's whole tree of cgroups, and new ones only this namespace's.
while read -r source point type options _; do
  [ -d "$point" ] || mkdir "$point"
  mount --types "$type" --options "$options" "$source" "$point"
done <<<"$hierarchies"

# Only the network's sysctls belong to a namespace.
mount --bind --options ro /proc/sys /proc/sys
mount --bind proc/sys/net /proc/sys/net

mkdir dev
mount --types tmpfs --options mode=755 dev dev
cp --archive /dev/{null,zero,full,random,urandom,tty} dev
mkdir dev/{pts,shm}
mount --types devpts --options newinstance,ptmxmode=666 devpts dev/pts
ln --symbolic pts/ptmx dev/ptmx
ln --symbolic /proc/self/fd dev/fd
ln --symbolic fd/0 dev/stdin && ln --symbolic fd/1 dev/stdout && ln --symbolic fd/2 dev/stderr
mount --move dev /dev

mount --types tmpfs run /run
mkdir etc etc-work
mount --types overlay --options "lowerdir=/etc,upperdir=etc,workdir=etc-work" etc /etc
mount --types overlay --options "ro,lowerdir=$files/programs/usr:/usr" usr /usr
for private in /var/lib /var/log /var/cache; do
  mkdir --parents ".$private"
  mount --bind ".$private" "$private"
done
# The host may have an LXD of its own, and kernel modules that this one would load.
for hidden in /var/snap /lib/modules; do
  [ ! -d "$hidden" ] || mount --types tmpfs hidden "$hidden"
done
mount --make-rshared /

hostname lxd-host
# Any of these may be a link that leads out of the overlay.
rm --force /etc/{subuid,subgid,resolv.conf,hosts}
echo '127.0.0.1 localhost lxd-host' >/etc/hosts
echo root:1000000:1000000000 | tee /etc/subuid >/etc/subgid
echo 'nameserver 127.0.0.1' >/etc/resolv.conf
ip link set lo up
# ssh finds its keys and known hosts by the password file, and not by HOME.
mkdir --mode=700 home
sed --in-place --regexp-extended "s|^(root(:[^:]*){4}):[^:]*|\1:$PWD/home|" /etc/passwd

echo enclosed
read -r _
