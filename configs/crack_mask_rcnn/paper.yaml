# As published. docs/crack-mask-rcnn.md lists what the paper leaves open.
_BASE_: base.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://resnet101.a1_in1k
  PREPARATION: [smooth]
  RESNETS:
    DEPTH: 101
  ANCHOR_GENERATOR:
    SIZES: [[32, 64, 128]]
  PROPOSAL_GENERATOR:
    NAME: IoUGuidedRPN
  RPN:
    HEAD_NAME: IoURPNHead
OUTPUT_DIR: output/crack_mask_rcnn/paper
