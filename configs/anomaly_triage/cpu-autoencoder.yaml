# Half as wide. Errors are averaged over 8 px, as one pixel's error is mostly the surface's grain.
_BASE_: base.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: AutoencoderScorer
  AUTOENCODER:
    FIRST_CHANNELS: 8
    CELL_PX: 8
SOLVER:
  LR_SCHEDULER_NAME: WarmupCosineLR
  IMS_PER_BATCH: 16
  MAX_ITER: 8000
  MAX_MINUTES: 30.0
OUTPUT_DIR: output/triage/cpu-autoencoder
