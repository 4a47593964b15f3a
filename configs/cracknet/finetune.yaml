# From the shipped weights to your own surface. Give DATASETS.TRAIN.
_BASE_: base.yaml
VERSION: 2
MODEL:
  WEIGHTS: crackkit://cracknet.safetensors
  FREEZE_NORMS: true
  DENSE:
    DEFECT_WEIGHT: 1.0  # with more of this, or of crops on defects, a few photos teach to over-mark
    KEEP_CRACKS: true
    HALF_SIZE_SHARE: 0.35
    COARSE_FACTORS: [4, 8, 16]
    SCENE: crackkit://cracknet.onnx
DATASETS:
  REPLAY_SHARE: 0.3
INPUT:
  DEFECT_CROP_SHARE: 0.3
SOLVER:
  BASE_LR: 0.0005
  MAX_ITER: 1500
  CHECKPOINT_PERIOD: 250
TEST:
  AT_START: true
  EVAL_PERIOD: 250
OUTPUT_DIR: output/finetune
