"""Find sounds in audio from a few examples."""

__version__ = "0.1.0"
