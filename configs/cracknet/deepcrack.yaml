# The teacher's network, from ImageNet, for DeepCrack's test split. Its licence is non-commercial.
_BASE_: teacher.yaml
VERSION: 2
MODEL:
  DENSE:
    # Plain cross-entropy leaves scores that are probabilities, so that a threshold means something.
    DEFECT_WEIGHT: 1.0
    DICE_WEIGHT: 0.0
    CENTRELINE_WEIGHT: 0.0
    THRESHOLD: 0.4
    GAP_PX: 0
    PEAK_THRESHOLD: 0.0
    MIN_SURE_PX: 1
    MIN_SPAN_PX: 0
    COARSE_FACTORS: []
DATASETS:
  TRAIN: [datasets/deepcrack]
  TRAIN_SHARES: []
  TEST: []
INPUT:
  ZOOM_RANGE: [0.6, 2.0]
  BLEND_SHARE: 0.15
SOLVER:
  IMS_PER_BATCH: 16
  MAX_ITER: 3000
TEST:
  EVAL_PERIOD: 1000
OUTPUT_DIR: output/cracknet_deepcrack
