# The paper's FCN baseline: FCN-8s on VGG16's convolutions.
_BASE_: base.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: DenseSegmenter
  WEIGHTS: timm://vgg16.tv_in1k
  BACKBONE:
    NAME: build_vgg16_backbone
  SEM_SEG_HEAD:
    NAME: FCNHead
    IN_FEATURES: [vgg3, vgg4, vgg5]
OUTPUT_DIR: output/crack_mask_rcnn/paper_fcn
