# The FCN baseline, on the same backbone and schedule.
_BASE_: cpu_stock.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: DenseSegmenter
  BACKBONE:
    NAME: MobileNetV4Backbone
  SEM_SEG_HEAD:
    NAME: FCNHead
    IN_FEATURES: [stride8, stride16, stride32]
OUTPUT_DIR: output/crack_mask_rcnn/cpu_fcn
