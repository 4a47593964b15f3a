"""Files that are pictures and are not read, by their names' endings."""

_RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr", ".iiq"}
    | {".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".ori", ".pef", ".raf", ".raw"}
    | {".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"}
)
_MAP_SUFFIXES = ".ecw", ".sid"
_OTHER_SUFFIXES = (
    *(".dib", ".exr", ".gif", ".insp", ".jxl", ".jxr", ".livp", ".pbm", ".pcx", ".pgm", ".pnm"),
    *(".ppm", ".psb", ".psd", ".tga", ".wdp", ".xcf"),
)

# What such a file is, and the remedy.
REFUSAL_BY_SUFFIX = {
    **dict.fromkeys(
        _RAW_SUFFIXES, "is a camera raw file. Export it as JPEG or TIFF, at full size."
    ),
    **dict.fromkeys(_MAP_SUFFIXES, "is in a map format that is not read. Export it as GeoTIFF."),
    **dict.fromkeys(_OTHER_SUFFIXES, "is in a format that is not read. Save it as PNG or TIFF."),
}
