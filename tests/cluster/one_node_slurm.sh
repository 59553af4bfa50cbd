#!/bin/bash
# one_node_slurm.sh start|stop: a Slurm for tests, with this machine as its only node, on loopback.
# Needs root and Debian's slurm-wlm and munge. It has its own munge key and state, and `stop` removes all that it made.
set -euo pipefail

# Snakemake's Slurm plugin drops SLURM_CONF from a job's environment, so the file has to be in the usual place.
CONFIG=/etc/slurm/slurm.conf
STATE=/run/actionkernels-slurm
MARK="# Written by actionkernels' one_node_slurm.sh, which may delete it."

fail() {
    echo "Error: $1" >&2
    exit 1
}

refuse_another_slurm() {
    # The last is where a node without a file of its own keeps its controller's.
    for file in "${SLURM_CONF:-$CONFIG}" "$CONFIG" /run/slurm/conf/slurm.conf; do
        if [[ -e $file || -L $file ]] && [[ $(head -n 1 "$file") != "$MARK" ]]; then
            fail "$file belongs to another Slurm, so nothing was changed"
        fi
    done
    [[ -z ${SLURM_CONF_SERVER:-} ]] || fail "SLURM_CONF_SERVER names another Slurm, so nothing was changed"
}

# Whether this script's instance of a daemon is alive. Its id may have passed to another program.
is_running() {
    local id
    id=$(cat "$STATE/$1.pid" 2>/dev/null) && grep -qs "^$id ($1) [^Z]" "/proc/$id/stat"
}

wait_until() {
    for _ in {1..150}; do
        if eval "$1"; then return; fi
        sleep 0.2
    done
    return 1
}

write_config() {
    local host megabytes
    host=$(hostname -s)
    megabytes=$(awk '/^MemTotal/ { print int($2 / 1024 * 0.9) }' /proc/meminfo)
    cat >"$CONFIG" <<END
$MARK
ClusterName=actionkernels
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$STATE/munge.socket
SlurmUser=root
StateSaveLocation=$STATE/controller
SlurmdSpoolDir=$STATE/node
SlurmctldPidFile=$STATE/slurmctld.pid
SlurmdPidFile=$STATE/slurmd.pid
SlurmctldLogFile=$STATE/slurmctld.log
SlurmdLogFile=$STATE/slurmd.log
MailProg=/bin/true
MpiDefault=none
# No control groups, which containers lack. Memory is polled instead, and a job that passes its limit is killed.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
JobAcctGatherFrequency=task=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
# There is no accounting database, so squeue has to remember finished jobs.
MinJobAge=86400
# At least the four cores that the widest rule asks for.
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(($(nproc) > 4 ? $(nproc) : 4)) RealMemory=$megabytes
PartitionName=test Nodes=ALL Default=YES MaxTime=INFINITE State=UP
END
}

start() {
    stop
    mkdir -p "$STATE"/{controller,node} "$(dirname "$CONFIG")"
    write_config
    mungekey --create --keyfile="$STATE/munge.key"
    munged --key-file="$STATE/munge.key" --socket="$STATE/munge.socket" --pid-file="$STATE/munged.pid" \
        --log-file="$STATE/munged.log" --seed-file="$STATE/munged.seed"
    slurmctld
    slurmd
    if ! wait_until '[[ $(sinfo --noheader --format=%T) == idle ]]'; then
        tail "$STATE"/*.log >&2
        stop
        fail "the node did not come up"
    fi
}

stop() {
    if is_running slurmctld; then
        scancel --partition=test
        wait_until '[[ -z $(squeue --noheader) ]]' || echo "Some jobs have not ended" >&2
    fi
    for daemon in slurmd slurmctld munged; do
        if is_running $daemon; then
            kill "$(<"$STATE/$daemon.pid")"
            wait_until "! is_running $daemon" || fail "$daemon has not stopped"
        fi
    done
    rm -rf "$STATE" "$CONFIG"
}

[[ ${1:-} == start || ${1:-} == stop ]] || fail "usage: $0 start|stop"
refuse_another_slurm
[[ $EUID == 0 ]] || fail "this needs root"
PATH=$PATH:/usr/sbin
"$1"
