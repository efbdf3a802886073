#!/usr/bin/env bash
# Kills `quick` with SIGKILL at 20 random moments, restarting it with the plain command each time.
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
    sleep "$((2 + RANDOM % 9)).$((RANDOM % 10))"
    # Every fourth kill takes Snakemake alone, which leaves its jobs running.
    if ((attempt % 4)); then kill -9 -- "-$!"; else kill -9 "$!"; fi
    wait "$!" 2> /dev/null || true
done
"${command[@]}" >> snakemake.log 2>&1
cmp "$reference" results/quick/metrics.csv
echo "The same metrics.csv after 20 kills; $(grep -c 'resuming at' snakemake.log) hit mid-training."
