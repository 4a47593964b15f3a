# CrackNet with several classes and no decision network: a class is present if it is outlined.
_BASE_: cpu.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: DenseSegmenter
  DENSE:
    PEAK_THRESHOLD: 0.9
OUTPUT_DIR: output/segment_decide/cpu_cracknet
