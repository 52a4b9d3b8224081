config:
  aws:region: us-east-1
  aws-native:region: us-east-1
  agentcore-memory:extractor: bedrock
  agentcore-memory:protectData: true
  agentcore-memory:logRetentionDays: 90
  agentcore-memory:tags:
    Environment: prod
