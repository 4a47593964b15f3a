_BASE_: paper_denoiser.yaml
VERSION: 2
MODEL:
  DENOISER:
    CHANNELS: 32
SOLVER:
  MAX_ITER: 4000
OUTPUT_DIR: output/segment_decide/cpu_denoiser
