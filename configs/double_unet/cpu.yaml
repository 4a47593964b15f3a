# Half as wide, on smaller crops, with a falling rate. The other cpu configs change the network only.
_BASE_: paper.yaml
VERSION: 2
MODEL:
  DOUBLE_UNET:
    WIDTH: 8
  DENSE:
    THRESHOLD: 0.8  # the loss's weight of 10 makes cracks too wide at 0.5
INPUT:
  CROP_PX: 128
  ZOOM_RANGE: [0.7, 1.3]
  TURNS: quarter
SOLVER:
  BASE_LR: 0.003
  MAX_ITER: 2500
  LR_SCHEDULER_NAME: WarmupCosineLR
TEST:
  EVAL_PERIOD: 1250
OUTPUT_DIR: output/double_unet/cpu
