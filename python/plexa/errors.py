"""What Plexa raises besides ValueError, OSError and MemoryError."""


class UnsupportedError(ValueError):
    """A device, a format or this release cannot do what was asked."""


class DivergedError(ArithmeticError):
    """Training diverged; try a lower learning rate. The model keeps any best weights."""


class DeviceError(RuntimeError):
    """A GPU or its driver failed."""


class PlexaWarning(UserWarning):
    """Something in the data or the call that you may want to put right."""
