# snakemake --profile profiles/slurm, after pip install '.[slurm]'. See docs/running.md.
executor: slurm
jobs: 50
retries: 10       # a job that fails or is out of time resumes from its checkpoint
slurm-requeue: true  # and so does one that is pre-empted
keep-going: true
latency-wait: 60
slurm-status-command: squeue  # works without an accounting database

# Name your site's account and partition here, if it has no defaults:
# default-resources:
#   slurm_account: my-account
#   slurm_partition: gpu
