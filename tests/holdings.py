"""What an object keeps alive. Unlike a process's memory, this is the same on every run."""

import gc
import sys
from types import FunctionType, ModuleType

import numpy as np


def bytes_held(holder, besides):
    """`besides` is what it shares with others, such as the models."""
    shared = _reached(besides, {})
    return sum(map(sys.getsizeof, _reached(holder, shared).values()))


def largest_array(holder, besides):
    reached = _reached(holder, _reached(besides, {})).values()
    return max((x for x in reached if isinstance(x, np.ndarray)), key=lambda array: array.nbytes)


def _reached(root, excluded):
    found, waiting = {}, [root]
    while waiting:
        thing = waiting.pop()
        if id(thing) in found or id(thing) in excluded or isinstance(thing, type | ModuleType):
            continue
        found[id(thing)] = thing
        if isinstance(thing, FunctionType):  # its globals lead everywhere
            waiting += thing.__closure__ or ()
        else:
            waiting += [thing.base] if isinstance(thing, np.ndarray) else gc.get_referents(thing)
    return found
