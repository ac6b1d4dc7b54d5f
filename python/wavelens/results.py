"""One class for each kind of result. `results.pyi` lists their attributes."""

from .record import Result


class Summary(Result):
    """What `summary` gives."""


class Hotspots(Result):
    """What `hotspots` gives."""


class WhatIf(Result):
    """What `whatif` gives."""


class Comparison(Result):
    """What `diff` gives."""


class Series(Result):
    """What `series` gives."""


class Decoded(Result):
    """What `att` gives."""


class Marked(Result):
    """What `markers` gives."""


class Counters(Result):
    """What `counters` gives."""


class MetricList(Result):
    """What `list_metrics` gives."""


class Samples(Result):
    """What `samples` gives."""


class Digest(Result):
    """What `digest` gives."""


class Ops(Result):
    """What `ops` gives."""


class Isa(Result):
    """What `isa` gives."""
