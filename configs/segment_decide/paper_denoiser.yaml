# The 20-layer denoiser alone. It needs photos only; their labels are not used.
_BASE_: ../base-as-published.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: ResidualDenoiser
INPUT:
  CROP_PX: 48
  ZOOM_RANGE: [1.0, 1.0]
  TURNS: quarter
SOLVER:
  OPTIMIZER: Adam
  BASE_LR: 0.002
  WEIGHT_DECAY: 0.0
  IMS_PER_BATCH: 16
  MAX_ITER: 5000
TEST:
  BEST_METRIC: PSNR/denoised
OUTPUT_DIR: output/segment_decide/paper_denoiser
