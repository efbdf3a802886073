#!/usr/bin/env bash
# Runs `quick` through a real one-node Slurm on loopback, and cancels one job in mid-training.
# Run it as root on a throw-away Debian machine, after `make` and:
#   apt-get install slurmctld slurmd slurm-client munge && .venv/bin/pip install '.[slurm]'
set -euo pipefail
if compgen -G '/etc/slurm/slurm.conf' || compgen -G '/etc/slurm/gres.conf'; then
    echo "This machine already has a Slurm configuration, which this script would replace." >&2
    exit 1
fi
source "$(dirname "$0")/scratch_project.sh"

state=$(mktemp -d)
chmod 755 "$state"
stop() {
    scancel --me || true
    kill $(jobs -p) || true
    rm -f /etc/slurm/slurm.conf /etc/slurm/gres.conf
}
trap stop EXIT

node=$(hostname -s)
cat > /etc/slurm/slurm.conf <<CONFIG
ClusterName=check
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$state/munge.socket
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=600
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000 Gres=gpu:2
PartitionName=all Nodes=$node Default=YES
CONFIG
# Two device nodes stand in for GPUs.
mknod "$state/gpu0" c 1 3
mknod "$state/gpu1" c 1 5
echo "Name=gpu File=$state/gpu[0-1]" > /etc/slurm/gres.conf

mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" 2> "$state/munge.log" &
sleep 1
slurmctld -D 2> "$state/slurmctld.log" &
slurmd -D 2> "$state/slurmd.log" &
timeout 60 bash -c 'until sinfo --noheader | grep -q idle; do sleep 1; done'

snakemake --profile profiles/slurm --slurm-no-account --slurm-init-seconds-before-status-checks 2 \
    --seconds-between-status-checks 2 --config checkpoint_seconds=0.2 > snakemake.log 2>&1 &
workflow=$!

# Cancel the first joint run that has written a checkpoint.
cancelled=
while [[ -z $cancelled ]] && kill -0 $workflow; do
    for checkpoint in $(compgen -G 'results/quick/checkpoints/*/step-*.pt' || true); do
        IFS=/ read -r experiment rule run < "$(dirname "$checkpoint")/job.txt"
        id=$(squeue --noheader --states R --format '%i %k' | grep "_dual_.*${experiment}_$run\$" || true)
        if [[ $rule == dual && -n $id ]]; then
            scancel "${id%% *}"
            cancelled=$experiment/$rule/$run
            break
        fi
    done
    sleep 0.1
done

wait $workflow || { tail -n 40 snakemake.log; exit 1; }
grep 'resuming at step' "results/quick/logs/$cancelled.log"
test -s results/quick/report.html
echo "Finished in $SECONDS s, with $cancelled cancelled and resumed."
