"""Counting once what several photos of a survey show.

`search` registers each photo with its neighbours, once. Whenever defects or scales change after
that, `counting` works out which view counts each stretch, and `carried_scales` hands scales on.
"""
