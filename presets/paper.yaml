# The paper's data, models and schedules. docs/paper.md lists what the paper leaves open.
experiments: [sentiment, images]
seeds: [1]
sweep: [1]
threads: 8
checkpoint_seconds: 600
memory_mb: 32000
minutes: 1440

sentiment:
  task: sentiment
  extras: [cold_start]
  data: {corpus: imdb, vocabulary: 10000}
  marginal: &review_model
    model: {embedding: 500, hidden: 1024, dropout: 0.5}
    training: &until_stalled {epochs: 100, validations: 100, batch_size: 32, batch_tokens: 16384}
    optimizer: &adadelta {name: adadelta, rate: 1, clip: 5, schedule: plateau, patience: 5, max_decays: 0}
  dual: *review_model
  primal: &review_classifier
    model: {embedding: 500, hidden: 1024, pooling: last, embedding_dropout: 0.8, state_dropout: 0.5}
    training: *until_stalled
    optimizer: {<<: *adadelta, patience: 10}
  judge:
    <<: *review_classifier
    model: {embedding: 256, hidden: 256, pooling: max, embedding_dropout: 0.5, state_dropout: 0.5}
  dsl:
    lambda_xy: 25    # (5/length)²
    lambda_yx: 0.25  # (0.5/length)²
    training: *until_stalled
    primal_optimizer: &sgd {name: sgd, rate: 0.2, clip: 5, schedule: plateau, factor: 0.1, max_decays: 1}
    dual_optimizer: *sgd
  cold_start: *until_stalled
  evaluation: {samples: 1000, length: 300}

images:
  task: images
  data: {corpus: cifar10, held_out: 5000}
  marginal: &image_model
    model: {blocks: 5, filters: 160, mixtures: 10, dropout: 0.5}
    training: {epochs: 1500, validations: 300, batch_size: 64}
    optimizer: &pixelcnn_adam
      {rate: 0.001, betas: [0.95, 0.9995], schedule: exponential, factor: 0.999995, average: 0.9995}
  dual: *image_model
  primal: &image_classifier
    model: {depth: 32}
    training: &resnet_steps {epochs: 200, max_steps: 64000, validations: 64, batch_size: 128}
    optimizer: &resnet_sgd
      {name: sgd, rate: 0.1, momentum: 0.9, weight_decay: 0.0001,
       schedule: milestones, milestones: [32000, 48000], factor: 0.1}
  judge: *image_classifier
  variants:
    resnet32: {}
    resnet110: {model: {depth: 110}, optimizer: {warmup: 400, warmup_rate: 0.01}}
  dsl:
    lambda_xy: 0.000095367431640625  # (30/3072)²
    lambda_yx: 0.000000152587890625  # (1.2/3072)²
    training: *resnet_steps
    primal_optimizer: *resnet_sgd
    dual_optimizer: {<<: *pixelcnn_adam, rate: 0.0005}
  cold_start: *resnet_steps
