#!/usr/bin/env bash
# Runs a cluster solve across network namespaces on this machine, as root, with Open MPI and iproute2.
#
#     tools/namespaces.sh NODES RATE CHOMP ARGUMENT...
#     tools/namespaces.sh 3 1gbit target/release/chomp solve 16x16 --cluster --threads 1
#
# Each node has its own host name and address, a link of that rate, and a current directory that no other sees.
# DISK=20m makes that a file system of that size, and LEADER_DISK gives the first node's another.
set -euo pipefail
PATH=$PATH:/usr/sbin
if (($# < 4)) || [[ ! $1 =~ ^[1-9][0-9]?$ ]]; then
    sed -n '2,8s/^# \?//p' "$0" >&2
    exit 2
fi
nodes=$1 rate=$2 chomp=$(realpath "$3")
shift 3
scratch=$(mktemp -d) hub=chomp-$$-hub made=() mounted=()
trap 'for space in "${made[@]}"; do ip netns delete "$space"; done; for disk in "${mounted[@]}"; do umount "$disk"; done; rm -rf "$scratch"' EXIT

# The hub holds the switch and mpirun. None of it is joined to this machine's own network.
ip netns add "$hub"
made+=("$hub")
ip -n "$hub" link add switch type bridge
ip -n "$hub" address add 192.0.2.254/24 dev switch
ip -n "$hub" link set switch up
ip -n "$hub" link set lo up
hosts=
for node in $(seq "$nodes"); do
    space=chomp-$$-$node
    ip netns add "$space"
    made+=("$space")
    ip -n "$hub" link add "port$node" type veth peer name wire netns "$space"
    ip -n "$hub" link set "port$node" master switch up
    ip -n "$space" address add "192.0.2.$node/24" dev wire
    ip -n "$space" link set wire up
    ip -n "$space" link set lo up
    tc -n "$space" qdisc add dev wire root tbf rate "$rate" burst 256kb latency 50ms
    mkdir "$scratch/disk$node"
    size=${DISK:-}
    ((node > 1)) || size=${LEADER_DISK:-$size}
    if [[ $size ]]; then
        mount -t tmpfs -o "size=$size" chomp "$scratch/disk$node"
        mounted+=("$scratch/disk$node")
    fi
    hosts+=${hosts:+,}192.0.2.$node
done

# In place of ssh.
mkdir "$scratch/here"
cat >"$scratch/agent" <<AGENT
#!/bin/sh
node=\${1##*.}
shift
exec ip netns exec "chomp-$$-\$node" unshare --uts --mount sh -c \\
    "hostname node\$node && mount --bind '$scratch/disk'\$node '$scratch/here' && \$*"
AGENT
chmod +x "$scratch/agent"
cd "$scratch/here"
ip netns exec "$hub" mpirun --allow-run-as-root --host "$hosts" --bind-to none \
    --mca plm_rsh_agent "$scratch/agent" --mca plm_rsh_no_tree_spawn 1 --mca mpi_yield_when_idle 1 \
    --mca btl self,tcp --mca btl_tcp_if_include 192.0.2.0/24 --mca oob_tcp_if_include 192.0.2.0/24 "$chomp" "$@"
for node in $(seq "$nodes"); do
    sent=$(ip netns exec "chomp-$$-$node" cat /sys/class/net/wire/statistics/tx_bytes)
    echo "node$node sent $sent bytes, and holds: $(ls -A "$scratch/disk$node")" >&2
done
