#!/usr/bin/env bash
# Prints the rule graph of docs/architecture.md, in Mermaid. It leaves out the rules that only keep
# order (spec, check_data, all), and the edges from every job to `collect`.
set -euo pipefail
source "$(dirname "$0")/scratch_project.sh" > /dev/null
trap 'rm -r "$scratch"' EXIT
echo "flowchart LR"
snakemake --rulegraph mermaid-js --config preset=small sweep=auto 2> /dev/null |
    awk -F '[][ \t]+' '/\[/ { name[$2] = $3 } /-->/ { print "    " name[$2], "-->", name[$4] }' |
    grep -vwE 'spec|check_data|all' | awk '$3 != "collect" || $1 == "evaluate"' | LC_ALL=C sort
