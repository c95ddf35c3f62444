from .building import build as build
from .comparing import evaluate as evaluate
