name: assistant-memory
description: Memory for an assistant, whose role reaches one user at a time
runtime: nodejs
