_BASE_: base.yaml
VERSION: 2
MODEL:
  BACKBONE:
    NAME: ReducedAlexNet
  CLASSIFIER:
    POOLING: none
    HIDDEN_WIDTHS: [4096, 4096]
    DROPOUT: 0.5
SOLVER:
  OPTIMIZER: SGD
  MAX_ITER: 19200  # 100 epochs of the paper's 3,071 tiles
OUTPUT_DIR: output/screening/paper-alexnet
