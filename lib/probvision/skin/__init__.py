"""Finding skin in colour photographs."""

from probvision.skin.features import pixel_features
from probvision.skin.light import auto_expose, expose
from probvision.skin.model import SkinModel

__all__ = ["SkinModel", "auto_expose", "expose", "pixel_features"]
