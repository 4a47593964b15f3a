# The default: the decision network on frozen DINOv2 features, which few photos are enough for.
_BASE_: cpu.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://vit_small_patch14_dinov2.lvd142m
  BACKBONE:
    NAME: Dinov2Backbone
  SEM_SEG_HEAD:
    NAME: GuidedHead
  DENSE:
    RESIZE_PX: 224
    LEAST_CLASS_SHARE: 0.02
  SEGMENT_DECIDE:
    DECISION_INPUT: block8
    DECISION_ITERS: 150
INPUT:
  CROP_PX: 224
  ZOOM_RANGE: [0.8, 1.8]
SOLVER:
  BASE_LR: 0.005
  WARMUP_ITERS: 20
  MAX_ITER: 500
TEST:
  EVAL_PERIOD: 250
OUTPUT_DIR: output/segment_decide/cpu_dinov2
