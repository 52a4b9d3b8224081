# `pulumi package add` takes this folder, and installs requirements.txt into a virtual environment of its own.
runtime: python
