#!/usr/bin/env bash
# Runs `quick` through a real one-node Slurm on loopback. In mid-training one job is cancelled, and
# another is pre-empted by a partition that does not requeue. Then a job fails for good, just once.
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
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=all Nodes=$node Default=YES PriorityTier=1
PartitionName=urgent Nodes=$node PriorityTier=2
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

submit() {
    snakemake --profile profiles/slurm --slurm-no-account --seconds-between-status-checks 2 \
        --slurm-init-seconds-before-status-checks 2 --config 'experiments=[en-de]' "$@"
}
submit checkpoint_seconds=0.2 > snakemake.log 2>&1 &
workflow=$!

# Prints the name and the Slurm id of a running job of that rule, once it has written a checkpoint.
await_checkpoint() {
    while kill -0 $workflow; do
        for checkpoint in $(compgen -G 'results/quick/checkpoints/*/step-*.pt' || true); do
            IFS=/ read -r experiment rule run < "$(dirname "$checkpoint")/job.txt"
            id=$(squeue --noheader --states R --format '%i %k' | grep "_$1_.*${experiment}_$run\$" || true)
            if [[ $rule == "$1" && -n $id ]]; then
                echo "$experiment/$rule/$run ${id%% *}"
                return
            fi
        done
        sleep 0.1
    done
}
read -r cancelled id < <(await_checkpoint baseline)
scancel "$id"
read -r preempted id < <(await_checkpoint dual)
sbatch --quiet --partition urgent --cpus-per-task 2 --output /dev/null --wrap 'sleep 1'

wait $workflow || { tail -n 40 snakemake.log; exit 1; }
grep "preempted JobId=$id " "$state/slurmctld.log"
grep 'resuming at step' "results/quick/logs/$cancelled.log"
grep 'resuming at step' "results/quick/logs/$preempted.log"
test -s results/quick/report.html
grep -q '"use_gpu": null' .snakemake/dualsl/plan.json  # the login node's hardware counted for nothing

if submit 'en-de={marginal_x: {optimizer: {name: sgd, rate: 1e30}}}' > failure.log 2>&1; then exit 1; fi
grep 'Error: en-de/marginal/x: .* stopped being finite' failure.log
if grep 'Trying to restart' failure.log; then exit 1; fi
echo "Finished in $SECONDS s, with $cancelled cancelled, $preempted pre-empted, and both resumed."
