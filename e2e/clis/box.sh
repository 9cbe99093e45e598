#!/bin/bash
# box.sh HOME CLI NODE HMZ COMMAND...
#
# Runs a command with loopback as its only network, an empty environment, and none of
# the machine's homes. Whatever it leaves running ends with it.
#
#   HOME  a folder, seen as /home/dev
#   CLI   the folder that a CLI is installed in, seen as /home/cli
#   NODE  the folder that has bin/node, seen as /home/node
#   HMZ   the program, seen as /home/bin/hmz
#
# This script's folder is seen as /home/clis.
set -euo pipefail

if [[ ${1-} != --inside ]]; then
	namespaces=(--net --mount --uts --pid --fork --mount-proc --kill-child)
	((EUID == 0)) || namespaces+=(--map-root-user)
	exec unshare "${namespaces[@]}" "$0" --inside "$@"
fi
home=$2 cli=$3 node=$4 hmz=$5
shift 5

PATH=$PATH:/usr/sbin:/sbin
ip link set lo up
hostname devbox

# The folders may be below /home, so the new one is put together elsewhere.
stage=$home/.stage
mkdir -p "$stage"
mount -t tmpfs none "$stage"
mkdir "$stage"/{dev,cli,node,clis,bin}
mount --bind "$home" "$stage/dev"
mount --bind "$cli" "$stage/cli"
mount --bind "$node" "$stage/node"
mount --bind "$(dirname "$0")" "$stage/clis"
cp "$hmz" "$stage/bin/hmz"
mount --rbind "$stage" /home
for private in /root /tmp /run; do
	mount -t tmpfs none "$private"
done

cd /home/dev
exec env -i HOME=/home/dev USER=dev LANG=C.UTF-8 TERM=xterm-256color SHELL=/bin/bash \
	PATH=/home/bin:/home/cli/node_modules/.bin:/home/node/bin:/usr/bin:/bin "$@"
