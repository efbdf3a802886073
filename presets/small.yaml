# Real data and reduced models: each experiment in 30 minutes a seed on two cores.
experiments: [en-de, en-fr, en-zh, sentiment, images]

en-de: &translation
  task: translation
  data: {corpus: multi30k, languages: [en, de], vocabulary: 6000}
  marginal:
    model: {embedding: 96, hidden: 192, dropout: 0.1, tied: true, cutoffs: &clusters [300, 1000, 2500]}
    training: {epochs: 3, batch_size: 64, validations: 3}
    optimizer: &adam
      {rate: 0.004, embedding_rate: 3, betas: [0.8, 0.98], warmup: 50, clip: 5, weight_decay: 0.2}
  primal: &translator
    model: {embedding: 128, hidden: 128, attention: 64, dropout: 0.1, tied: true, cutoffs: *clusters}
    training: {epochs: 5, batch_size: 128, validations: 5}
    optimizer: {<<: *adam, rate: 0.005}
  dual: *translator
  dsl: &dsl
    lambda_xy: 0.01
    lambda_yx: 0.01
    training: {epochs: 1.5, batch_size: 128, validations: 4, keep: last}
    primal_optimizer: &continued {<<: *adam, rate: 0.001}
    dual_optimizer: *continued
    test_curve: true
  cold_start: {epochs: 5, batch_size: 128, validations: 5}
  mrt:
    samples: 16
    training: {epochs: 0.2, batch_size: 16, validations: 4}
    optimizer: {rate: 0.0002, warmup: 20, clip: 1}
  unpaired: &unpaired
    training: {epochs: 0.75, batch_size: 128, validations: 3}
    optimizer: {<<: *continued, rate: 0.0005}
  plus: &plus
    training: {epochs: 2, batch_size: 128}
    primal_optimizer: &reheated {<<: *continued, rate: 0.002}
    dual_optimizer: *reheated
  evaluation: {beam: 5}

en-fr:
  <<: *translation
  data: {corpus: multi30k, languages: [en, fr], vocabulary: 6000}

en-zh:
  <<: *translation
  data: {corpus: tatoeba, languages: [en, zh], vocabulary: 6000, ignore_case: [en], held_out: 1500}
  primal: &short_sentences
    <<: *translator
    model: {embedding: 128, hidden: 128, attention: 64, dropout: 0.2, tied: true, cutoffs: *clusters}
    training: {epochs: 8, batch_size: 128, validations: 4}
  dual: *short_sentences
  cold_start: {epochs: 8, batch_size: 128, validations: 4}

# Run only when named in `experiments`: it takes hours on two cores.
en-de-transformer:
  <<: *translation
  data: {corpus: multi30k, languages: [en, de], units: subwords, vocabulary: 4000, lowercase: true, max_length: 80}
  primal: &transformer
    model:
      {architecture: transformer, layers: 4, embedding: 128, hidden: 256, heads: 4,
       dropout: 0.15, label_smoothing: 0.1, tied: true}
    training: {epochs: 20, batch_size: 80, validations: 10}
    optimizer: &steady {rate: 0.003, warmup: 500, clip: 25, weight_decay: 0.1}
  dual: *transformer
  dsl:
    <<: *dsl
    primal_optimizer: &steady_continued {<<: *steady, rate: 0.001, warmup: 50}
    dual_optimizer: *steady_continued
  cold_start: {epochs: 20, batch_size: 80, validations: 10}
  unpaired: {<<: *unpaired, optimizer: {<<: *steady_continued, rate: 0.0005}}
  plus: {<<: *plus, primal_optimizer: *steady_continued, dual_optimizer: *steady_continued}

# Likewise: the map of DSL's gain against the number of pairs. Small samples need more epochs,
# and so more dropout.
en-de-map:
  <<: *translation
  grid: {data.train_size: [1000, 3000, 10000, 29000]}
  seeds: [1, 2, 3]
  sweep: auto
  extras: [placebo]
  dual_inference: false
  marginal:
    model: {embedding: 96, hidden: 192, dropout: 0.2, tied: true, cutoffs: *clusters}
    training: {epochs: 3, min_steps: 250, batch_size: 64, validations: 5}
    optimizer: *adam
  primal: &any_size
    <<: *translator
    model:
      {embedding: 128, hidden: 128, attention: 64, dropout: 0.2, label_smoothing: 0.1, tied: true,
       cutoffs: *clusters}
    training: {epochs: 5, min_steps: 1200, batch_size: 64, validations: 2}
  dual: *any_size
  dsl:
    <<: *dsl
    training: {epochs: 0.5, min_steps: 100, batch_size: 64}
    primal_optimizer: &brief {<<: *continued, rate: 0.0005, warmup: 10}
    dual_optimizer: *brief
    test_curve: false

