# Every table and figure in five minutes on one core, from generated data.
experiments: [en-de, en-fr, en-zh, sentiment, images]
precision: fp32  # these models are too small to gain from bf16
evaluate_together: true
memory_mb: 2000
minutes: 10

en-de: &translation
  task: translation
  seeds: [1, 2, 3]  # the fewest that give a verdict
  sweep: [1]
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
  cold_start: {epochs: 5, batch_size: 64, validations: 2}
  mrt:
    samples: 8
    training: {epochs: 0.25, batch_size: 32}
    optimizer: {rate: 0.001, warmup: 5, clip: 5}
  unpaired:
    training: {epochs: 0.75, batch_size: 64}
    optimizer: *continued
  plus: {training: {epochs: 1, batch_size: 64}, beam: 6,
         primal_optimizer: *continued, dual_optimizer: *continued}
  evaluation: {beam: 4}

en-fr:
  <<: *translation
  seeds: [1]
  sweep: [1, 10]
  extras: [mrt, unpaired]
  data: {corpus: generated, languages: [en, fr], vocabulary: 100}

en-zh:
  <<: *translation
  seeds: [1]
  extras: [true_marginals]
  data: {corpus: generated, languages: [en, zh], vocabulary: 100, ignore_case: [en]}

sentiment:
  task: sentiment
  sweep: [1]
  extras: [cold_start, true_marginals]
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
  cold_start: {epochs: 4, batch_size: 64, validations: 2}
  plus: {training: {epochs: 1, batch_size: 64},
         primal_optimizer: *continued, dual_optimizer: *continued}
  evaluation: {samples: 100, length: 30, temperature: 1}

images:
  task: images
  sweep: [1]
  data: {corpus: generated, generated: {train: 2000, valid: 300, test: 500}}
  marginal: &image_model
    model: {blocks: 1, filters: 8, mixtures: 2, dropout: 0}
    training: {epochs: 2, batch_size: 32}
    optimizer: {rate: 0.02, warmup: 5, clip: 1}
  dual: *image_model
  primal: &image_classifier
    model: {depth: 8, width: 8, padding: 1}
    training: {epochs: 3, batch_size: 64}
    optimizer: {rate: 0.02, warmup: 5}
  judge: *image_classifier
  variants:
    resnet8: {}
    resnet14: {model: {depth: 14}}
  dsl:
    lambda_xy: 0.0244140625    # (30/192)², the paper's formula for these 8 x 8 images
    lambda_yx: 0.0000390625    # (1.2/192)²
    training: {epochs: 0.5, batch_size: 32}
    primal_optimizer: &continued_gently {rate: 0.003, warmup: 5, clip: 1}
    dual_optimizer: *continued_gently
  cold_start: {epochs: 3, batch_size: 32}
  evaluation: {samples: 10}
