"""Users' own labels: converting, checking and scoring them. Needs no Detectron2."""
