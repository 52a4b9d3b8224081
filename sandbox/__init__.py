"""The Pulumi program and its Lambda functions, run on one machine. `sandbox.local.Sandbox` starts it all."""
