"""The upgrade of the network detector's objects from format 1."""

from __future__ import annotations

from ._plain import Instance


def upgrade(old: Instance) -> Instance:
    """An ``EventDetector``, ``NetworkAED``, ``Network`` or ``OperatingPoint`` as it would be saved today."""
    return old
