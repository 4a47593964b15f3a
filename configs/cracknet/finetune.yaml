# From the shipped weights to your own surface. Give DATASETS.TRAIN.
_BASE_: base.yaml
VERSION: 2
MODEL:
  WEIGHTS: crackkit://cracknet.safetensors
  FREEZE_NORMS: true
SOLVER:
  BASE_LR: 0.0005
  MAX_ITER: 1500
  CHECKPOINT_PERIOD: 250
TEST:
  AT_START: true
  EVAL_PERIOD: 250
OUTPUT_DIR: output/finetune
