_BASE_: paper.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://vgg16.tv_in1k
  BACKBONE:
    NAME: build_vgg16_fpn_backbone
OUTPUT_DIR: output/crack_mask_rcnn/paper_vgg16
