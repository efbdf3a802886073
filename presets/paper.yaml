# The paper's data, models and schedules. docs/paper.md lists what the paper leaves open.
experiments: [en-fr, en-de, en-zh, sentiment, images]
threads: 8
checkpoint_seconds: 600
memory_mb: 32000
minutes: 1440

en-fr: &translation
  seeds: &three [1, 2, 3]  # the fewest that give a verdict
  task: translation
  extras: [mrt, unpaired]
  sweep: [0.1, 1, 10]  # for Figure 1a
  data: {corpus: wmt, languages: [en, fr], vocabulary: 30000, max_pairs: 12000000, news_crawl: true}
  unpaired_marginals: false
  marginal:
    model: {embedding: 1024, hidden: 1024, dropout: 0.5}
    training: {epochs: 3, validations: 60, batch_size: 128}
    optimizer: {rate: 0.0005, warmup: 1000, clip: 5, schedule: plateau}
  primal: &rnnsearch
    model: {embedding: 620, hidden: 1000}
    training: &long {epochs: 10, validations: 150, batch_size: 80}
    optimizer: &warm_start {name: adadelta, rate: 1, clip: 1, schedule: plateau, patience: 5}
  dual: *rnnsearch
  dsl: &dsl
    lambda_xy: 0.01
    lambda_yx: 0.01
    training: {epochs: 4, validations: 120, batch_size: 80}
    primal_optimizer: &halved {name: sgd, rate: 0.2, clip: 1, schedule: plateau, freeze_embeddings: true}
    dual_optimizer: *halved
    test_curve: true
  cold_start: *long
  mrt:
    training: {epochs: 1, max_steps: 40000, validations: 40, batch_size: 8, micro_batches: 8}
    optimizer: {rate: 0.00002, warmup: 500, clip: 1, schedule: plateau}
  unpaired:
    training: {epochs: 1, validations: 40, batch_size: 80, micro_batches: 2}
    optimizer: {<<: *halved, rate: 0.02}
  evaluation: {beam: 12}

en-de:
  <<: *translation
  extras: []
  sweep: [1]
  data: {corpus: wmt, languages: [en, de], vocabulary: 50000}
  primal: &german {<<: *rnnsearch, optimizer: {<<: *warm_start, clip: 5}}
  dual: *german
  dsl:
    <<: *dsl
    primal_optimizer: {<<: *halved, clip: 5}
    dual_optimizer: {<<: *halved, clip: 5}

# The paper's 10 million pairs are not public. docs/data.md shows how to bring your own, and NIST's.
en-zh:
  <<: *translation
  extras: []
  sweep: [1]
  data: {corpus: wmt, languages: [en, zh], vocabulary: 30000, ignore_case: [en]}
  primal: &chinese {<<: *rnnsearch, training: {epochs: 40, validations: 40, batch_size: 80}}
  dual: *chinese
  dsl: {<<: *dsl, training: {epochs: 20, validations: 40, batch_size: 80}}

sentiment:
  seeds: *three
  task: sentiment
  sweep: [1]
  extras: [cold_start]
  data: {corpus: imdb, vocabulary: 10000}
  marginal: &review_model
    model: {embedding: 500, hidden: 1024, dropout: 0.5}
    training: &until_stalled {epochs: 100, validations: 100, batch_size: 32, batch_tokens: 16384}
    optimizer: &adadelta {name: adadelta, rate: 1, clip: 5, schedule: plateau, patience: 10, max_decays: 0}
  dual:
    <<: *review_model
    # Its loss is a mean over about 250 tokens, whose gradients would lie below Adadelta's ε.
    optimizer: {<<: *adadelta, gradient_scale: 250}
  primal: &review_classifier
    model: {embedding: 500, hidden: 1024, pooling: last, embedding_dropout: 0.8, state_dropout: 0.5}
    training: *until_stalled
    optimizer: {<<: *adadelta, patience: 20}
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
  seeds: *three
  task: images
  sweep: [1]
  data: {corpus: cifar10, held_out: 5000}
  marginal: &image_model
    model: {blocks: 5, filters: 160, mixtures: 10, dropout: 0.5, kept_images: 64}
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
