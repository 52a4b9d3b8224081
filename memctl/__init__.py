"""The command line, and `recall` for agents. Importing this loads neither Pulumi nor moto."""

from memctl.errors import BadInput, Failure
from memctl.recalling import recall
from memctl.stack import Stack

__all__ = ["BadInput", "Failure", "Stack", "recall"]
