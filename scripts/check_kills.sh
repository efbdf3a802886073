#!/usr/bin/env bash
# Kills `quick` with SIGKILL at 20 moments, restarting it with the plain command each time.
# Its metrics.csv must equal the given one, from a run that was left alone.
#   scripts/check_kills.sh results/quick/metrics.csv [CORES]
set -euo pipefail
reference=$(realpath "$1")
source "$(dirname "$0")/scratch_project.sh"
command=(snakemake --cores "${2:-1}" --config checkpoint_seconds=0.3)

set -m  # each run gets a process group of its own
RANDOM=1
for attempt in {1..20}; do
    "${command[@]}" >> snakemake.log 2>&1 &
    touch started
    if ((attempt % 3)); then  # once a job has trained a little, since much of `quick` is start-up
        until [[ -n $(find results -name 'step-*.pt' -newer started 2> /dev/null) ]]; do
            kill -0 "$!"
            sleep 0.05
        done
    else
        sleep "$((2 + RANDOM % 9)).$((RANDOM % 10))"
    fi
    # Every fourth kill takes Snakemake alone, which leaves its jobs running.
    if ((attempt % 4)); then kill -9 -- "-$!"; else kill -9 "$!"; fi
    wait "$!" 2> /dev/null || true
done
"${command[@]}" >> snakemake.log 2>&1
cmp "$reference" results/quick/metrics.csv
resumed=$(grep -c 'resuming at' snakemake.log)  # fails if there are none
echo "The same metrics.csv after 20 kills; $resumed hit mid-training."
