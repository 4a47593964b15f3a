# As published, for any classes. docs/segment-decide.md lists what the paper leaves open.
_BASE_: ../base-as-published.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: SegmentDecide
  PREPARATION: [equalise, sharpen, denoise]
  BACKBONE:
    NAME: TenConvolutions
  SEM_SEG_HEAD:
    NAME: FCNHead
    IN_FEATURES: [stride8]
  DENSE:
    DEFECT_WEIGHT: 1.0
    RESIZE_PX: 480
  SEGMENT_DECIDE:
    DECISION_ITERS: 10000
INPUT:
  CROP_PX: 480
  ZOOM_RANGE: [1.0, 1.0]
  TURNS: none
SOLVER:
  OPTIMIZER: SGD
  MOMENTUM: 0.0
  BASE_LR: 0.1
  WEIGHT_DECAY: 0.0
  IMS_PER_BATCH: 4
  MAX_ITER: 25000
  LR_SCHEDULER_NAME: WarmupMultiStepLR
  STEPS: []
TEST:
  EVAL_PERIOD: 1000
OUTPUT_DIR: output/segment_decide/paper
