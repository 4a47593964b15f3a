"""Video: decoding it, choosing its frames, and placing frames along a route."""
