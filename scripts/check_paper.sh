#!/usr/bin/env bash
# Rehearses `paper` from its downloads to its report, with a local server in place of WMT's.
#   scripts/check_paper.sh DATA [options of `dualsl rehearse`]
# DATA is the folder of local copies, with IMDB, CIFAR-10 and the samples of WMT text.
set -euo pipefail
data=$(realpath "$1")
shift
source "$(dirname "$0")/scratch_project.sh"
export PYTHONPATH=$scratch/workflow_scripts no_proxy=127.0.0.1

exec 3< <(exec python "$repository/scripts/serve_wmt.py" "$data" 2> server.log)
trap "kill $!" EXIT
read -r -u 3 || { cat server.log; exit 1; }

python -m dualsl rehearse "$@" --config preset=paper "data=$data"
test -s results/paper/rehearsal-*/report.html
