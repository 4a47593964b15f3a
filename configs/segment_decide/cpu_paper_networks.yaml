# The paper's two networks at half width and size, with what small and uneven sets need.
_BASE_: paper.yaml
VERSION: 2
MODEL:
  PREPARATION: [equalise, sharpen]
  DENOISER:
    CHANNELS: 32
    ITERS: 4000
  DENSE:
    DICE_WEIGHT: 0.5
    DICE_BY_IMAGE: true
    RESIZE_PX: 256
  SEGMENT_DECIDE:
    WIDTH: 16
    DECISION_ITERS: 500
INPUT:
  CROP_PX: 256
  ZOOM_RANGE: [0.8, 2.5]
  TURNS: any
  DEFECT_CROP_SHARE: 0.6
  SOUND_CROP_SHARE: 0.25  # or the verdict learns the background that each class is found on
  CAMERA_JITTER: true
DATALOADER:
  BALANCE_CLASSES: true
SOLVER:
  OPTIMIZER: AdamW
  BASE_LR: 0.002
  WEIGHT_DECAY: 0.05
  IMS_PER_BATCH: 8
  MAX_ITER: 2500
  LR_SCHEDULER_NAME: WarmupCosineLR
TEST:
  EVAL_PERIOD: 1250
OUTPUT_DIR: output/segment_decide/cpu_paper_networks
