config:
  aws:region: us-east-1
  aws-native:region: us-east-1
  agentcore-memory:extractor: rules
  agentcore-memory:protectData: false
  agentcore-memory:messageTrigger: 10
  agentcore-memory:tokenTrigger: 8000
  agentcore-memory:idleTriggerSeconds: 3000
  agentcore-memory:passageRetentionDays: 3650
