_BASE_: base.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://vgg16.tv_in1k
  BACKBONE:
    NAME: build_vgg16_backbone
  CLASSIFIER:
    POOLING: none
    HIDDEN_WIDTHS: [4096, 4096]
    DROPOUT: 0.5
SOLVER:
  OPTIMIZER: Adam
  MAX_ITER: 5760  # 30 epochs of the paper's 3,071 tiles
OUTPUT_DIR: output/screening/paper-vgg16
