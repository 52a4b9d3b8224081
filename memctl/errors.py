"""The two ways in which a command fails, each with its exit status."""


class Failure(Exception):
    """Something went wrong; the message says what, and what to do."""

    status = 1


class BadInput(Failure):
    status = 2
