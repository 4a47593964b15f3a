# The baseline: Mask R-CNN R50-FPN on the paper's schedule.
_BASE_: base.yaml
VERSION: 2
OUTPUT_DIR: output/crack_mask_rcnn/stock