# Likewise: 5,000 of Multi30k's pairs. The others are unpaired text, from which `plus` learns.
low-resource:
  <<: *translation
  sweep: [1]
  extras: [plus]
  data: {corpus: multi30k, languages: [en, de], vocabulary: 6000, train_size: 5000, rest: unpaired}
  primal: &few_pairs
    <<: *translator
    model:
      {embedding: 128, hidden: 128, attention: 64, dropout: 0.3, label_smoothing: 0.1, tied: true,
       cutoffs: *clusters}
    training: {epochs: 16, batch_size: 64, validations: 4}
  dual: *few_pairs
  dsl: {<<: *dsl, training: {epochs: 3, batch_size: 64}, test_curve: false}
  cold_start: {epochs: 16, batch_size: 64, validations: 4}
  plus:
    dropout: 0.15
    training: {epochs: 5, batch_size: 48}
    primal_optimizer: &back_translating {<<: *adam, rate: 0.004}
    dual_optimizer: *back_translating

# Likewise: the paper's En-Fr test set, after 200,000 pairs of Europarl. It needs `data`.
wmt-sample:
  <<: *translation
  sweep: [1]
  extras: [mrt]
  data: {corpus: wmt_sample, languages: [en, fr], vocabulary: 15000}
  marginal:
    model: {embedding: 128, hidden: 256, tied: true, cutoffs: &more_clusters [400, 1500, 5000]}
    training: {epochs: 1, batch_size: 64, validations: 2}
    optimizer: &long_run {<<: *adam, rate: 0.003, warmup: 100, weight_decay: 0.05}
  primal: &europarl
    model: {embedding: 192, hidden: 192, attention: 96, dropout: 0.05, tied: true, cutoffs: *more_clusters}
    training: {epochs: 2, batch_size: 128, validations: 2}
    optimizer: *long_run
  dual: *europarl
  dsl:
    <<: *dsl
    training: {epochs: 0.25, batch_size: 128, validations: 2, keep: last}
    primal_optimizer: &long_run_continued {<<: *long_run, rate: 0.0005, warmup: 50}
    dual_optimizer: *long_run_continued
    test_curve: false
  cold_start: {epochs: 2, batch_size: 128, validations: 2}
  mrt:
    samples: 16
    training: {epochs: 0.015, batch_size: 16, validations: 2}
    optimizer: {rate: 0.0001, warmup: 20, clip: 1}

# Likewise: meanings and utterances. Ten times the base λ is that of Su et al. (2019).
e2e: &pairs
  task: pairs
  sweep: [1, 10]
  data:
    {corpus: e2e, languages: [mr, ref], vocabulary: 10000, min_count: 8, copy_practice: 0.2,
     max_length: 100, ignore_case: [ref]}
  metrics: {primal: [sacrebleu, chrf], dual: [item_f1, exact_match]}
  marginal: &pairs_marginal
    model: {embedding: 64, hidden: 128, dropout: 0.1, tied: true}
    training: {epochs: 1, batch_size: 64}
    optimizer: *adam
  primal: &copying
    model: {embedding: 128, hidden: 128, attention: 64, dropout: 0.1, tied: true, copying: true}
    training: {epochs: 2, batch_size: 64, validations: 2}
    optimizer: {<<: *adam, rate: 0.005}
  dual:
    <<: *copying
    model:
      {embedding: 128, hidden: 64, attention: 64, dropout: 0.5, tied: true, copying: true,
       label_smoothing: 0.1}
    training: {epochs: 1, batch_size: 64, validations: 1}
  dsl: &pairs_dsl
    lambda_xy: 0.01
    lambda_yx: 0.01
    training: {epochs: 0.3, batch_size: 32}
    primal_optimizer: &copying_continued {<<: *adam, rate: 0.0005}
    dual_optimizer: *copying_continued
  plus:
    training: {epochs: 0.5, batch_size: 64}
    primal_optimizer: *continued
    dual_optimizer: *continued
  evaluation: {beam: 5}

# Likewise: descriptions and lines of Python.
django:
  <<: *pairs
  data:
    {corpus: django, languages: [description, code], vocabulary: 10000, min_count: 8,
     copy_practice: 0.2, max_length: 100, ignore_case: [description]}
  metrics: {primal: [exact_match, sacrebleu], dual: [sacrebleu, chrf]}
  marginal: {<<: *pairs_marginal, training: {epochs: 3, batch_size: 64, validations: 2}}
  primal: &code
    <<: *copying
    model: {embedding: 128, hidden: 128, attention: 64, dropout: 0.2, tied: true, copying: true}
    training: {epochs: 10, batch_size: 64, validations: 4}
  dual: {<<: *code, training: {epochs: 5, batch_size: 64, validations: 2}}
  dsl: {<<: *pairs_dsl, training: {epochs: 1, batch_size: 64}}

