# Smaller tiles, and only the last two stages learn.
_BASE_: paper-resnet50.yaml
VERSION: 2
MODEL:
  BACKBONE:
    FREEZE_AT: 3
  CLASSIFIER:
    POOLING: mean+max
INPUT:
  TILES:
    INPUT_PX: 128
SOLVER:
  LR_SCHEDULER_NAME: WarmupCosineLR
  BASE_LR: 0.0005
  WARMUP_ITERS: 10
  MAX_ITER: 3000
  MAX_MINUTES: 30.0
OUTPUT_DIR: output/screening/cpu-resnet50
