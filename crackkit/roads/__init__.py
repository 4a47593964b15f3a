"""From a drive to the condition of each section of a road."""
