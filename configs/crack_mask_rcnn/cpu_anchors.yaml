# + the paper's anchors.
_BASE_: cpu_stock.yaml
VERSION: 2
MODEL:
  ANCHOR_GENERATOR:
    SIZES: [[32, 64, 128]]
OUTPUT_DIR: output/crack_mask_rcnn/cpu_anchors
