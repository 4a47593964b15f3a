_BASE_: base.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://resnet50.a1_in1k
  BACKBONE:
    NAME: build_resnet_backbone
  RESNETS:
    OUT_FEATURES: [res5]
SOLVER:
  OPTIMIZER: Adam
  MAX_ITER: 19200  # 100 epochs of the paper's 3,071 tiles
OUTPUT_DIR: output/screening/paper-resnet50
