# The real data of `small`, whole, and the paper's models. The schedules aim at 20 minutes an
# experiment and seed on one H100, by estimate: this preset has not been run on a GPU.
experiments: [en-de, en-fr, en-zh, sentiment, images]
threads: 4
memory_mb: 16000

en-de: &translation
  task: translation
  data: {corpus: multi30k, languages: [en, de], vocabulary: 10000}
  marginal:
    model: {embedding: 1024, hidden: 1024, dropout: 0.5, tied: true}
    training: {epochs: 8, batch_size: 80, validations: 8}
    optimizer: {rate: 0.001, warmup: 100, clip: 5, weight_decay: 0.1}
  primal: &translator
    model: {embedding: 620, hidden: 1000, dropout: 0.4, tied: true}
    training: {epochs: 14, batch_size: 80, validations: 14}
    optimizer: {rate: 0.0007, warmup: 200, clip: 5, weight_decay: 0.1}
  dual: *translator
  dsl:
    lambda_xy: 0.01
    lambda_yx: 0.01
    training: {epochs: 3, batch_size: 80, validations: 6}
    primal_optimizer: &continued {rate: 0.0002, warmup: 50, clip: 5, weight_decay: 0.1}
    dual_optimizer: *continued
    test_curve: true
  cold_start: {epochs: 14, batch_size: 80, validations: 14}
  mrt:
    training: {epochs: 0.5, batch_size: 16, micro_batches: 8, validations: 5}
    optimizer: {rate: 0.00003, warmup: 20, clip: 1}
  unpaired:
    training: {epochs: 2, batch_size: 80, validations: 4}
    optimizer: {<<: *continued, rate: 0.0001}
  plus:
    training: {epochs: 3, batch_size: 80, validations: 6}
    primal_optimizer: &reheated {<<: *continued, rate: 0.00035}
    dual_optimizer: *reheated
  evaluation: {beam: 12}

en-fr:
  <<: *translation
  data: {corpus: multi30k, languages: [en, fr], vocabulary: 10000}

en-zh:
  <<: *translation
  data: {corpus: tatoeba, languages: [en, zh], vocabulary: 7000, ignore_case: [en], held_out: 1500}

# Run only when named in `experiments`: 5,000 of Multi30k's pairs, and the others as unpaired text.
low-resource:
  <<: *translation
  sweep: [1]
  extras: [plus]
  data: {corpus: multi30k, languages: [en, de], vocabulary: 10000, train_size: 5000, rest: unpaired}
  primal: &few_pairs {<<: *translator, training: {epochs: 40, batch_size: 80, validations: 10}}
  dual: *few_pairs
  cold_start: {epochs: 40, batch_size: 80, validations: 10}
  plus:
    training: {epochs: 20, batch_size: 40, validations: 4}
    primal_optimizer: *reheated
    dual_optimizer: *reheated

# Likewise: the paper's En-Fr test set, after 200,000 pairs of Europarl.
wmt-sample:
  <<: *translation
  data: {corpus: wmt_sample, languages: [en, fr], vocabulary: 30000}
  marginal:
    model: {embedding: 1024, hidden: 1024, dropout: 0.3, tied: true}
    training: {epochs: 3, batch_size: 128, validations: 3}
    optimizer: {rate: 0.001, warmup: 100, clip: 5, weight_decay: 0.1}
  primal: &europarl
    model: {embedding: 620, hidden: 1000, dropout: 0.3, tied: true}
    training: {epochs: 6, batch_size: 128, validations: 6}
    optimizer: {rate: 0.0007, warmup: 200, clip: 5, weight_decay: 0.1}
  dual: *europarl
  dsl:
    lambda_xy: 0.01
    lambda_yx: 0.01
    training: {epochs: 1, batch_size: 128, validations: 3}
    primal_optimizer: *continued
    dual_optimizer: *continued
  cold_start: {epochs: 6, batch_size: 128, validations: 6}

# Likewise: meanings and utterances. Ten times the base λ is that of Su et al. (2019).
e2e: &pairs
  task: pairs
  sweep: [1, 10]
  data:
    {corpus: e2e, languages: [mr, ref], vocabulary: 10000, min_count: 8, copy_practice: 0.2,
     max_length: 100, ignore_case: [ref]}
  metrics: {primal: [sacrebleu, chrf], dual: [item_f1, exact_match]}
  marginal:
    model: {embedding: 256, hidden: 512, dropout: 0.2, tied: true}
    training: {epochs: 3, batch_size: 64, validations: 3}
    optimizer: &copying_adam {rate: 0.002, embedding_rate: 3, warmup: 100, clip: 5, weight_decay: 0.2}
  primal: &copying
    model: {embedding: 256, hidden: 256, attention: 128, dropout: 0.2, tied: true, copying: true}
    training: {epochs: 6, batch_size: 64, validations: 6}
    optimizer: *copying_adam
  dual: *copying
  dsl: &pairs_dsl
    lambda_xy: 0.01
    lambda_yx: 0.01
    training: {epochs: 1, batch_size: 64, validations: 2}
    primal_optimizer: &copying_continued {<<: *copying_adam, rate: 0.0004, warmup: 50}
    dual_optimizer: *copying_continued
  plus:
    training: {epochs: 1, batch_size: 64, validations: 2}
    primal_optimizer: *copying_continued
    dual_optimizer: *copying_continued
  evaluation: {beam: 5}

