# The default: the decision network on a CrackNet that starts from ImageNet weights.
_BASE_: cpu_paper_networks.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://mobilenetv4_conv_small.e2400_r224_in1k
  PREPARATION: []
  BACKBONE:
    NAME: MobileNetV4Backbone
  MOBILENET:
    STEM_CHANNELS: 32
    LAST_STAGE_BLOCKS: 6
    CONTEXT_BLOCKS: 6
  SEM_SEG_HEAD:
    NAME: PixelShuffleHead
  PIXEL_SHUFFLE_HEAD:
    CHANNELS: [64, 32, 24]
  DENSE:
    DICE_BY_IMAGE: false
  SEGMENT_DECIDE:
    DECISION_INPUT: stride16
SOLVER:
  BASE_LR: 0.001
OUTPUT_DIR: output/segment_decide/cpu
