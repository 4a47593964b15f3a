"""The report as a PDF, made from a result folder alone."""
