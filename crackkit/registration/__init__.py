"""Laying one photo of a surface on another.

`extract_features` takes what is needed from each photo, an `Index` says which are worth trying,
`register` lays one on the other or says why it cannot, and `refine` improves that at full size.
"""

from crackkit.registration.features import Features, extract_features
from crackkit.registration.index import Index
from crackkit.registration.mapping import Registration
from crackkit.registration.matching import register
from crackkit.registration.refinement import refine
from crackkit.registration.verification import Refusal

__all__ = [
    "Features",
    "Index",
    "Refusal",
    "Registration",
    "extract_features",
    "refine",
    "register",
]
