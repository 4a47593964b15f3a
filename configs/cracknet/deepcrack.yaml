# The shipped weights, trained on for DeepCrack's test split. Its licence is non-commercial.
_BASE_: finetune.yaml
VERSION: 2
MODEL:
  DENSE:
    DEFECT_WEIGHT: 1.0
    THRESHOLD: 0.55
    CENTRELINE_WEIGHT: 0.0
    PEAK_THRESHOLD: 0.9
    MIN_SPAN_PX: 0
    COARSE_FACTORS: []
DATASETS:
  TRAIN: [datasets/deepcrack]
INPUT:
  CROP_PX: 256
  ZOOM_RANGE: [0.6, 2.0]
SOLVER:
  BASE_LR: 0.0005
  IMS_PER_BATCH: 16
  MAX_ITER: 3000
TEST:
  EVAL_PERIOD: 500
OUTPUT_DIR: output/cracknet_deepcrack
