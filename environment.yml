# conda-forge has no snakemake, so pip installs the dependencies that pyproject.toml lists.
name: dualsl
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.15  # fixed, since torch is late to each new Python
  - pip
  - pip: [-e .]
