"""The error that users see."""


class CrackkitError(Exception):
    """Bad input or set-up. The message names the cause and the remedy."""
