_BASE_: paper.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://resnet50.a1_in1k
  RESNETS:
    DEPTH: 50
OUTPUT_DIR: output/crack_mask_rcnn/paper_r50
