"""A road's headlines, as the command prints them and the page shows them."""

from crackkit.outputs.wording import counted
from crackkit.roads import indices
from crackkit.roads.distress import DIRECTIONS
from crackkit.roads.sections import Road


def summary(road: Road) -> list[tuple[str, str]]:
    """Each headline's label and text."""
    rated = [section for section in road.sections if section.astm_pci is not None]
    rows = [("Sections", f"{len(rated):,} of {len(road.sections):,} rated")]
    if rated:
        astm, lowest, highest, jtg, percent = (
            round(road.mean(column) or 0, 1)
            for column in (
                "astm_pci",
                "astm_pci_lowest",
                "astm_pci_highest",
                "jtg_pci",
                "cracking_percent",
            )
        )
        spread = f" ({lowest:.0f} to {highest:.0f}, as severities are unknown)" * (
            highest - lowest >= 1
        )
        rows += [
            ("ASTM D6433 PCI", f"{astm:.1f}, {indices.rating(astm, indices.ASTM_RATINGS)}{spread}"),
            ("JTG 5210 PCI", f"{jtg:.1f}, {indices.rating(jtg, indices.JTG_RATINGS)}"),
            ("Cracking percent", f"{percent:.1f}, {indices.cracking_rating(percent)}"),
        ]
        worst = min(rated, key=lambda section: section.astm_pci or 0)
        if worst.astm_pci != 100:
            place = f"{worst.start_m:,.10g} to {worst.end_m:,.10g} m"
            rows.append(("Worst section", f"{place}, with an ASTM PCI of {worst.astm_pci}"))
    found = [f"{road.total(f'{way}_m'):,.1f} m {way}" for way in DIRECTIONS]
    found += [f"{road.total(f'{kind}_m2'):,.1f} m² {kind}" for kind in ("alligator", "block")]
    rows += [("Cracking", ", ".join(found)), ("Potholes", f"{road.total('potholes'):,.0f}")]
    unseen_m = sum(own.length_m for own in road.unseen)
    rows.append(("Not seen", f"{unseen_m:,.1f} m in {counted(len(road.unseen), 'place')}"))
    if blurred := sum(section.quality == "blurred" for section in rated):
        rows.append(("Blurred", f"{counted(blurred, 'section')}, where fine cracks may not show"))
    if possible := int(road.total("possible")):
        rows.append(("To check", f"{counted(possible, 'possible defect')}, in no index"))
    return rows