# Likewise: descriptions and lines of Python.
django:
  <<: *pairs
  data:
    {corpus: django, languages: [description, code], vocabulary: 10000, min_count: 8,
     copy_practice: 0.2, max_length: 100, ignore_case: [description]}
  metrics: {primal: [exact_match, sacrebleu], dual: [sacrebleu, chrf]}
  primal: &code
    <<: *copying
    model: {embedding: 256, hidden: 256, attention: 128, dropout: 0.3, tied: true, copying: true}
    training: {epochs: 30, batch_size: 64, validations: 10}
  dual: *code
  dsl: {<<: *pairs_dsl, training: {epochs: 4, batch_size: 64, validations: 2}}

sentiment:
  task: sentiment
  data: {corpus: imdb, vocabulary: 10000}
  marginal: &review_model
    model: {embedding: 500, hidden: 1024, dropout: 0.3}
    training: {epochs: 6, batch_size: 64, batch_tokens: 32768, validations: 6}
    optimizer: {rate: 0.002, warmup: 100, clip: 1}
  dual: *review_model
  primal: &review_classifier
    model: {embedding: 500, hidden: 1024, pooling: last, embedding_dropout: 0.8, state_dropout: 0.5}
    training: {epochs: 14, batch_size: 64, batch_tokens: 32768, validations: 14}
    optimizer: {rate: 0.001, warmup: 100, clip: 1}
  judge:
    model: {embedding: 256, hidden: 256, pooling: max, embedding_dropout: 0.5, state_dropout: 0.5}
    training: {epochs: 3, batch_size: 64, batch_tokens: 32768, validations: 3}
    optimizer: {rate: 0.002, warmup: 50, clip: 1}
  dsl:
    lambda_xy: 25    # (5/length)²
    lambda_yx: 0.25  # (0.5/length)²
    training: {epochs: 2, batch_size: 64, batch_tokens: 32768, validations: 4}
    primal_optimizer: {rate: 0.0002, warmup: 30, clip: 1}
    dual_optimizer: {rate: 0.0005, warmup: 30, clip: 1}
  cold_start: {epochs: 14, batch_size: 64, batch_tokens: 32768, validations: 14}
  plus:
    training: {epochs: 2, batch_size: 64, batch_tokens: 32768, validations: 4}
    primal_optimizer: {rate: 0.0002, warmup: 30, clip: 1}
    dual_optimizer: {rate: 0.0005, warmup: 30, clip: 1}
  evaluation: {samples: 500, length: 300}

images: &images
  task: images
  data: {corpus: cifar10, held_out: 5000}
  marginal: &image_model
    model: {blocks: 5, filters: 160, mixtures: 10, dropout: 0}
    training: {epochs: 3, batch_size: 64, validations: 3}
    optimizer: {rate: 0.001, betas: [0.95, 0.9995], warmup: 100, clip: 1}
  dual: *image_model
  primal:
    model: {depth: 32}
    training: {epochs: 50, batch_size: 128, validations: 10}
    optimizer: &resnet_sgd {name: sgd, rate: 0.1, momentum: 0.9, weight_decay: 0.0005, warmup: 400}
  judge:
    model: {depth: 20}
    training: {epochs: 15, batch_size: 128, validations: 3}
    optimizer: *resnet_sgd
  dsl: &image_dsl
    lambda_xy: 0.000095367431640625  # (30/3072)²
    lambda_yx: 0.000000152587890625  # (1.2/3072)²
    training: {epochs: 1, batch_size: 64, validations: 2}
    primal_optimizer: {<<: *resnet_sgd, rate: 0.002, warmup: 30}
    dual_optimizer: {rate: 0.0002, betas: [0.95, 0.9995], warmup: 30, clip: 1}
  cold_start: {epochs: 3, batch_size: 64, validations: 3}
  evaluation: {samples: 25}

# Run only when named: clothes, in grey.
fashion:
  <<: *images
  data: {corpus: fashion_mnist, held_out: 5000}
  dsl:
    <<: *image_dsl
    lambda_xy: 0.00146424    # (30/784)², the paper's formula at this size
    lambda_yx: 0.00000234277 # (1.2/784)²
