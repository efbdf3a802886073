# Sourced by the checks in this folder: enters a scratch copy of the workflow.
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PATH="$repository/.venv/bin:$PATH"
scratch=$(mktemp -d)
cp -r "$repository"/{Snakefile,config.yaml,presets,profiles,rules,workflow_scripts} "$scratch"
cd "$scratch"
echo "Working in $scratch"
