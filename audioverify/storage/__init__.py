"""Model files.

A model is saved in two steps, and loaded by their inverses: ``_packing`` turns it into plain data, with the list in
``_classes``, and ``_encoding`` writes that data. ``_format1`` and ``_format2`` each upgrade the plain data of an
earlier format to that of the next.
"""

from ._files import load_for_prediction, load_model, private_file_of, save_model

__all__ = ["load_for_prediction", "load_model", "private_file_of", "save_model"]
