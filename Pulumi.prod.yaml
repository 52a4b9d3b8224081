config:
  aws:region: us-east-1
  aws-native:region: us-east-1
  agentcore-memory:extractor: bedrock
  agentcore-memory:protectData: true
  agentcore-memory:logRetentionDays: 90
  # Keeps what was said, redacted, so that recall can quote it. See docs/passages.md.
  # agentcore-memory:passageRetentionDays: 365
  agentcore-memory:tags:
    Environment: prod
