"""What this package raises, besides `TypeError` for an argument of the wrong name or type."""


class BailiffError(Exception):
    """The base of the rest. A refused or killed command is a result, and not an error."""


class ProgramNotFoundError(BailiffError):
    """The `bailiff` program is missing, or cannot be started."""


class ServerClosedError(BailiffError):
    """The server is gone: it was closed or killed."""


class StartError(ServerClosedError):
    """The server refused its policy, its workspace or another option."""


class ForkedError(ServerClosedError):
    """The server belongs to the process that this one was forked from."""


class CallFailedError(BailiffError):
    """One call failed. The server goes on."""

    def __init__(self, message: str, status: str) -> None:
        super().__init__(message, status)
        self.message = message
        self.status = status
        """The name of a canonical status code, such as "ABORTED"."""

    def __str__(self) -> str:
        return self.message


class InvalidArgumentError(CallFailedError):
    """The request is malformed."""


class NotFoundError(CallFailedError):
    """There is no such file, job or runner."""


class PermissionDeniedError(CallFailedError):
    """The policy or the approver refused it."""


class CallCancelledError(CallFailedError):
    """Its `Cancellation` ended it before it had its effect."""


_BY_STATUS = {
    "INVALID_ARGUMENT": InvalidArgumentError,
    "NOT_FOUND": NotFoundError,
    "PERMISSION_DENIED": PermissionDeniedError,
    "CANCELLED": CallCancelledError,
}


def call_failed(message: str, status: str) -> CallFailedError:
    return _BY_STATUS.get(status, CallFailedError)(message, status)
