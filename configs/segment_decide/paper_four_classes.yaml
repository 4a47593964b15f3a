_BASE_: paper.yaml
VERSION: 2
MODEL:
  CLASS_NAMES: [pothole, repaired pothole, corrosion, missing bolt]
OUTPUT_DIR: output/segment_decide/paper_four_classes
