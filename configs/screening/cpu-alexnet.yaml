# A third as wide, and pooled over the tile, so that it need not learn each place for itself.
_BASE_: paper-alexnet.yaml
VERSION: 2
MODEL:
  ALEXNET:
    CHANNELS: [32, 80, 128]
  CLASSIFIER:
    POOLING: mean+max
    HIDDEN_WIDTHS: [256, 256]
    DROPOUT: 0.1
INPUT:
  TILES:
    TRAIN_STEPS: 2
    AUGMENTATIONS: [flip, turn, blur, contrast, brightness]
SOLVER:
  OPTIMIZER: AdamW
  LR_SCHEDULER_NAME: WarmupCosineLR
  WARMUP_ITERS: 100
  WEIGHT_DECAY: 0.05
  MAX_ITER: 10000
  MAX_MINUTES: 30.0
OUTPUT_DIR: output/screening/cpu-alexnet
