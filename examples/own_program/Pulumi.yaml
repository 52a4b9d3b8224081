name: support-desk
description: A team's own program, built on agentcore-memory's components
runtime:
  name: python
  options:
    toolchain: uv
