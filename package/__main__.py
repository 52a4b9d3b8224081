"""Serves the component to the Pulumi CLI."""

from components.package import main

main()
