"""Audio to try things on: a mixer of scenes, and synthetic sounds."""

from ._scenes import make_scenes
from ._synthetic import make_background, make_clips, make_sound, make_soundscape

__all__ = ["make_background", "make_clips", "make_scenes", "make_sound", "make_soundscape"]
