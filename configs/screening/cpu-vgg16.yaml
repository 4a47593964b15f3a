# Smaller tiles, pooled under one dense layer, at a rate that is safe without batch norm.
_BASE_: paper-vgg16.yaml
VERSION: 2
MODEL:
  CLASSIFIER:
    POOLING: mean+max
    HIDDEN_WIDTHS: []
    DROPOUT: 0.0
INPUT:
  TILES:
    INPUT_PX: 96
SOLVER:
  LR_SCHEDULER_NAME: WarmupCosineLR
  IMS_PER_BATCH: 8
  BASE_LR: 0.00005
  WARMUP_ITERS: 10
  MAX_ITER: 2500
  MAX_MINUTES: 30.0
OUTPUT_DIR: output/screening/cpu-vgg16
