# Any of these can also follow --config. null leaves the preset's value. See docs/configuration.md.
preset: quick      # quick (generated data), small (real data on a CPU), medium (on a GPU) or paper
experiments: null  # such as [en-de, en-fr, en-zh, sentiment, images]
seeds: null        # such as [1, 2, 3]
sweep: null        # multiples of the paper's λ, such as [0.1, 1, 10], or auto; the control always runs
extras: null       # further arms: any of [placebo, plus, cold_start, mrt, unpaired, true_marginals], or []
data: null         # a read-only folder of local copies; what it lacks is downloaded

# Any setting in presets/PRESET.yaml can be overridden here, under the same keys:
#
# en-de:
#   dsl:
#     training: {epochs: 4}
