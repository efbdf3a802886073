# Every table and figure in five minutes on one core, from generated data.
experiments: [en-de, en-fr, sentiment]
seeds: [1]
sweep: [0.1, 1, 10]
precision: fp32  # these models are too small to gain from bf16
evaluate_together: true
memory_mb: 2000
minutes: 10

en-de: &translation
  task: translation
  data: {corpus: generated, languages: [en, de], vocabulary: 100}
  marginal:
    model: {embedding: 16, hidden: 32}
    training: {epochs: 4, batch_size: 64}
    optimizer: {rate: 0.03, clip: 5}
  primal: &translator
    model: {embedding: 16, hidden: 24, attention: 16}
    training: {epochs: 5, batch_size: 64, validations: 2}
    optimizer: {rate: 0.03, warmup: 10, clip: 5}
  dual: *translator
  dsl:
    lambda_xy: 0.01
    lambda_yx: 0.01
    training: {epochs: 1.5, batch_size: 64, validations: 3}
    primal_optimizer: &continued {rate: 0.01, warmup: 5, clip: 5}
    dual_optimizer: *continued
    test_curve: true
  evaluation: {beam: 4}

en-fr:
  <<: *translation
  data: {corpus: generated, languages: [en, fr], vocabulary: 100}

sentiment:
  task: sentiment
  extras: [cold_start]
  data: {corpus: generated, vocabulary: 100, generated: {train: 2000, valid: 300, test: 500}}
  marginal: &review_model
    model: {embedding: 16, hidden: 24}
    training: {epochs: 4, batch_size: 64}
    optimizer: {rate: 0.03, clip: 5}
  dual: *review_model
  primal: &review_classifier
    model: {embedding: 16, hidden: 16, pooling: mean}
    training: {epochs: 4, batch_size: 64, validations: 2}
    optimizer: {rate: 0.03, clip: 5}
  judge: *review_classifier
  dsl:
    lambda_xy: 25
    lambda_yx: 0.25
    training: {epochs: 1.5, batch_size: 64, validations: 2}
    primal_optimizer: *continued
    dual_optimizer: *continued
  cold_start: {epochs: 3, batch_size: 64, validations: 2}
  evaluation: {samples: 100, length: 30, temperature: 1}
