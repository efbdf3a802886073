experiments: [line]
sweep: [1]

line:
  task: regression  # regression.py, beside this file
  # The report calls the data by `corpus`, and says of `generated` that it is not real.
  data: {corpus: generated, generated: {train: 2000, valid: 500, test: 2000}}
  marginal: &stage
    model: {hidden: 16}
    training: &training {epochs: 8, batch_size: 50, validations: 2}
    optimizer: &optimizer {rate: 0.02, clip: 5}
  primal: *stage
  dual: *stage
  dsl:
    lambda_xy: 0.5
    lambda_yx: 0.5
    training: *training
    primal_optimizer: *optimizer
    dual_optimizer: *optimizer
