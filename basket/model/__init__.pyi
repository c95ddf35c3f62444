from .building import build as build
from .model import Model as Model
from .model import load as load
