"""Model files.

A model is saved in two steps, and loaded by their inverses: ``_packing`` turns it into plain data, with the list in
``_classes``, and ``_format2`` writes that data. ``_format1`` reads the earlier format and upgrades its plain data.
"""

from ._files import load_model, save_model

__all__ = ["load_model", "save_model"]
