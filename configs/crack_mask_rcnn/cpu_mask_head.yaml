# + masks at the image's resolution.
_BASE_: cpu_iou_nms.yaml
VERSION: 2
MODEL:
  ROI_HEADS:
    NAME: PixelSelectionROIHeads
  SEM_SEG_HEAD:
    NAME: PixelShuffleHead
    IN_FEATURES: [p2, p3, p4]
  DENSE:
    DICE_WEIGHT: 1.0
    THRESHOLD: 0.3
OUTPUT_DIR: output/crack_mask_rcnn/cpu_mask_head