sentiment: &sentiment
  task: sentiment
  data: {corpus: imdb, vocabulary: 20000, max_length: 800}
  marginal: &review_model
    model: {embedding: 64, hidden: 96, cutoffs: [150, 600, 1600, 4000, 10000]}
    training: {epochs: 2, batch_size: 32, validations: 2}
    optimizer: {rate: 0.008, warmup: 30, clip: 1}
  dual: *review_model
  primal: &review_classifier
    model:
      {embedding: 64, hidden: 64, pooling: max, embedding_dropout: 0.3, state_dropout: 0.2,
       ngrams: 500000}
    training: {epochs: 2, batch_size: 32, validations: 4}
    optimizer: {rate: 0.005, warmup: 30, clip: 1, weight_decay: 0.1}
  judge:
    <<: *review_classifier
    model: {embedding: 48, hidden: 48, pooling: mean, embedding_dropout: 0.3, state_dropout: 0.2}
    optimizer: {rate: 0.01, warmup: 30, clip: 1, weight_decay: 0.1}
  dsl: &review_dsl
    lambda_xy: 25    # (5/length)²
    lambda_yx: 0.25  # (0.5/length)²
    training: {epochs: 1, batch_size: 32, validations: 2}
    primal_optimizer: {rate: 0.001, warmup: 30, clip: 1, weight_decay: 0.1}
    dual_optimizer: {rate: 0.003, warmup: 30, clip: 1}
  cold_start: {epochs: 2, batch_size: 32, validations: 2}
  plus:
    training: {epochs: 1, batch_size: 32}
    primal_optimizer: {rate: 0.001, warmup: 30, clip: 1, weight_decay: 0.1}
    dual_optimizer: {rate: 0.003, warmup: 30, clip: 1}
  evaluation: {samples: 500, length: 100}

# Run only when named: the sweep for the paper's penalty, and for its two variants. It has the
# paper's vocabulary, and no n-grams, which no penalty reaches.
sentiment-variants:
  <<: *sentiment
  data: {corpus: imdb, vocabulary: 10000, max_length: 300}
  marginal: &fewer_words
    <<: *review_model
    model: {embedding: 64, hidden: 96, cutoffs: [150, 600, 1600, 4000]}
  dual: *fewer_words
  primal:
    <<: *review_classifier
    model: {embedding: 64, hidden: 64, pooling: max, embedding_dropout: 0.3, state_dropout: 0.2}
  grid: {dsl: [{marginal: learned}, {marginal: mixture}, {dropout_in_gap: false}]}
  sweep: auto
  dual_inference: false
  dsl:
    <<: *review_dsl
    training: {epochs: 1, examples: 8000, batch_size: 32}
    dual_optimizer: {rate: 0.0005, warmup: 30, clip: 1}
  evaluation: {samples: 50, length: 100}

images: &images
  task: images
  data: {corpus: cifar10, held_out: 2000}
  marginal: &image_model
    model: {blocks: 1, filters: 16, mixtures: 3, dropout: 0, layout: 14}
    training: {epochs: 0.3, batch_size: 16}
    optimizer: &drawing {name: muon, rate: 0.02, betas: [0.9, 0.99], warmup: 50, clip: 1}
  dual: *image_model
  primal: &image_classifier
    model: {architecture: convnet, depth: 8, width: 32, padding: 1}
    training: {epochs: 6, batch_size: 256, validations: 3}
    optimizer: &seeing {name: muon, rate: 0.03, betas: [0.8, 0.98], warmup: 20, weight_decay: 0.05}
  judge: {<<: *image_classifier, training: {epochs: 2, batch_size: 256}}
  dsl: &image_dsl
    lambda_xy: 0.000095367431640625  # (30/3072)²
    lambda_yx: 0.000000152587890625  # (1.2/3072)²
    training: {epochs: 1, examples: 8000, batch_size: 32}
    primal_optimizer: {<<: *seeing, rate: 0.0005}
    dual_optimizer: {<<: *drawing, rate: 0.002, warmup: 25}
  cold_start: {epochs: 6, batch_size: 256, validations: 3}
  evaluation: {samples: 50, temperature: 0.9}

# Run only when named: clothes, in grey.
fashion:
  <<: *images
  sweep: [1]
  data: {corpus: fashion_mnist, held_out: 2000}
  marginal: &clothes_model {<<: *image_model, training: {epochs: 0.5, batch_size: 16}}
  dual: *clothes_model
  primal: {<<: *image_classifier, training: {epochs: 3, batch_size: 256, validations: 3}}
  dsl:
    <<: *image_dsl
    lambda_xy: 0.00146424    # (30/784)², the paper's formula at this size
    lambda_yx: 0.00000234277 # (1.2/784)²
  cold_start: {epochs: 3, batch_size: 256, validations: 3}
