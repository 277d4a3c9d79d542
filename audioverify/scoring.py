"""The fitted tree of :class:`HierarchicalAED`."""

from .gaussian import Node

__all__ = ["Node"]
