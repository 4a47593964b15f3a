_BASE_: ../base-dense.yaml
VERSION: 2
MODEL:
  BACKBONE:
    NAME: MobileNetV4Backbone
  SEM_SEG_HEAD:
    NAME: PixelShuffleHead
SOLVER:
  IMS_PER_BATCH: 10
