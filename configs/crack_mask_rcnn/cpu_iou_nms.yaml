# + IoU-guided NMS on the proposals: the paper's method.
_BASE_: cpu_anchors.yaml
VERSION: 2
MODEL:
  PROPOSAL_GENERATOR:
    NAME: IoUGuidedRPN
  RPN:
    HEAD_NAME: IoURPNHead
OUTPUT_DIR: output/crack_mask_rcnn/cpu_iou_nms
