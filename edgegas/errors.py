"""Failures that a person can put right. Each message names the cause and the cure."""


class EdgegasError(Exception):
    """Bad input or a hostile circumstance, as opposed to a bug."""


class UsageError(EdgegasError):
    """Options that are missing or do not go together."""
