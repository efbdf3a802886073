# Snakemake reads this profile by itself. The workflow takes its own lock, which the system frees
# after a crash, so the plain command always carries on where the last one stopped.
nolock: true
rerun-incomplete: true
rerun-triggers: mtime  # the plan tells what is stale; see rules/common.smk
scheduler: greedy
quiet: [host, reason]
force-use-threads: true  # the rules start their own processes
