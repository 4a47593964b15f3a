# Detectron2's Mask R-CNN R50-FPN, on native-size crops.
_BASE_: ../base-as-published.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: CrackRCNN
  WEIGHTS: timm://resnet50.a1_in1k
  MASK_ON: true
  DENSE:
    TILE_PX: 512  # a detector finds no box much larger than its training crops
    MARGIN_PX: 32
  BACKBONE:
    NAME: build_resnet_fpn_backbone
    FREEZE_AT: 2
  RESNETS:
    NORM: FrozenBN
    OUT_FEATURES: [res2, res3, res4, res5]
  FPN:
    IN_FEATURES: [res2, res3, res4, res5]
  ANCHOR_GENERATOR:
    SIZES: [[32], [64], [128], [256], [512]]
    ASPECT_RATIOS: [[0.5, 1.0, 2.0]]
  RPN:
    IN_FEATURES: [p2, p3, p4, p5, p6]
    PRE_NMS_TOPK_TRAIN: 2000
    PRE_NMS_TOPK_TEST: 1000
    POST_NMS_TOPK_TRAIN: 1000
    POST_NMS_TOPK_TEST: 1000
  ROI_HEADS:
    NAME: StandardROIHeads
    IN_FEATURES: [p2, p3, p4, p5]
  ROI_BOX_HEAD:
    NAME: FastRCNNConvFCHead
    NUM_FC: 2
    POOLER_RESOLUTION: 7
  ROI_MASK_HEAD:
    NUM_CONV: 4
    POOLER_RESOLUTION: 14
INPUT:
  CROP_PX: 512
  ZOOM_RANGE: [0.8, 1.25]
  TURNS: none
  NOISE_SIGMA: 8.0
SOLVER:
  OPTIMIZER: SGD
  BASE_LR: 0.005
  MOMENTUM: 0.85
  WEIGHT_DECAY: 0.0002
  IMS_PER_BATCH: 2
  MAX_ITER: 10000
  LR_SCHEDULER_NAME: WarmupMultiStepLR
  STEPS: [2000, 4000, 6000, 8000]
  GAMMA: 0.5
  CLIP_GRADIENTS:
    ENABLED: true  # timm's ResNets give larger features than Detectron2's, and diverge without it
    CLIP_TYPE: norm
TEST:
  DEFECT_SCORES: true
  EVAL_PERIOD: 1000
