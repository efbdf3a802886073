# The figures printed in Xia et al., "Dual Supervised Learning", ICML 2017, as [baseline, DSL].
en-fr:  # Tables 1, 2 (NMT, MRT, DSL) and 7, and section 3.2
  data: WMT14, newstest2014
  primal: {bleu: [29.92, 31.99], table2: [33.08, 34.23, 34.84], unpaired: [34.83, 35.95]}
  dual: {bleu: [27.49, 28.35], unpaired: [32.94, 33.40]}
  pair: {duality: [1545.68, 1468.28]}
  marginal_x: 88.72
  marginal_y: 58.90
en-de:
  data: WMT14, newstest2014
  primal: {bleu: [16.54, 17.91]}
  dual: {bleu: [20.69, 20.81]}
  marginal_x: 101.44
  marginal_y: 90.54
en-zh:
  data: 10M private pairs, NIST MT08
  primal: {bleu: [15.45, 15.87]}
  dual: {bleu: [31.67, 33.59]}
  marginal_x: 70.11
  marginal_y: 113.43
  mt12:  # beside a further test set of this name
    data: 10M private pairs, NIST MT12
    primal: {bleu: [15.05, 16.10]}
    dual: {bleu: [30.54, 32.00]}
images:  # Table 4 and section 4.3, which gives no bpd after DSL with ResNet-32
  data: CIFAR-10, ResNet-32
  primal: {error: [7.51, 6.82]}
  dual: {bpd: [2.94, null]}
images/resnet110:
  data: CIFAR-10, ResNet-110
  primal: {error: [6.43, 5.40]}
  dual: {bpd: [2.94, 2.93]}
sentiment:  # Table 5 and sections 5.1 and 5.3
  data: IMDB
  primal: {error: [10.10, 9.20]}
  dual: {perplexity: [59.19, 58.78]}
  marginal_x: 58.74
  cold_primal: {primal: 9.44}
  cold_dual: {dual: 58.79}
  cold_both: {primal: 9.50, dual: 58.82}
