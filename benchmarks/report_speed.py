"""The time and memory of `crackkit report --pdf`, on a small and a large survey."""

import tempfile
from pathlib import Path

from common import parser, print_table
from pypdf import PdfReader
from survey_common import copies, large_photos, one_scale_table, small_photos, timed


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--count", type=int, default=10_000, help="of the small photos")
    arguments.add_argument("--large-count", type=int, default=30, help="of the large photos")
    args, table = arguments.parse_args(), []
    surveys = (
        ("8 to 12 megapixels", large_photos(args.data), args.large_count),
        ("544 x 384 px", small_photos(args.data), args.count),
    )
    for kind, originals, count in surveys:
        with tempfile.TemporaryDirectory() as scratch:
            out, pdf = Path(scratch, "out"), Path(scratch, "report.pdf")
            scale = "--scale-table", one_scale_table(0.15, scratch), "--bands", "aashto-rc"
            timed("inspect", copies(originals, count, scratch), "--out", out, *scale)
            plain, run = timed("report", out), timed("report", out, "--pdf", pdf)
            times = (f"{r.seconds:.1f} ({r.cpu_seconds:.1f})" for r in (plain, run))
            sizes = len(PdfReader(pdf).pages), f"{pdf.stat().st_size / 1e6:.0f}"
            table.append([f"{count:,} of {kind}", *times, f"{run.megabytes:.0f}", *sizes])
    header = ["Photos", "report, s (CPU)", "With --pdf, s (CPU)", "Peak MB", "Pages", "File MB"]
    print_table(header, table)


if __name__ == "__main__":
    main()
